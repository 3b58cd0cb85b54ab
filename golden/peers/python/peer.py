"""Exchanges rows with tupleview through pyfory. ../README.md describes the messages."""

import json
import sys
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Optional

import pyfory
from pyfory import format as rows

Json = dict[str, Any]


@dataclass
class UserProfile:
    id: int
    username: str
    email: Optional[str]  # noqa: UP045 - pyfory cannot infer `str | None`
    scores: list[pyfory.Int32]


@dataclass
class Line:
    sku: str
    count: pyfory.Int16
    price: float


@dataclass
class Order:
    buyer: UserProfile
    lines: list[Line]
    tags: dict[str, int]
    active: bool
    priority: pyfory.Int8
    discount: pyfory.Float32
    due: date
    created_at: datetime


CLASSES: dict[str, type] = {"user_profile": UserProfile, "order": Order}
LEAF_TYPES = {
    "bool": rows.boolean,
    "i8": rows.int8,
    "i16": rows.int16,
    "i32": rows.int32,
    "i64": rows.int64,
    "f32": rows.float32,
    "f64": rows.float64,
    "text": rows.utf8,
    "binary": rows.binary,
    "date": rows.date32,
    "timestamp": rows.timestamp,
}


def require_equal(what: str, theirs: object, ours: object) -> None:
    # repr tells 0.0 from -0.0 and True from 1, and shows the order of a dict.
    if repr(theirs) != repr(ours):
        raise ValueError(f"{what}: tupleview has {theirs!r}, Python has {ours!r}")


def make_field(field: Json) -> Any:
    children = [make_field(child) for child in field["children"]]
    match field["type"]:
        case "list":
            data_type = rows.list_(children[0].type)
        case "map":
            data_type = rows.map_(children[0].type, children[1].type)
        case "struct":
            data_type = rows.struct(children)
        case leaf:
            data_type = LEAF_TYPES[leaf]()
    return rows.field(field["name"], data_type, field["nullable"])


def parse(field: Json, value: Any) -> Any:
    """A JSON value as the Python value that pyfory takes, with a dict for a struct."""
    children = field["children"]
    match field["type"]:
        case _ if value is None:
            return None
        case "list":
            return [parse(children[0], item) for item in value]
        case "map":
            return {parse(children[0], k): parse(children[1], v) for k, v in value}
        case "struct":
            return {child["name"]: parse(child, value[child["name"]]) for child in children}
        case "f32" | "f64":
            return float(value)
        case "binary":
            return bytes.fromhex(value)
        case "date":
            return date.fromisoformat(value)
        case "timestamp":
            return datetime.fromisoformat(value)
        case _:
            return value


def plain(field: Json, value: Any) -> Any:
    """What pyfory decoded, in the form that `parse` gives."""
    children = field["children"]
    match field["type"]:
        case _ if value is None:
            return None
        case "list":
            return [plain(children[0], item) for item in value]
        case "map":
            return {plain(children[0], k): plain(children[1], v) for k, v in value.items()}
        case "struct":
            return {c["name"]: plain(c, getattr(value, c["name"])) for c in children}
        case "timestamp":
            # pyfory returns naive local time.
            return value.astimezone(UTC)
        case _:
            return value


def framing_encoder(schema: Any) -> Any:
    """None where pyfory cannot hash the schema: a list or map directly inside a list or map."""
    try:
        return rows.encoder(schema=schema)
    except AttributeError:
        return None


def exchange(case: Json) -> Json:
    cls = CLASSES[case["name"]] if case["kind"] == "struct" else None
    explicit = rows.schema([make_field(field) for field in case["fields"]])
    schema = rows.infer_schema(cls) if cls else explicit
    received = rows.Schema.from_bytes(bytes.fromhex(case["schema_hex"]))
    if not cls and not received.equals(schema):
        raise ValueError(f"schema: tupleview has {received}, Python has {schema}")

    bare = rows.create_row_encoder(schema)
    framing = rows.encoder(cls) if cls else framing_encoder(schema)
    answer: Json = {"schema_hex": schema.to_bytes().hex(), "rows": []}
    if framing:
        answer["schema_hash"] = str(framing.schema_hash)

    root = {"type": "struct", "children": case["fields"]}
    for row in case["rows"]:
        fields = zip(case["fields"], row["values"], strict=True)
        values = {field["name"]: parse(field, value) for field, value in fields}
        decoded = bare.from_row(rows.RowData(received, bytes.fromhex(row["hex"])))
        require_equal("row", plain(root, decoded), values)
        record = cls(**values) if cls else values
        written = {"hex": bare.to_row(record).to_bytes().hex()}
        if framing:
            decoded = framing.decode(bytes.fromhex(row["framed_hex"]))
            require_equal("frame", plain(root, decoded), values)
            written["framed_hex"] = framing.encode(record).hex()
        answer["rows"].append(written)
    return answer


def main() -> None:
    answers = []
    for case in json.load(sys.stdin.buffer):
        try:
            answers.append(exchange(case))
        except Exception as error:
            error.add_note(f"in case {case['name']}")
            raise
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
