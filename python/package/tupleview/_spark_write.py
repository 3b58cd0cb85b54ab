"""How Spark's tasks write to a folder, and how the driver commits their files."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql.datasource import DataSourceArrowWriter, WriterCommitMessage
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from . import _native, _spark_types
from ._write import write


@dataclass
class _Written(WriterCommitMessage):
    path: str
    rows: int


class Writer(DataSourceArrowWriter):
    """Each attempt of a task writes a file of its own. Only those that Spark accepts move in.

    The constructor runs before any task, and refuses whatever the schema and the key alone decide.
    """

    def __init__(
        self, folder: str, schema: StructType, key: list[str] | None, overwrite: bool
    ) -> None:
        self.folder, self.overwrite = folder, overwrite
        # A name that starts with `_` is no part of the table.
        self.staging = os.path.join(folder, f"_staging-{uuid.uuid4().hex}")
        # Spark's NOT NULL says how this one query made a column, and nothing about later rows.
        given = to_arrow_schema(schema.toNullable(), timezone="UTC")
        self.types, self.key, self.version = _native.plan(given, folder, overwrite)
        stored = pa.schema(_native.Schema(self.types))
        for field in given:
            _spark_types.check_storable(field, stored.field(field.name))
        self.columns = given
        if key is not None and key != self.key:
            self._check_new_key(key)
            self.key = key

    def _check_new_key(self, key: list[str]) -> None:
        if not self.overwrite and _native.newest(self.folder) is not None:
            own = f"the key ({', '.join(self.key)})" if self.key else "no key"
            raise ValueError(
                f"the new rows have the key ({', '.join(key)}), and the table {own}; "
                "a table keeps its key, so overwrite it to change that"
            )
        # The library knows which columns can be a key.
        with tempfile.TemporaryDirectory() as home:
            self._write_file(os.path.join(home, "key.tv"), [], key)

    def _write_file(self, path: str, batches: Iterable[pa.RecordBatch], key: list[str]) -> int:
        converted = (_spark_types.convert(batch, self.columns) for batch in batches)
        stream = pa.RecordBatchReader.from_batches(self.columns, converted)
        return write(path, stream, key=key, schema=self.types)

    def write(self, iterator: Iterator[pa.RecordBatch]) -> _Written:
        os.makedirs(self.staging, exist_ok=True)
        path = os.path.join(self.staging, f"{uuid.uuid4().hex}.tv")
        return _Written(path, self._write_file(path, iterator, self.key))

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
