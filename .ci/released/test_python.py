"""Runs the release's Python examples against the installed package."""

import sys
from pathlib import Path

import pytest

import release
from release import Block

BLOCKS = release.page_blocks("python")


def needs_spark(block: Block) -> bool:
    return "tupleview.spark" in block.code


def pages_with(*, spark: bool) -> list[str]:
    return sorted({block.file for block in BLOCKS if needs_spark(block) == spark})


def run(block: Block, names: dict[str, object]) -> None:
    # The docs keep their tables in /data. Blank lines give a traceback the page's line numbers.
    code = "\n" * block.line + block.code.replace('"/data/', f'"{Path.cwd()}/')
    exec(compile(code, release.TEXT / block.file, "exec"), names)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", pages_with(spark=False))
def test_page(page: str) -> None:
    # An example goes on from the names and the files of those above it.
    names: dict[str, object] = {}
    for block in BLOCKS:
        if block.file == page and not needs_spark(block):
            run(block, names)


@pytest.mark.spark
@pytest.mark.parametrize("page", pages_with(spark=True))
def test_page_with_spark(page: str, monkeypatch: pytest.MonkeyPatch) -> None:
    from pyspark.sql import SparkSession

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with builder.getOrCreate() as spark:
        names: dict[str, object] = {"spark": spark}
        for block in BLOCKS:
            if block.file == page:
                run(block, names)
