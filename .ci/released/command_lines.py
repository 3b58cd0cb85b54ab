"""Finds the command lines in the release's pages, in blocks of shell and in the prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import release

SPAN = re.compile(r"`([^`]+)`")
MANUAL = release.TEXT / "docs/command.md"


@dataclass(frozen=True)
class Line:
    """A command line, and the output that its page shows."""

    page: str
    text: str
    shown: str | None = None


def subcommands() -> list[str]:
    """The names in the manual's first table."""
    table = MANUAL.read_text().split("| Command | Does |")[1].split("\n\n")[0]
    cells = (row.split("|")[1] for row in table.splitlines()[1:])
    return [span.split()[0] for cell in cells for span in SPAN.findall(cell)]


def options() -> set[str]:
    """Every option that the manual names, also those that are in no whole command line."""
    spans = (span for span in SPAN.findall(release.prose(MANUAL)) if not span.startswith("cargo "))
    return {option for span in spans for option in re.findall(r"--[a-z][a-z-]*", span)}


def lines() -> list[Line]:
    return list(dict.fromkeys([*_in_blocks(), *_in_prose()]))


def _in_blocks() -> Iterator[Line]:
    for block in release.page_blocks("sh"):
        for text in block.code.replace("\\\n", "").splitlines():
            yield Line(block.file, re.sub(r" +# .*", "", text))
    for block in release.page_blocks("console"):
        for exchange in re.split(r"^\$ ", block.code, flags=re.MULTILINE)[1:]:
            yield Line(block.file, *exchange.split("\n", 1))


def _in_prose() -> Iterator[Line]:
    # The manual leaves out the program's name.
    starts = tuple(f"{name} " for name in subcommands())
    for page in release.pages():
        name = str(page.relative_to(release.TEXT))
        for span in SPAN.findall(release.prose(page)):
            text = span.replace(r"\|", "|")
            if re.search(r"(^|\| )tupleview ", text):
                yield Line(name, text)
            elif page == MANUAL and text.startswith(starts):
                yield Line(name, f"tupleview {text}")
