"""Finds, by a table's key, the rows that can pass Spark's filters.

Spark applies every filter again, so the answer may have too many rows but never too few. A filter
that Spark and the key might understand differently is ignored.
"""

import datetime
import itertools
import math
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyspark.sql import datasource as spark
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructType

from . import _native
from ._spark_types import UUID_PATTERN, kind_of, nearest

# Lists of values for several columns multiply, and the driver looks up each combination.
_MOST_KEYS = 100_000
# pyspark decodes a filter's decimal in Python's default context, which rounds longer ones.
_MOST_DIGITS = 28
# A filter's time passes through Java's old calendar, which lacks some earlier days and offsets.
_FIRST_YEAR = 1901
# Spark puts every NaN last, and 128-bit integers are text to it.
_ORDERED_OTHERWISE = "float", "int128"


@dataclass
class _Column:
    """What the filters leave of one column of the key. The bounds are included."""

    values: list[Any] | None = None
    lows: list[Any] = field(default_factory=list)
    highs: list[Any] = field(default_factory=list)


def candidates(
    rows: _native.Rows, schema: StructType, filters: Sequence[spark.Filter]
) -> list[Sequence[int]]:
    """Ascending runs of row numbers that hold every row which passes all the filters."""
    stored = pa.schema(rows)
    columns = [_column(stored.field(name), schema, filters) for name in rows.key or []]
    try:
        return _search(rows, columns)
    except _native.Error:
        # Some file has no index, or a bad one. A scan needs none, and reports any other fault.
        return [range(len(rows))]


def _search(rows: _native.Rows, columns: list[_Column]) -> list[Sequence[int]]:
    known: list[list[Any]] = []
    for column in columns:
        if column.values is None or math.prod(map(len, known)) * len(column.values) > _MOST_KEYS:
            break
        known.append(column.values)
    prefixes = list(itertools.product(*known))
    if columns and len(known) == len(columns):
        return [rows.locate(prefixes if len(known) > 1 else known[0])]
    if not columns or not rows.is_in_key_order:
        return [range(len(rows))]
    following = columns[len(known)]
    low, high = sorted(following.lows)[-1:], sorted(following.highs)[:1]
    ranges = {
        rows.key_range((*prefix, *low) or None, (*prefix, *high) or None, include_high=True)
        for prefix in prefixes
    }
    return [*sorted(ranges, key=lambda found: found.start)]


def _column(stored: pa.Field, schema: StructType, filters: Sequence[spark.Filter]) -> _Column:
    column, own_type = _Column(), from_arrow_type(nearest(stored).type)
    # Under another type, or a collation, Spark compares other values than the key's.
    if stored.name not in schema.names or schema[stored.name].dataType != own_type:
        return column
    for each in filters:
        if getattr(each, "attribute", None) != (stored.name,):
            continue
        if (values := _values(stored, each)) is not None:
            column.values = values if column.values is None else min(values, column.values, key=len)
        elif kind_of(stored) not in _ORDERED_OTHERWISE:
            low, high = (_as_key(stored, bound) for bound in _bounds(each))
            column.lows += [] if low is None else [low]
            column.highs += [] if high is None else [high]
    return column


def _values(stored: pa.Field, condition: spark.Filter) -> list[Any] | None:
    """The only values that pass, each once, if the filter lists them."""
    if isinstance(condition, spark.IsNull):
        return [None]
    if isinstance(condition, spark.EqualTo | spark.EqualNullSafe):
        listed = [condition.value]
    elif isinstance(condition, spark.In):
        listed = [value for value in condition.value if value is not None]
    else:
        return None
    values = [_as_key(stored, value) for value in listed]
    return None if None in values else list(dict.fromkeys(values))


def _bounds(condition: spark.Filter) -> tuple[Any, Any]:
    if isinstance(condition, spark.GreaterThan | spark.GreaterThanOrEqual):
        return condition.value, None
    if isinstance(condition, spark.LessThan | spark.LessThanOrEqual):
        return None, condition.value
    if isinstance(condition, spark.StringStartsWith) and (start := condition.value):
        # The character after U+D7FF is a surrogate, which no text holds.
        return start, start[:-1] + chr(ord(start[-1]) + 1) if start[-1] < "\ud7ff" else None
    return None, None


def _as_key(stored: pa.Field, value: Any) -> Any:
    """A filter's value as the key holds it, or None if that is in any doubt."""
    if value is None:
        return None
    match kind_of(stored):
        case "integer":
            return int(value)
        case "bool":
            return value
        case "binary":
            return bytes(value)
        case "float" if math.isfinite(value) and value != 0:
            return value
        case "decimal" if stored.type.precision <= _MOST_DIGITS:
            return value
        # Java puts U+FFFD in the place of bytes that are not UTF-8.
        case "text" if "\ufffd" not in value:
            return value
        case "uuid" if re.fullmatch(UUID_PATTERN, value):
            return uuid.UUID(value)
        case "int128" if re.fullmatch("-?[0-9]{1,39}", value):
            return int(value)
        case "date" | "timestamp" if value.year >= _FIRST_YEAR:
            return value
        case "timestamptz" if value.year >= _FIRST_YEAR:
            return value.astimezone(datetime.timezone.utc)
    return None
