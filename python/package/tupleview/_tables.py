"""What other libraries' tables would lose or garble on their way through Arrow's C interface."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from . import _times
from ._inference import Place


def is_arrow(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__")


def is_a(data: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def prepared(table: Any, failures: list[BaseException]) -> tuple[Any, dict[str, str]]:
    """The table to export, and the types of the columns that it has as text for want of better.

    An exception in a stream goes into `failures`.
    """
    if not is_arrow(table):
        raise TypeError(f"expected another table, not {type(table).__name__}")
    if is_a(table, "polars", "DataFrame"):
        return _from_polars(table)
    if is_a(table, "duckdb", "DuckDBPyRelation"):
        for name, kind in zip(table.columns, table.types, strict=True):
            _refuse_duckdb_losses(name, kind)
    if is_a(table, "pandas", "DataFrame"):
        table = _from_pandas(table)
    if is_a(schema := getattr(table, "schema", None), "pyarrow", "Schema"):
        for field in schema or []:
            _refuse_hidden_extensions(field.name, field.type)
    if is_a(table, "pyarrow", "RecordBatchReader"):
        reader = sys.modules["pyarrow"].RecordBatchReader
        table = reader.from_batches(table.schema, _checked(table, failures))
    return table, {}


def _from_pandas(frame: Any) -> Any:
    import pandas as pd
    import pyarrow as pa

    index = frame.index
    is_counting = isinstance(index, pd.RangeIndex) or index.equals(pd.RangeIndex(len(index)))
    if index.names != [None] or not is_counting:
        for level, name in reversed(list(enumerate(index.names))):
            if name is None or name not in frame.columns:
                continue
            if not index.get_level_values(level).equals(pd.Index(frame[name])):
                raise ValueError(f"the index and a column are both called {name!r}; rename one")
            frame = frame.reset_index(level=level, drop=True)
        if not set(index.names) <= set(frame.columns):
            frame = frame.reset_index()
    frame = frame.copy(deep=False)
    for at, (name, column) in enumerate(list(frame.items())):
        if column.dtype == object:
            frame.isetitem(at, pd.arrays.ArrowExtensionArray(_from_objects(str(name), column)))
    return pa.Table.from_pandas(frame, preserve_index=False)


def values_of(name: str, column: Any) -> Any:
    """The values of one column in a dict of columns. In pandas a NaN stands for a missing one."""
    if is_a(column, "pandas", "Series"):
        return [None if gap else value for value, gap in zip(column, column.isna(), strict=True)]
    if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
        raise TypeError(f"column {name!r} is no list of values; for one row, pass [row]")
    if is_arrow(column):
        raise TypeError(f"column {name!r} is Arrow data; pass it in a table or a DataFrame")
    return column if isinstance(column, Sized) else list(column)


def _from_objects(name: str, column: Any) -> Any:
    """pyarrow would force all the values into the type of the first, and cut nanoseconds."""
    values, place = values_of(name, column), Place(name)
    for value in values:
        place.add(value)
    if place.has_nanoseconds():
        raise ValueError(
            f"column {name!r} holds times as objects, whose nanoseconds would be cut; "
            "give it a type that has them, such as datetime64[ns] or a pandas.ArrowDtype"
        )
    try:
        return sys.modules["pyarrow"].array(values)
    except (ArithmeticError, TypeError, ValueError, NotImplementedError) as error:
        way_out = "convert it, or write the frame's to_dict('records')"
        raise TypeError(f"column {name!r} has no type in Arrow ({error}); {way_out}") from None


def _refuse_duckdb_losses(column: str, kind: Any) -> None:
    if kind.id in ("uhugeint", "time with time zone", "bit"):
        raise TypeError(
            f"column {column!r} has {kind}, which DuckDB garbles in Arrow; cast it to text"
        )
    if kind.id in ("list", "array", "struct", "map"):
        for _, inner in kind.children:
            if hasattr(inner, "id"):
                _refuse_duckdb_losses(column, inner)


def _refuse_hidden_extensions(column: str, kind: Any) -> None:
    """The library refuses extension types that it does not know, but cannot see a dictionary's."""
    is_dictionary = sys.modules["pyarrow"].types.is_dictionary(kind)
    if is_dictionary and (name := getattr(kind.value_type, "extension_name", None)):
        raise TypeError(
            f"column {column!r} has categories of the type {name}, whose meaning would be lost; "
            "convert it to a plain type first, such as text"
        )
    for index in range(kind.num_fields):
        _refuse_hidden_extensions(column, kind.field(index).type)


def _from_polars(frame: Any) -> tuple[Any, dict[str, str]]:
    """Arrow has no integers of 128 bits, so their digits go as text."""
    columns, wide = frame.schema, {"Int128": "i128", "UInt128": "u128"}
    types = {name: wide[str(kind)] for name, kind in columns.items() if str(kind) in wide}
    text = sys.modules["polars"].String
    kinds = {name: text if name in types else _exportable(name, it) for name, it in columns.items()}
    # Polars takes a name such as `*` for a pattern in `cast`, so the columns go by position.
    column = sys.modules["polars"].nth
    casts = [
        column(at).cast(it) for at, (name, it) in enumerate(kinds.items()) if it != columns[name]
    ]
    return frame.with_columns(casts), types


def _exportable(column: str, kind: Any) -> Any:
    """Polars exports its type Null with a buffer too many. It would be stored as text anyway."""
    polars = sys.modules["polars"]
    if kind == polars.Object:
        raise TypeError(
            f"column {column!r} holds Python objects, of which Polars exports only the addresses; "
            "convert them to a type of Polars, or write the frame's iter_rows(named=True)"
        )
    if str(kind) in ("Int128", "UInt128"):
        raise TypeError(f"column {column!r} has {kind} inside it; cast that to Decimal or String")
    if isinstance(kind, polars.List):
        return polars.List(_exportable(column, kind.inner))
    if isinstance(kind, polars.Array):
        return polars.Array(_exportable(column, kind.inner), kind.size)
    if isinstance(kind, polars.Struct):
        return polars.Struct({it.name: _exportable(column, it.dtype) for it in kind.fields})
    return polars.String if kind == polars.Null else kind


def _checked(reader: Any, failures: list[BaseException]) -> Iterator[Any]:
    """The interface carries neither a batch's own types nor an exception, only text."""
    try:
        for batch in reader:
            if batch.schema.names != reader.schema.names:
                raise TypeError(f"a batch has the columns {batch.schema.names}, not its stream's")
            yield batch if batch.schema == reader.schema else _times.cast(batch, reader.schema)
    except (Exception, KeyboardInterrupt) as failure:
        failures.append(failure)
        raise
