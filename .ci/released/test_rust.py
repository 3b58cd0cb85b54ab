"""Runs the release's Rust against the working tree: its pages, doc comments and examples/."""

import os
import subprocess
from pathlib import Path

import pytest

import release
from release import TEXT, Block

# The crates that the examples name.
CRATES = "tupleview arrow_array arrow_schema bytes fastrand hex serde serde_json tempfile uuid"

PROGRAMS = sorted([*TEXT.glob("examples/*.rs"), *TEXT.glob("examples/*/main.rs")])
SKIPPED = {"fory_exchange": "it is the `exchange` stage's test, and needs Fory's own libraries"}

ENVIRONMENT = {**os.environ, "CARGO_MANIFEST_DIR": str(TEXT)}


@pytest.fixture(scope="session")
def flags(built: dict[str, set[Path]]) -> list[str]:
    """Lets rustc and rustdoc use what cargo has built, so that no library is compiled again."""
    flags = ["--edition=2024", f"-Ldependency={release.ROOT}/target/debug/deps"]
    for crate in CRATES.split():
        [library] = (file for file in built[crate] if file.suffix == ".rlib")
        flags.append(f"--extern={crate}={library}")
    return flags


def program_name(source: Path) -> str:
    return source.relative_to(TEXT / "examples").parts[0].removesuffix(".rs")


@pytest.mark.parametrize(
    "blocks",
    [release.page_blocks("rust"), release.doc_comment_blocks()],
    ids=["pages", "doc_comments"],
)
def test_doctests(blocks: list[Block], flags: list[str], tmp_path: Path) -> None:
    assert blocks, "no example was found"
    # rustdoc compiles the examples of one file together, and names each after its heading.
    sections = (f"# {block.file}:{block.line}\n```\n{block.code}```\n" for block in blocks)
    (tmp_path / "all.md").write_text("".join(sections))
    command = ["rustdoc", "--test", "all.md", *flags]
    result = subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.PIPE)
    report = result.stdout.decode()
    print(report)
    assert result.returncode == 0
    assert report.count(" ... ok\n") == len(blocks), "rustdoc passed over an example"


@pytest.mark.parametrize("source", PROGRAMS, ids=program_name)
def test_program(source: Path, flags: list[str], tmp_path: Path) -> None:
    name = program_name(source)
    if name in SKIPPED:
        pytest.skip(f"{name}: {SKIPPED[name]}")
    subprocess.run(["rustc", source, "-o", name, *flags], cwd=tmp_path, env=ENVIRONMENT, check=True)
    subprocess.run([tmp_path / name], cwd=tmp_path, check=True)
