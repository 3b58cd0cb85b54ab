"""Whatever `write` is given arrives unchanged, or is refused by the name of its column."""

import datetime as dt
import tracemalloc
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tupleview


@pytest.fixture
def written(tmp_path):
    def write(data, **options):
        tupleview.write(tmp_path / "a.tv", data, **options)
        assert [path.name for path in tmp_path.iterdir()] == ["a.tv"]
        return tupleview.open(tmp_path / "a.tv")

    return write


@pytest.mark.parametrize(
    "kind, values",
    [
        ("i64", [None, -1, np.int8(3)]),
        ("u64", [0, 2**63]),
        ("i128", [-1, 2**63]),
        ("f64", [1, 2.5, np.float32(0.1)]),
        ("f32", [np.float32(0.1), np.float16(2)]),
        ("bool", [True, np.False_]),
        ("text", [None, None]),
        ("decimal(23,3)", [7, Decimal("0.125"), Decimal("1E+3")]),
        ("uuid", [uuid.UUID(int=5)]),
        ("timestamp_ns", [dt.datetime(2024, 1, 1), pd.Timestamp(1)]),
        ("timestamptz", [dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)]),
        ("date", [np.datetime64("2024-02-29"), dt.date(1, 1, 1)]),
        ("duration_ns", [np.timedelta64(1_500, "ns"), dt.timedelta(1)]),
        ("list<f64?>", [[], [1, None], [0.5]]),
        ("map<i64,text?>", [{}, {1: "a"}]),
        ('struct<"a b":list<binary?>?>', [{"a b": None}, {"a b": [b"x"]}]),
    ],
)
@pytest.mark.parametrize("given", [list, iter])
def test_dicts_take_the_type_that_holds_them_all(written, kind, values, given):
    rows = written(given([{"x": value} for value in values]))
    assert rows.schema == tupleview.Schema(f"x:{kind}?")
    assert [row["x"] for row in rows] == values


@pytest.mark.parametrize(
    "values",
    [
        [1, "1"],
        [1, True],
        [0.5, 2**53 + 1],
        [0.5, np.int64(2**53 + 1)],
        [0.5, Decimal("0.1")],
        [2**128],
        [object()],
        [{1, 2}],
        [Decimal("NaN")],
        [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)],
        [dt.date(2024, 1, 1), dt.datetime(2024, 1, 1, 5)],
    ],
)
def test_dicts_that_no_type_holds_are_refused(written, values):
    with pytest.raises((TypeError, tupleview.Error), match=f"row {len(values) - 1}.*odd"):
        written({"odd": value} for value in values)


def test_a_generator_may_reuse_its_dict_and_bring_a_column_late(written):
    def rows():
        row = {}
        for row["id"] in range(3):
            yield row
        yield {"late": 0.5}

    assert pa.table(written(rows())).to_pydict() == {
        "id": [0, 1, 2, None],
        "late": [None, None, None, 0.5],
    }


def test_a_generator_of_dicts_is_not_kept_in_memory(written):
    tracemalloc.start()
    rows = written({"image": bytes([n]) * 100_000} for n in range(200))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(rows) == 200 and peak < 2_000_000


def test_a_dict_is_columns(written):
    rows = written({"id": range(2), "vector": np.eye(2, dtype="f4")})
    assert str(rows.schema) == "id:i64?, vector:list<f32?>?"
    assert rows[1] == {"id": 1, "vector": [0.0, 1.0]}
    with pytest.raises(TypeError, match="'name'.*one row"):
        written({"name": "ab"})


def test_later_batches_may_bring_other_types(written):
    batches = [
        pa.record_batch({"n": pa.array([1], pa.int32()), "x": [None]}),
        pl.DataFrame({"n": [2**40], "x": [0.5]}),
        pd.DataFrame({"n": [3], "more": ["a"]}),
    ]
    rows = written(iter(batches), key="n")
    assert [list(row.values()) for row in rows] == [
        [1, None, None],
        [2**40, 0.5, None],
        [3, None, "a"],
    ]
    assert list(written(rows.scan(batch_size=1).__iter__(), schema=rows.schema)) == list(rows)


def test_a_generator_that_fails_writes_nothing(tmp_path):
    def failing(first):
        yield first
        raise RuntimeError("no more")

    for first in {"id": 1}, pa.table({"id": [1]}):
        for schema in None, "id:i64":
            with pytest.raises(RuntimeError, match="no more"):
                tupleview.write(tmp_path / "a.tv", failing(first), schema=schema)
    assert list(tmp_path.iterdir()) == []


