"""Finds the examples in the text that `unpack` has put in target/released."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TEXT = ROOT / "target/released"

FENCE = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```$", re.MULTILINE)
DOC_COMMENT = re.compile(r"\s*//[/!] ?(.*)")

# The last two are drawings and settings, which are nothing to run.
LANGUAGES = {"rust", "python", "sh", "console", "text", "toml"}


@dataclass(frozen=True)
class Block:
    """A fenced block, whose code starts after `line`."""

    file: str
    line: int
    language: str
    code: str


def pages() -> list[Path]:
    return [TEXT / "README.md", *sorted(TEXT.glob("docs/*.md"))]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def page_blocks(*languages: str) -> list[Block]:
    blocks = [block for page in pages() for block in _blocks(page, page.read_text(), "")]
    return [block for block in blocks if block.language in languages]


def doc_comment_blocks() -> list[Block]:
    blocks = []
    for source in sorted([*TEXT.glob("src/**/*.rs"), *TEXT.glob("derive/src/**/*.rs")]):
        # Other lines are left blank, so that a block keeps its line number.
        comments = map(DOC_COMMENT.match, source.read_text().splitlines())
        markdown = "\n".join(comment[1] if comment else "" for comment in comments)
        blocks += _blocks(source, markdown, "rust")
    return [block for block in blocks if block.language == "rust"]


def _blocks(path: Path, markdown: str, default_language: str) -> list[Block]:
    blocks = []
    for fence in FENCE.finditer(markdown):
        file, line = str(path.relative_to(TEXT)), markdown.count("\n", 0, fence.start()) + 1
        language = fence[1] or default_language
        if language not in LANGUAGES:
            raise ValueError(f"{file}:{line}: no test runs a block of {language!r}")
        blocks.append(Block(file, line, language, fence[2]))
    return blocks
