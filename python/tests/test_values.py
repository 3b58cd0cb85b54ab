"""Python's values, and single rows."""

import array
import json
import pickle
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pytest

import tupleview
from tupleview import Schema

GOLDEN = Path(__file__).parents[2] / "golden"

VALUES = {
    "bool": True,
    "i8": -128,
    "u64": 2**64 - 1,
    "i128": -(2**127),
    "u128": 2**128 - 1,
    "f32": 0.5,
    "f64": -0.1,
    "decimal(38,10)": Decimal("-1234567890123456789012345678.0000000001"),
    "decimal(12,10)": Decimal("0E-10"),
    "date": date(1, 1, 1),
    "time": time(23, 59, 59, 999_999),
    "timestamp": datetime(1969, 12, 31, 23, 59, 59, 1),
    "timestamptz": datetime(2024, 2, 29, 1, tzinfo=timezone(timedelta(hours=5))),
    "timestamp_ns": pd.Timestamp(-1),
    "timestamptz_ns": pd.Timestamp(1_000_000_001, tz="UTC"),
    "duration": timedelta(days=-3, microseconds=1),
    "duration_ns": pd.Timedelta(-1_500),
    "uuid": UUID(int=0xA1 << 100),
    "list<f32,2>": [0.5, -1.0],
    "text": "naïve\0",
    "binary(2)": b"\xff\0",
    "list<i32?>": [1, None],
    "map<text,list<f64>>": {"b": [1.0], "a": []},
    "map<i8,bool>": [(1, True), (1, False)],
    "map<list<i8>,bool>": [([1], True)],
    "struct<a:date?,b:struct<c:binary>>": {"a": None, "b": {"c": b""}},
}


@pytest.mark.parametrize("kind", VALUES)
def test_a_value_comes_back(kind):
    schema = Schema(f"value:{kind}, absent:{kind}?")
    row = schema.decode(schema.encode({"value": VALUES[kind]}))
    assert row == {"value": VALUES[kind], "absent": None}
    assert type(row["value"]) is type(VALUES[kind])


def test_values_agree_with_pyarrow(tmp_path):
    plain = {
        kind: [value] for kind, value in VALUES.items() if "128" not in kind and "map" not in kind
    }
    types = Schema(", ".join(f'"{kind}":{kind}' for kind in plain))
    table = pa.table(plain, schema=pa.schema(types))
    tupleview.write(tmp_path / "a.tv", table)
    rows = tupleview.open(tmp_path / "a.tv")
    assert rows.schema == types and list(rows) == table.to_pylist() and pa.table(rows) == table


@pytest.mark.parametrize(
    ("name", "form"), [("spark/rows.json", "spark"), ("fory/rust.json", "fory")]
)
def test_rows_of_other_systems_are_reproduced(name, form):
    count = 0
    for case in json.loads((GOLDEN / name).read_text()):
        fields = (f'"{f["name"]}":{f["type"]}{"?" * f["nullable"]}' for f in case["fields"])
        schema = Schema(", ".join(fields))
        for theirs in (
            bytes.fromhex(row["hex"]) for row in case["rows"] if row.get("canonical", True)
        ):
            try:
                row = schema.decode(theirs, form)
            except tupleview.Error as error:
                assert "Python cannot hold" in str(error)
                continue
            assert schema.encode(row, form) == theirs
            count += 1
    assert count > 40


def test_any_buffer_decodes():
    schema = pickle.loads(pickle.dumps(Schema("a:i32, b:i32")))
    raw = schema.encode((1, 2))
    for buffer in (
        raw,
        bytearray(raw),
        memoryview(b"x" + raw)[1:],
        array.array("i", [1, 2]),
        pa.py_buffer(raw),
    ):
        assert schema.decode(buffer) == {"a": 1, "b": 2}
    assert schema.encode([1, 2], "mududb") == bytes([0, 0, 0, 1, 0, 0, 0, 2])


@pytest.mark.parametrize(
    ("kind", "value", "raised"),
    [
        ("i8", 128, tupleview.Error),
        ("i8", 10**50, tupleview.Error),
        ("i8", None, tupleview.Error),
        ("i8", 1.0, TypeError),
        ("i8", True, TypeError),
        ("f64", 2**53 + 1, tupleview.Error),
        ("f32", 1e300, tupleview.Error),
        ("text", b"a", TypeError),
        ("text", "\ud800", tupleview.Error),
        ("binary", "a", TypeError),
        ("decimal(5,2)", 0.5, TypeError),
        ("decimal(5,2)", Decimal("0.001"), tupleview.Error),
        ("decimal(5,2)", Decimal("1e999999999"), tupleview.Error),
        ("decimal(5,2)", Decimal("NaN"), tupleview.Error),
        ("date", datetime(2024, 1, 1, 12), TypeError),
        ("timestamp", datetime(2024, 1, 1, tzinfo=timezone.utc), TypeError),
        ("timestamptz", datetime(2024, 1, 1), TypeError),
        ("timestamp", pd.Timestamp(1), tupleview.Error),
        ("list<text>", "abc", TypeError),
        ("struct<a:i8>", {"b": 1}, KeyError),
    ],
)
def test_a_value_that_does_not_suit_names_its_field(kind, value, raised):
    with pytest.raises(raised, match="value"):
        Schema(f"value:{kind}").encode([value])


def test_bad_bytes_and_far_dates_say_where(tmp_path):
    with pytest.raises(tupleview.Error) as caught:
        Schema("a:i8, b:bool").decode(b"\0\2")
    assert (caught.value.field, caught.value.offset, caught.value.row) == ("b", 1, None)
    tupleview.write(tmp_path / "a.tv", pa.table({"day": pa.array([0, 10**7], pa.date32())}))
    with pytest.raises(tupleview.Error, match="read it as Arrow") as caught:
        list(tupleview.open(tmp_path / "a.tv"))
    assert (caught.value.field, caught.value.row) == ("day", 1)


def test_nanoseconds_in_a_column_of_objects_are_not_cut(tmp_path):
    odd, whole = pd.Timestamp(1001), pd.Timestamp(1000)
    for cell in (odd, [odd], {"at": odd}, pd.Timedelta(1001)):
        frame = pd.DataFrame({"when": pd.Series([None, cell], dtype=object)})
        with pytest.raises(ValueError, match="'when' holds times as objects"):
            tupleview.write(tmp_path / "a.tv", frame)
    frame = pd.DataFrame({"when": pd.Series([whole, pd.NaT], dtype=object)})
    assert tupleview.write(tmp_path / "a.tv", frame) == 2


def test_a_batch_of_timestamps_is_not_cut_to_its_streams_dates(tmp_path):
    batch = pa.record_batch({"days": [[datetime(2024, 1, 2, 3)]]})
    stream = pa.RecordBatchReader.from_batches(pa.schema({"days": pa.list_(pa.date32())}), [batch])
    with pytest.raises(TypeError, match="would cut"):
        tupleview.write(tmp_path / "a.tv", stream)


def test_find_matches_floats_as_sql_does(tmp_path):
    nan = float("nan")
    tupleview.write(tmp_path / "a.tv", pa.table({"x": [-0.0, -nan, 0.0, nan]}), key="x")
    rows = tupleview.open(tmp_path / "a.tv")
    assert (len(rows.find(0.0)), len(rows.find(nan))) == (2, 2)