def test_no_rows_need_a_schema(written):
    with pytest.raises(ValueError, match="schema="):
        written([])
    assert len(written([], schema="id:i64")) == 0


MONTHS = pd.period_range("2023-11", periods=2, freq="M")


def objects(*values):
    return pd.DataFrame({"odd": pd.Series(values, dtype=object)})


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"odd": pl.Series(["a", "b"], dtype=pl.Object)}),
        pl.DataFrame({"odd": pl.Series([[1]], dtype=pl.List(pl.Int128))}),
        pd.DataFrame({"odd": MONTHS}),
        objects(dt.date(2020, 1, 1), dt.datetime(2020, 1, 1, 5)),
        objects(dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, tzinfo=dt.timezone.utc)),
        objects(dt.time(1, tzinfo=dt.timezone.utc)),
        objects(1.5, True),
        objects("a", b"b"),
        objects(2**70),
        duckdb.sql("select [1::uhugeint] odd"),
        duckdb.sql("select {'t': '01:00:00+02'::timetz} odd"),
        duckdb.sql("select '101'::bit odd"),
        {"n": [1], "odd": [1, 2]},
        pd.DataFrame({"odd": pd.cut([1, 5], 2)}),
        pd.DataFrame({"n": [1, 2]}, MONTHS.rename("odd")),
        pd.DataFrame({"odd": [1, 2]}, pd.Index([7, 8], name="odd")),
        pa.table({"odd": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 2, 3)))}),
    ],
)
def test_a_column_whose_meaning_would_be_lost_is_refused(written, table):
    with pytest.raises((TypeError, ValueError), match="odd"):
        written(table)


def test_a_pandas_index_is_stored_unless_it_only_counts(written):
    frame = pd.DataFrame({"sku": ["k", "m", "z"], "n": [1, 2, 3]})
    assert written(frame[1:])[0] == {"sku": "m", "n": 2}
    assert written(frame.set_axis([907, 13, 55]))[0] == {"index": 907, "sku": "k", "n": 1}
    assert written(frame.set_index("sku", drop=False))[0] == {"sku": "k", "n": 1}
    both = frame.set_index("n").set_index("sku", append=True, drop=False)
    assert written(both)[0] == {"n": 1, "sku": "k"}


def test_only_a_missing_value_becomes_null(written):
    assert (
        repr(list(written(objects(np.array([np.nan]), np.nan))))
        == "[{'odd': [nan]}, {'odd': None}]"
    )
    columns = {"n": np.ma.array([1, 2], mask=[0, 1]), "text": pd.Series(["a", None])}
    assert list(written(columns)) == [{"n": 1, "text": "a"}, {"n": None, "text": None}]


def test_an_inferred_decimal_grows(tmp_path):
    values = [Decimal("1.5"), Decimal("1.25"), Decimal(10**19)]
    for value in values:
        tupleview.write(tmp_path, [{"x": value}], append=True)
    assert [row["x"] for row in tupleview.open(tmp_path)] == values


def test_polars_integers_of_128_bits(written):
    values = [2**127 - 1, -3, None]
    rows = written(pl.DataFrame({"big": pl.Series(values, dtype=pl.Int128), "*": [None] * 3}))
    assert str(rows.schema) == 'big:i128?, "*":text?' and [row["big"] for row in rows] == values


def test_vectors_keep_their_length_and_reach_numpy(written):
    vectors = np.arange(12, dtype="f4").reshape(4, 3)
    rows = written(pl.DataFrame({"v": vectors, "odd": [True, False, True, None]}))
    assert pa.table(rows)["v"].type.list_size == 3
    taken = rows.take([2, 1])
    assert (
        np.array_equal(taken.to_numpy("v"), vectors[[2, 1]]) and taken.to_numpy("v").flags.writeable
    )
    assert taken.to_numpy("odd").tolist() == [True, False]
    assert np.array_equal(rows.scan(1).to_numpy("v"), vectors[1:])
    assert rows.take([]).to_numpy("v").shape == (0, 3)
    with pytest.raises(tupleview.Error, match="odd.*NULL"):
        rows.scan().to_numpy("odd")
    with pytest.raises(tupleview.Error, match="several lengths"):
        written({"v": [[1, 2], [3], [4, 5, 6]]}).scan().to_numpy("v")
    with pytest.raises(tupleview.Error, match='row 1.*"v"'):
        written({"v": [[1, 2], [3]]}, schema="v:list<f32,2>")
