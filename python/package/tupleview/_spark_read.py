"""How Spark's tasks read a table."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSourceReader, Filter, InputPartition
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import (
    ArrayType,
    DataType,
    DayTimeIntervalType,
    MapType,
    StructType,
    TimeType,
)

from . import _native, _spark_filters, _spark_types

_ROWS_PER_TAKE = 8192


@dataclass
class _Share(InputPartition):
    """What one task opens, and the numbers of its rows there."""

    origin: dict[str, Any]
    runs: list[Sequence[int]]


class Reader(DataSourceReader):
    """Reads the version that `rows` has open, in tasks of at most `step` rows."""

    def __init__(self, rows: _native.Rows, schema: StructType, step: int) -> None:
        self.schema, self.step = schema, step
        self.columns = to_arrow_schema(schema, timezone="UTC")
        selected = rows.select(schema.names)
        for stored, wanted in zip(pa.schema(selected), self.columns, strict=True):
            _spark_types.check_readable(stored, wanted)
            _check_digits(schema[wanted.name].dataType, wanted.name)
        self.rows = rows
        self.runs: list[Sequence[int]] = [range(len(rows))]

    def __getstate__(self) -> dict[str, Any]:
        # A task opens only what its share names.
        return {"columns": self.columns}

    def partitions(self) -> Sequence[InputPartition]:
        split = _native.split(self.rows, self.step)
        shares = [_Share(origin, []) for origin, _, _ in split]
        for run in filter(None, self.runs):
            for index in range(run[0] // self.step, run[-1] // self.step + 1):
                first, (_, start, _) = index * self.step, split[index]
                if part := run[bisect_left(run, first) : bisect_left(run, first + self.step)]:
                    shares[index].runs.append(_shifted(part, start - first))
        return [share for share in shares if share.runs]

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        # Spark makes up a partition if there is none.
        if isinstance(partition, _Share):
            rows = _native.reopen(partition.origin, self.columns.names)
            for stream in _streams(rows, partition.runs):
                for batch in pa.RecordBatchReader.from_stream(stream):
                    yield _spark_types.convert(batch, self.columns)


class FilteringReader(Reader):
    """Leaves out rows that fail the filters on the key. Only `spark.load` can use it safely."""

    def pushFilters(self, filters: list[Filter]) -> Iterable[Filter]:
        self.runs = _spark_filters.candidates(self.rows, self.schema, filters)
        return filters


def _shifted(run: Sequence[int], by: int) -> Sequence[int]:
    if isinstance(run, range):
        return range(run.start + by, run.stop + by)
    return [number + by for number in run]


def _streams(rows: _native.Rows, runs: list[Sequence[int]]) -> Iterator[_native.Batches]:
    for run in runs:
        if isinstance(run, range):
            yield rows.scan(run.start, run.stop)
        else:
            for start in range(0, len(run), _ROWS_PER_TAKE):
                yield rows.take(run[start : start + _ROWS_PER_TAKE])


def _check_digits(kind: DataType, name: str) -> None:
    """Refuses the types that are coarser in Spark than the Arrow types which stand for them."""
    if (isinstance(kind, TimeType) and kind.precision < 6) or (
        isinstance(kind, DayTimeIntervalType) and kind.endField != kind.SECOND
    ):
        raise TypeError(
            f"column {name!r} has microseconds, which {kind.simpleString()} would cut; "
            "read it in its own type, and then cast it"
        )
    if isinstance(kind, StructType):
        for field in kind:
            _check_digits(field.dataType, f"{name}.{field.name}")
    elif isinstance(kind, ArrayType):
        _check_digits(kind.elementType, f"{name}[]")
    elif isinstance(kind, MapType):
        _check_digits(kind.keyType, f"{name}[].key")
        _check_digits(kind.valueType, f"{name}[].value")
