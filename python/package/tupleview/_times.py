"""A cast that refuses to cut a timestamp, which pyarrow would do without an error."""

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
