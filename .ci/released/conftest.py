"""Builds the working tree, for the released examples to run against."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from release import ROOT


@pytest.fixture(scope="session")
def built() -> dict[str, set[Path]]:
    """The files that cargo made for each library and program, by its name."""
    # An example brings in the dev-dependencies, so that all is as the `test` stage has built it.
    targets = ["--workspace", "--all-features", "--bins", "--example", "typed_file"]
    command = ["cargo", "build", "--quiet", "--message-format=json-render-diagnostics", *targets]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    files: dict[str, set[Path]] = defaultdict(set)
    for message in map(json.loads, output.splitlines()):
        if message["reason"] == "compiler-artifact":
            files[message["target"]["name"]].update(map(Path, message["filenames"]))
    return files
