"""Runs the release's command lines against the working tree's `tupleview`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import command_lines
from command_lines import Line
from recipes import RECIPES, SKIPPED, WORDS

LINES = command_lines.lines()


@pytest.fixture(scope="session")
def environment(built: dict[str, set[Path]]) -> dict[str, str]:
    [program] = (file for file in built["tupleview"] if file.name == "tupleview")
    return {**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}"}


@pytest.fixture(scope="session")
def fixtures(environment: dict[str, str], tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder, script = tmp_path_factory.mktemp("fixtures"), Path(__file__).with_name("make-fixtures")
    subprocess.run([script], cwd=folder, env=environment, check=True)
    return folder


def is_as_shown(output: str, shown: str) -> bool:
    """In the docs, a line of `...` stands for any lines."""
    parts = (".*" if line == "...\n" else re.escape(line) for line in shown.splitlines(True))
    return re.fullmatch("".join(parts), output, re.DOTALL) is not None


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.text)
def test_line(line: Line, environment: dict[str, str], fixtures: Path, tmp_path: Path) -> None:
    for (page, start), reason in SKIPPED.items():
        if line.page == page and line.text.startswith(start):
            pytest.skip(f"{page}: `{start.strip()}`: {reason}")
    if line.text not in RECIPES:
        pytest.fail(f"{line.page}: recipes.py does not say how to run `{line.text}`")

    recipe = RECIPES[line.text]
    words = WORDS | recipe.words
    filled = " ".join(words.get(word, word) for word in line.text.split(" "))
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", recipe.script.replace("LINE", filled)],
        cwd=shutil.copytree(fixtures, tmp_path / "fixtures", symlinks=True),
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    assert result.returncode == recipe.status
    assert recipe.prints in result.stdout
    assert line.shown is None or is_as_shown(result.stdout, line.shown), result.stdout


def test_every_recipe_has_its_line() -> None:
    """Otherwise a line that is no longer found would go untested without a word."""
    assert set(RECIPES) - {line.text for line in LINES} == set()


def test_every_documented_option_is_still_offered(environment: dict[str, str]) -> None:
    offered = set()
    for name in command_lines.subcommands():
        usage = subprocess.check_output(["tupleview", name, "--help"], env=environment, text=True)
        offered.update(re.findall(r"^ {2,6}(?:-\w, )?(--[a-z-]+)", usage, re.MULTILINE))
    documented = command_lines.options()
    assert documented and documented - offered == set()
