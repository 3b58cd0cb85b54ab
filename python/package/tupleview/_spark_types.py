"""Types and values on their way between a table and Spark, both as Arrow.

A value arrives unchanged or is an error that names its column. pyarrow's own cast promises neither:
it rounds a double to a float, and refuses a NULL struct that has a required field.
"""

import binascii
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

UUID_PATTERN = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_UUID_GROUPS = (0, 8), (8, 12), (12, 16), (16, 20), (20, 32)

# The kinds that each kind of value can go to, besides its own, if it fits. See `kind_of`.
_READ_AS = {
    "integer": {"float", "decimal"},
    "float": {"integer"},
    "decimal": {"integer"},
    "int128": {"text", "integer", "decimal"},
    "text": {"binary"},
    "binary": {"text"},
    "uuid": {"text", "binary"},
    "date": {"timestamp"},
}
_STORED_AS = {
    "integer": {"float", "decimal", "int128"},
    "float": {"integer", "int128"},
    "decimal": {"integer", "int128"},
    "text": {"binary", "int128", "uuid"},
    "binary": {"text", "uuid"},
    "date": {"timestamp"},
    "timestamp": {"date"},
}


def kind_of(field: pa.Field) -> str:
    """What a field's values are, whatever their width, unit or length."""
    if (field.metadata or {}).get(b"tupleview.type") in (b"i128", b"u128"):
        return "int128"
    if field.type == pa.uuid():
        return "uuid"
    if types.is_timestamp(field.type):
        return "timestamptz" if field.type.tz else "timestamp"
    tests = {
        "integer": [types.is_integer],
        "float": [types.is_floating],
        "decimal": [types.is_decimal],
        "text": [types.is_string, types.is_large_string],
        "binary": [types.is_binary, types.is_large_binary, types.is_fixed_size_binary],
        "date": [types.is_date],
        "time": [types.is_time],
        "duration": [types.is_duration],
        "list": [types.is_list, types.is_large_list, types.is_fixed_size_list],
        "map": [types.is_map],
        "struct": [types.is_struct],
    }
    kinds = (kind for kind, some in tests.items() if any(test(field.type) for test in some))
    return next(kinds, str(field.type))


def _parts(kind: pa.DataType) -> dict[str, pa.Field]:
    """The fields inside a type, each under the step that leads to it in an error's path."""
    if types.is_struct(kind):
        return {f".{field.name}": field for field in kind}
    if types.is_map(kind):
        return {"[].key": kind.key_field, "[].value": kind.item_field}
    return {"[]": kind.value_field} if kind.num_fields else {}


def _rebuilt(kind: pa.DataType, change: Callable[[str, pa.Field], pa.Field]) -> pa.DataType:
    """The type with each of its parts changed. Any list becomes a plain one."""
    parts = [change(step, field) for step, field in _parts(kind).items()]
    if types.is_struct(kind):
        return pa.struct(parts)
    if types.is_map(kind):
        return pa.map_(parts[0].with_nullable(False), parts[1])
    return pa.list_(parts[0]) if parts else kind


def nearest(field: pa.Field) -> pa.Field:
    """A table's field in the nearest type that Spark has."""
    kind = field.type
    if kind == pa.uuid():
        kind = pa.string()
    elif types.is_unsigned_integer(kind):
        wider = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20, 0)}
        kind = wider[kind.bit_width]
    elif types.is_fixed_size_binary(kind):
        kind = pa.binary()
    elif types.is_timestamp(kind):
        kind = pa.timestamp("us", kind.tz and "UTC")
    elif types.is_duration(kind):
        kind = pa.duration("us")
    return pa.field(field.name, _rebuilt(kind, lambda _, part: nearest(part)), field.nullable)


def _places(
    field: pa.Field, stored: pa.Field | None, path: str
) -> Iterator[tuple[str, pa.Field, pa.Field]]:
    """Spark's field and each field inside it, outermost first, beside the table's."""
    if stored is None:
        raise TypeError(f"the table has no column {path!r}")
    yield path, field, stored
    parts = _parts(stored.type)
    for step, part in _parts(field.type).items():
        yield from _places(part, parts.get(step), path + step)


def check_readable(stored: pa.Field, wanted: pa.Field) -> None:
    """Refuses a type that is of another kind than the table's values."""
    for path, theirs, ours in _places(wanted, stored, wanted.name):
        if kind_of(theirs) not in {kind_of(ours), *_READ_AS.get(kind_of(ours), ())}:
            raise TypeError(
                f"column {path!r} is {kind_of(ours)}, and reading it as {kind_of(theirs)} would "
                "change its values; read it in its own type, and then cast it"
            )


