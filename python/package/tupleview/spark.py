"""A Spark data source for `.tv` files and folders of them.

Every path must be visible, under the same name, to the driver and to every executor.
"""

import json
import os
import pickle
import re
import uuid
from collections.abc import Mapping

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.datasource import DataSource, DataSourceArrowWriter, DataSourceReader
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from . import _native, _spark_types
from ._spark_read import FilteringReader, Reader
from ._spark_write import Writer

__all__ = ["load", "register"]

_ROWS_PER_PARTITION = 1_000_000
_PUSHDOWN_SETTING = "spark.sql.python.filterPushdown.enabled"
# The option by which `load` tells the source that every query will push the same filters.
_HAS_FIXED_FILTERS = "_hasFixedFilters"

# Spark gives a Python source the options of a catalog table when it creates the table, and never
# again. It does keep the schema, so the options travel in the metadata of the columns. The key is
# one that Spark removes when it makes a new table from a query; under a key of our own, a copy of
# the table would inherit the path of the original. Spark heeds it only on a file's metadata column.
_CATALOG_KEY = "__file_source_generated_metadata_col"
_CATALOG_OPTIONS = "path", "table", "version", "guess", "rowsperpartition"


def register(spark: SparkSession) -> None:
    """Makes `format("tupleview")` known to a session, for reading and for writing."""
    spark.dataSource.register(_Source)


def load(
    spark: SparkSession,
    path: str | os.PathLike[str],
    *,
    where: Column | str,
    **options: str | int | bool,
) -> DataFrame:
    """The rows of a table that pass `where`, found by the table's key as far as that can be done.

    It has the rows of `spark.read.format("tupleview").options(...).load(path).where(where)`. The
    key is used only if `spark.sql.python.filterPushdown.enabled` is on. Call `register` first.
    """
    reader = spark.read.format("tupleview").options(**options)
    if str(spark.conf.get(_PUSHDOWN_SETTING)).lower() != "true":
        return reader.load(os.fspath(path)).where(where)
    frame = reader.option(_HAS_FIXED_FILTERS, True).load(os.fspath(path)).where(where)
    # Spark 4.3 keeps one plan for each loaded frame, the last into which it pushed filters, and
    # runs it for every query on that frame. A query with other filters would lose rows. No filter
    # moves down through an observation, so the source sees `where` and nothing else.
    return frame.observe(f"tupleview-{uuid.uuid4().hex}", functions.count(functions.lit(1)))


def _names(option: str) -> list[str]:
    return [name.strip() for name in option.split(",")]


def _number(options: Mapping[str, str], name: str, least: int) -> int | None:
    text = options.get(name.lower())
    if text is not None and not (text.isdecimal() and int(text) >= least):
        raise ValueError(f"the option {name} is a whole number from {least} up, not {text!r}")
    return None if text is None else int(text)


def _flag(options: Mapping[str, str], name: str) -> bool:
    text = options.get(name.lower(), "false")
    if text.lower() not in ("true", "false"):
        raise ValueError(f"the option {name} is true or false, not {text!r}")
    return text.lower() == "true"


def _path(options: Mapping[str, str]) -> str:
    if not options.get("path"):
        raise ValueError(
            "give one path to load() or save(); a catalog table can only be read, and only if "
            "CREATE TABLE had a path and no list of columns"
        )
    given = options["path"]
    path = re.sub("^file:(//(localhost)?(?=/)|(?!//))", "", given, flags=re.IGNORECASE)
    has_scheme = re.match("[A-Za-z][A-Za-z0-9+.-]*:", path) and not os.path.splitdrive(path)[0]
    if has_scheme or "://" in path:
        raise ValueError(
            f"{given} is a URL; tupleview needs a path that every executor has mounted"
        )
    return os.path.abspath(path)


def _open(options: Mapping[str, str]) -> _native.Rows:
    return _native.open(
        _path(options),
        table=options.get("table"),
        version=_number(options, "version", 0),
        guess=_flag(options, "guess"),
    )


def _catalog_options(schema: StructType) -> dict[str, str]:
    marks = (field.metadata[_CATALOG_KEY] for field in schema if _CATALOG_KEY in field.metadata)
    return dict(json.loads(next(marks, "{}")))


class _Source(DataSource):
    # The table that gave the schema. Spark sends the source to every task, so it stays pickled.
    _pinned: bytes | None = None

    @classmethod
    def name(cls) -> str:
        return "tupleview"

    def schema(self) -> StructType:
        rows = _open(self.options)
        self._pinned = pickle.dumps(rows)
        if "columns" in self.options:
            rows = rows.select(_names(self.options["columns"]))
        schema = from_arrow_schema(pa.schema(map(_spark_types.nearest, pa.schema(rows))))
        # Only CREATE TABLE gives this option.
        if "provider" not in self.options:
            return schema
        # The catalog's schema outlives this version, and a later one may have NULLs.
        schema = schema.toNullable()
        kept = {name: self.options[name] for name in _CATALOG_OPTIONS if name in self.options}
        for field in schema:
            field.metadata = {_CATALOG_KEY: json.dumps(kept)}
        return schema

    def reader(self, schema: StructType) -> DataSourceReader:
        options = dict(self.options)
        if "path" not in options and "paths" not in options:
            options = _catalog_options(schema) | options
        rows = _open(options) if self._pinned is None else pickle.loads(self._pinned)
        step = _number(options, "rowsPerPartition", 1) or _ROWS_PER_PARTITION
        reader = FilteringReader if _flag(options, _HAS_FIXED_FILTERS) else Reader
        return reader(rows, schema, step)

    def writer(self, schema: StructType, overwrite: bool) -> DataSourceArrowWriter:
        key = _names(self.options["key"]) if "key" in self.options else None
        return Writer(_path(self.options), schema, key, overwrite)
