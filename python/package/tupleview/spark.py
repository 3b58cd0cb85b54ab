"""A Spark data source for `.tv` files and folders of them.

Every path must be visible, under the same name, to the driver and to every executor.
"""

import os
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.datasource import (
    DataSource,
    DataSourceArrowWriter,
    DataSourceReader,
    InputPartition,
    WriterCommitMessage,
)
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from . import _native, _times
from ._write import write

__all__ = ["register"]

_ROWS_PER_PARTITION = 1_000_000


def register(spark: SparkSession) -> None:
    """Makes `format("tupleview")` known to a session, for reading and for writing."""
    spark.dataSource.register(_Source)


def _names(option: str) -> list[str]:
    return [name.strip() for name in option.split(",")]


def _path(options: Mapping[str, str]) -> str:
    if "path" not in options:
        raise ValueError("give one path to load() or save()")
    path = options["path"].removeprefix("file://").removeprefix("file:")
    if "://" in path:
        raise ValueError(f"{path} is a URL; tupleview needs a path that every executor has mounted")
    return os.path.abspath(path)


def _in_spark(kind: pa.DataType) -> pa.DataType:
    """The nearest type that Spark has. Casting to it is exact, or fails."""

    def inner(field: pa.Field) -> pa.Field:
        return field.with_type(_in_spark(field.type))

    if pa.types.is_unsigned_integer(kind):
        wider = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20, 0)}
        return wider[kind.bit_width]
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field))
    if pa.types.is_list(kind):
        return pa.list_(inner(kind.value_field))
    if pa.types.is_struct(kind):
        return pa.struct([inner(field) for field in kind])
    return kind


class _Source(DataSource):
    @classmethod
    def name(cls) -> str:
        return "tupleview"

    def _open(self) -> _native.Rows:
        return _native.open(_path(self.options), table=self.options.get("table"))

    def schema(self) -> StructType:
        rows = self._open()
        if "columns" in self.options:
            rows = rows.select(_names(self.options["columns"]))
        return from_arrow_schema(pa.schema(_in_spark(pa.struct(pa.schema(rows)))))

    def reader(self, schema: StructType) -> DataSourceReader:
        step = int(self.options.get("rowsPerPartition", _ROWS_PER_PARTITION))
        runs = _native.split(self._open().select(schema.names), step)
        return _Reader(to_arrow_schema(schema, timezone="UTC"), runs)

    def writer(self, schema: StructType, overwrite: bool) -> DataSourceArrowWriter:
        folder, columns = _path(self.options), to_arrow_schema(schema, timezone="UTC")
        types, key, version = _native.plan(columns, folder, overwrite)
        if "key" in self.options:
            key = _names(self.options["key"])
        # A name that starts with `_` is no part of the table.
        staging = os.path.join(folder, f"_staging-{uuid.uuid4().hex}")
        return _Writer(folder, staging, columns, types, key, overwrite, version)


@dataclass
class _Reader(DataSourceReader):
    columns: pa.Schema
    runs: list[tuple[dict[str, Any], int, int]]

    def partitions(self) -> Sequence[InputPartition]:
        return [InputPartition(run) for run in self.runs] or [InputPartition(None)]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        if partition.value is not None:
            origin, start, stop = partition.value
            scan = _native.reopen(origin, self.columns.names).scan(start, stop)
            for batch in pa.RecordBatchReader.from_stream(scan):
                yield _times.cast(batch, self.columns)


@dataclass
class _Written(WriterCommitMessage):
    path: str
    rows: int


@dataclass
class _Writer(DataSourceArrowWriter):
    """Each attempt of a task writes a file of its own. Only those that Spark accepts move in."""

    folder: str
    staging: str
    columns: pa.Schema
    types: str
    key: list[str]
    overwrite: bool
    version: int

    def write(self, iterator: Iterator[pa.RecordBatch]) -> _Written:
        os.makedirs(self.staging, exist_ok=True)
        path = os.path.join(self.staging, f"{uuid.uuid4().hex}.tv")
        batches = (_times.cast(batch, self.columns) for batch in iterator)
        stream = pa.RecordBatchReader.from_batches(self.columns, batches)
        return _Written(path, write(path, stream, key=self.key, schema=self.types))

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:
        written = [message for message in messages if isinstance(message, _Written)]
        try:
            if len(written) != len(messages):
                raise RuntimeError("a task reported no file, so nothing is committed")
            # A table with no rows still needs a file for its schema.
            files = [file.path for file in written if file.rows] or [self.write(iter([])).path]
            _native.move_in(self.folder, files, self.overwrite, self.version)
        finally:
            self.abort(messages)

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