def check_storable(given: pa.Field, stored: pa.Field) -> None:
    """Refuses a type of which the table's column can take no value."""
    for path, theirs, ours in _places(given, stored, given.name):
        kinds = {kind_of(theirs), *_STORED_AS.get(kind_of(theirs), ())}
        if kind_of(ours) not in kinds and not types.is_null(theirs.type):
            raise TypeError(
                f"column {path!r} is {kind_of(ours)} in the table, which cannot hold "
                f"{kind_of(theirs)} values; cast it, or give it another name"
            )


def convert(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch's columns, in their order, as those of `schema`, which has passed a check above."""
    pairs = zip(batch.columns, schema, strict=True)
    return pa.record_batch([_field(array, to, to.name) for array, to in pairs], schema=schema)


def _field(array: pa.Array, to: pa.Field, path: str, null_parents: int = 0) -> pa.Array:
    if not to.nullable and array.null_count > null_parents:
        raise ValueError(f"column {path!r} has a NULL, and the schema says NOT NULL")
    if array.type == to.type:
        return array
    if parts := _parts(to.type):
        return _nested(array, to.type, parts, path)
    try:
        return _scalars(array, to.type)
    except pa.ArrowInvalid as error:
        raise ValueError(
            f"column {path!r} is {array.type}, and has a value that {to.type} cannot hold "
            f"exactly: {error}"
        ) from None


def _nested(array: pa.Array, to: pa.DataType, parts: dict[str, pa.Field], path: str) -> pa.Array:
    # `flatten` leaves out whatever lies under a NULL, which is no value and need not convert.
    if types.is_struct(to):
        own = dict(zip(_parts(array.type), array.flatten(), strict=True))
        fields = [_field(own[at], part, path + at, array.null_count) for at, part in parts.items()]
        return pa.StructArray.from_arrays(fields, fields=list(to), mask=array.is_null())
    if types.is_map(to):
        array = pa.Array.from_buffers(
            pa.list_(array.values.type),
            len(array),
            array.buffers()[:2],
            offset=array.offset,
            children=[array.values],
        )
    lengths = array.value_lengths().fill_null(0).cast(pa.int32())
    offsets = pc.cumulative_sum_checked(pa.concat_arrays([pa.array([0], pa.int32()), lengths]))
    # With no items, `flatten` would make an empty array, which pyarrow cannot do for UUIDs.
    items = array.flatten() if offsets[-1].as_py() else array.values[:0]
    columns = items.flatten() if types.is_map(to) else [items]
    pairs = zip(columns, parts.items(), strict=True)
    inner = [_field(column, part, path + at) for column, (at, part) in pairs]
    build = pa.MapArray if types.is_map(to) else pa.ListArray
    return build.from_arrays(offsets, *inner, type=to, mask=array.is_null())


def _scalars(array: pa.Array, to: pa.DataType) -> pa.Array:
    if types.is_struct(to):
        return pa.array([{} if is_valid else None for is_valid in array.is_valid().to_pylist()], to)
    if array.type == pa.uuid():
        return _format_uuids(array.storage) if types.is_string(to) else array.storage.cast(to)
    if types.is_decimal(to):
        # pyarrow refuses an integer type, whatever its values, unless the decimal holds all of it.
        return array.cast(pa.decimal256(76, 38 if types.is_decimal(array.type) else 0)).cast(to)
    result = array.cast(to)
    if types.is_floating(array.type):
        is_same = pc.or_(pc.equal(result.cast(array.type, safe=False), array), pc.is_nan(array))
        _require(is_same, array, "would be rounded")
    return result


def _require(is_good: pa.Array, array: pa.Array, otherwise: str) -> None:
    if (first := pc.index(is_good, False).as_py()) >= 0:
        raise pa.ArrowInvalid(f"{array[first].as_py()!r:.80} {otherwise}")


def _format_uuids(array: pa.Array) -> pa.Array:
    digits = _in_hex(array).cast(pa.binary())
    groups = [pc.binary_slice(digits, start, stop) for start, stop in _UUID_GROUPS]
    return pc.binary_join_element_wise(*groups, b"-").cast(pa.string())


def _in_hex(uuids: pa.Array) -> pa.Array:
    """The 32 digits of each UUID, all made in one call."""
    validity, data = uuids.buffers()
    used = memoryview(data or b"")[: (uuids.offset + len(uuids)) * 16]
    buffers = [validity, pa.py_buffer(binascii.hexlify(used))]
    return pa.Array.from_buffers(pa.binary(32), len(uuids), buffers, offset=uuids.offset)
