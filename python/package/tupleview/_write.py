"""Writing: where the rows go, and the way that each kind of data takes there."""

import itertools
import os
import pickle
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from . import _native, _tables
from ._inference import Inference


def write(
    path: str | os.PathLike[str],
    data: Any,
    *,
    key: str | Sequence[str] | None = None,
    append: bool = False,
    overwrite: bool = False,
    schema: _native.Schema | str | None = None,
) -> int:
    """Writes rows to a `.tv` file, whole or not at all, and returns their number.

    `data` is anything with `__arrow_c_stream__`, a dict of columns, or any iterable of dicts or of
    Arrow tables. `key` names the columns that `find` will take, and `schema` gives the types.

    With `append=True`, `path` is a folder, and the rows join its table under its types and its key.
    With `overwrite=True` they replace the rows of that folder. Either is one commit.
    """
    if append and overwrite:
        raise ValueError("give append=True or overwrite=True, not both")
    name, is_folder = os.fspath(path), os.path.isdir(path)
    if is_folder and not (append or overwrite):
        raise IsADirectoryError(f"{name} is a folder; give append=True or overwrite=True")
    is_file = not is_folder and (os.path.exists(name) or name.endswith(".tv"))
    mode: Mode = "append" if append else "overwrite" if overwrite and not is_file else "file"
    target = Target(name, mode, [] if key is None else key, schema_text(schema))
    if mode == "file":
        target.output = name
    elif mode == "overwrite":
        # Rows that others append while the data is read must stay.
        target.version = _native.newest(name) or 0
    return put(target, data)


Mode = Literal["file", "append", "upsert", "overwrite"]


@dataclass
class Target:
    path: str
    mode: Mode
    key: str | Sequence[str]
    schema: str | None
    version: int | None = None
    output: str | None = None

    def scratch_place(self) -> str:
        """It is on the disk that will hold the rows, since the system's own may be in memory."""
        place = os.path.abspath(self.path)
        while not os.path.isdir(place) and place != os.path.dirname(place):
            place = os.path.dirname(place)
        return place


def schema_text(schema: _native.Schema | str | None) -> str | None:
    if not isinstance(schema, _native.Schema | str | None):
        raise TypeError("schema is a tupleview.Schema or its text, such as 'id:i64, name:text?'")
    return None if schema is None else str(schema)


def put(target: Target, data: Any) -> int:
    if _tables.is_arrow(data):
        return _put_tables(target, [data])
    if isinstance(data, Mapping):
        data = _Columns(data)
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise TypeError(
            f"expected an Arrow table, a dict of columns, or an iterable of dicts or tables, not "
            f"{type(data).__name__}; run a query or collect a lazy frame first"
        )
    items = iter(data)
    first = list(itertools.islice(items, 1))
    if not first:
        return _put_nothing(target)
    items = itertools.chain(first, items)
    if _tables.is_arrow(first[0]):
        return _put_tables(target, items) if target.schema else _merge_tables(target, items)
    if target.schema is not None:
        return _native.write_dicts(target, items, target.schema)
    return _infer_dicts(target, data if isinstance(data, list | tuple | _Columns) else items)


class _Columns:
    """The rows of a dict of columns, which can be read more than once."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self.columns = {name: _tables.values_of(name, values) for name, values in columns.items()}
        lengths = {len(values): name for name, values in self.columns.items()}
        if len(lengths) > 1:
            counts = ", ".join(f"{name!r} has {length}" for length, name in lengths.items())
            raise ValueError(f"the columns differ in length: {counts}")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for values in zip(*self.columns.values(), strict=True):
            yield dict(zip(self.columns, values, strict=True))


def _put_nothing(target: Target) -> int:
    if target.schema is None and _native.newest(target.path) is not None:
        if target.mode != "overwrite":
            return 0
        with _native.open(target.path) as rows:
            return _put_tables(target, [rows.take([])])
    if target.schema is None:
        raise ValueError("there are no rows to tell the columns by; give schema=")
    return _native.write_dicts(target, [], target.schema)


def _put_tables(target: Target, tables: Iterable[Any]) -> int:
    failures: list[BaseException] = []
    try:
        return _native.write_tables(target, (_tables.prepared(each, failures) for each in tables))
    except _native.Error as error:
        if failures:
            raise failures[0] from None
        if error.field == "index" and "pandas" in sys.modules:
            error.args = (f"{error}; to leave out a pandas index, call reset_index(drop=True)",)
        raise


def _merge_tables(target: Target, tables: Iterable[Any]) -> int:
    """A later table may bring other types. A folder merges those, so the rows go through one."""
    # A name that starts with `_` is no part of a table.
    with tempfile.TemporaryDirectory(prefix="_staging-", dir=target.scratch_place()) as scratch:
        _put_tables(replace(target, path=scratch, mode="append", key=[], version=None), tables)
        with _native.open(scratch) as rows:
            return _put_tables(target, [rows])


def _infer_dicts(target: Target, rows: Iterable[Any]) -> int:
    """The last row may still change a type, so rows that come only once wait in a file."""
    inference = Inference()
    if not isinstance(rows, Iterator):
        for row in rows:
            inference.add(row)
        return _native.write_dicts(target, rows, inference.schema())
    with tempfile.TemporaryFile(dir=target.scratch_place()) as waiting:
        for row in rows:
            inference.add(row)
            pickle.dump(dict(row), waiting)
        waiting.seek(0)
        again = (pickle.load(waiting) for _ in range(inference.rows))
        return _native.write_dicts(target, again, inference.schema())
