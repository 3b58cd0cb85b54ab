"""Guards against the two ways in which pyarrow cuts the digits of a time without an error."""

from collections.abc import Iterable, Mapping
from typing import Any


def cast(batch: Any, schema: Any) -> Any:
    """As `batch.cast`, which would take a timestamp for a date or a time of day."""
    for ours, theirs in zip(batch.schema, schema, strict=True):
        if _cuts(ours.type, theirs.type):
            raise TypeError(f"column {ours.name!r} is {ours.type}, which {theirs.type} would cut")
    return batch.cast(schema)


def _cuts(source: Any, target: Any) -> bool:
    from pyarrow import types

    if types.is_dictionary(source):
        return _cuts(source.value_type, target)
    if types.is_timestamp(source):
        return bool(types.is_date(target) or types.is_time(target))
    sources, targets = _parts(source), _parts(target)
    if types.is_struct(source):
        pairs = [(a, b) for a in sources for b in targets if a.name == b.name]
    else:
        pairs = list(zip(sources, targets, strict=False))
    return any(_cuts(a.type, b.type) for a, b in pairs)


def _parts(kind: Any) -> list[Any]:
    return [kind.field(index) for index in range(kind.num_fields)]


def refuse_nanosecond_objects(frame: Any) -> None:
    """pyarrow reads the times in a pandas column of objects as microseconds."""
    import pyarrow as pa

    for name, column in frame.items():
        if column.dtype != object:
            continue
        kind = pa.infer_type(column.to_numpy(), from_pandas=True)
        if _has_times(kind) and any(map(_has_nanoseconds, column)):
            raise ValueError(
                f"column {name!r} holds times as objects, whose nanoseconds would be cut; "
                "give it a type that has them, such as datetime64[ns] or a pandas.ArrowDtype"
            )


def _has_times(kind: Any) -> bool:
    is_micros = getattr(kind, "unit", None) == "us"
    return is_micros or any(_has_times(part.type) for part in _parts(kind))


def _has_nanoseconds(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(map(_has_nanoseconds, value.values()))
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return any(map(_has_nanoseconds, value))
    # A missing time has NaN for its parts.
    return any(getattr(value, part, 0) > 0 for part in ("nanosecond", "nanoseconds"))
