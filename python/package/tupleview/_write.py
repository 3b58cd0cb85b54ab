"""Writing, and what other libraries' tables lose or garble on their way through Arrow's C interface."""

import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from . import _native, _times


def write(
    path: str | os.PathLike[str],
    data: Any,
    *,
    key: str | Sequence[str] | None = None,
    append: bool = False,
    schema: _native.Schema | str | None = None,
) -> int:
    """Writes anything with `__arrow_c_stream__` to a `.tv` file, whole or not at all.

    `key` names the columns that `find` will take. With `append=True`, `path` is a folder, and the
    file joins its table, under its types and its key. `schema` gives other types. Returns the
    number of rows.
    """
    if not isinstance(schema, _native.Schema | str | None):
        raise TypeError("schema is a tupleview.Schema or its text, such as 'id:i64, name:text?'")
    if not append and os.path.isdir(path):
        raise IsADirectoryError(f"{os.fspath(path)} is a folder; add to it with append=True")
    failures: list[BaseException] = []
    if _is_a(data, "pandas", "DataFrame"):
        data = _with_index(data)
        _times.refuse_nanosecond_objects(data)
    elif _is_a(data, "polars", "DataFrame"):
        data = data.cast({name: _without_null(kind) for name, kind in data.schema.items()})
    elif _is_a(data, "pyarrow", "RecordBatchReader"):
        data = sys.modules["pyarrow"].RecordBatchReader.from_batches(
            data.schema, _checked(data, failures)
        )
    try:
        return _native.write(path, data, key, append, None if schema is None else str(schema))
    except _native.Error:
        if failures:
            raise failures[0] from None
        raise


def _is_a(data: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def _with_index(frame: Any) -> Any:
    """Arrow leaves out an index that is a range, even if it has a name, and keeps mere row numbers."""
    if frame.index.names == [None] and frame.index.dtype.kind == "i":
        return frame.reset_index(drop=True)
    return frame.reset_index()


def _without_null(kind: Any) -> Any:
    """Polars exports its type Null with a buffer too many. It would be stored as text anyway."""
    polars = sys.modules["polars"]
    if isinstance(kind, polars.List):
        return polars.List(_without_null(kind.inner))
    if isinstance(kind, polars.Struct):
        return polars.Struct({field.name: _without_null(field.dtype) for field in kind.fields})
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
