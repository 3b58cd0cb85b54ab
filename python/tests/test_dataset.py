"""Tables that change, their versions, and many keys at once."""

import datetime as dt
import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tupleview


@pytest.fixture
def table(tmp_path):
    tupleview.write(tmp_path, {"id": range(10), "n": range(10)}, key="id", append=True)
    return tupleview.Dataset(tmp_path)


def looked_up(rows, keys):
    return pa.table(rows.lookup(keys))["n"].to_pylist()


def test_each_change_is_a_version(table, tmp_path):
    first = tupleview.open(tmp_path)
    pickled = pickle.dumps(first)
    assert table.upsert([{"id": 3, "n": 30}, {"id": 10, "n": 100, "note": "new"}]) == 2
    assert table.delete(np.array([0, 1, 77])) == 2 and table.upsert([]) == 0
    table.rename_column("note", "remark")
    table.compact()
    assert table[-1] == {"id": 10, "n": 100, "remark": "new"} and len(table) == 9
    table.drop_column("remark")
    assert table.find(3) == [{"id": 3, "n": 30}]
    old = tupleview.open(tmp_path, version=first.version)
    assert list(first) == list(pickle.loads(pickled)) == list(old) and len(old) == 10
    old.refresh()
    assert old.version == table.version > first.version
    assert list(pickle.loads(pickle.dumps(old))) == list(table)
    assert table.vacuum()["versions"] == 0 < table.vacuum(dt.timedelta(0))["versions"]
    with pytest.raises(tupleview.Error, match="vacuum"):
        pickle.loads(pickled)


def test_a_loop_keeps_its_version(table):
    assert [table.delete([row["id"]]) for row in table] == [1] * 10


def test_overwrite_is_one_commit_and_keeps_the_key(table, tmp_path):
    tupleview.write(tmp_path, iter([pa.table({"id": [5]}), pa.table({"id": [6]})]), overwrite=True)
    rows = tupleview.open(tmp_path)
    assert (
        rows.version == table.version + 1
        and rows.key == ["id"]
        and rows[:] == [{"id": 5}, {"id": 6}]
    )
    tupleview.write(tmp_path, [], overwrite=True)
    assert len(tupleview.open(tmp_path)) == 0 and len(table) == 10


@pytest.mark.parametrize("first", [{"id": 1}, pa.table({"id": [1]})])
@pytest.mark.parametrize("rows_before", [0, 1])
def test_an_overwrite_keeps_what_was_appended_while_its_rows_were_read(
    tmp_path, first, rows_before
):
    def rows():
        tupleview.write(tmp_path, [{"id": 2}], append=True)
        yield first

    for _ in range(rows_before):
        tupleview.write(tmp_path, [{"id": 0}], append=True)
    tupleview.write(tmp_path, rows(), overwrite=True)
    assert sorted(row["id"] for row in tupleview.open(tmp_path)) == [1, 2]


def test_a_closed_table_does_nothing(table, tmp_path):
    with table as same:
        scan = same.scan()
    for call in len, lambda it: it[0], lambda it: it.delete([1]), lambda it: it.compact():
        with pytest.raises(ValueError, match="closed"):
            call(table)
    assert len(pa.table(scan)) == len(tupleview.open(tmp_path)) == 10


def test_a_file_is_no_dataset(users):
    assert tupleview.open(users).version is None
    with pytest.raises(NotADirectoryError):
        tupleview.Dataset(users)


@pytest.mark.parametrize("given", [list, iter, np.array, pa.array, pd.Series, pl.Series])
def test_lookup_gives_a_row_for_each_key(table, tmp_path, mmap, given):
    table.upsert([{"id": 20, "n": 200, "note": "of another layout"}])
    rows = tupleview.open(tmp_path, mmap=mmap)
    assert looked_up(rows, given([-1, 20, 4, 99, 4, 98])) == [None, 200, 4, None, 4, None]
    assert rows.locate(given([20, 4, 99, 4])) == [4, 10]


def test_lookup_across_steps_and_with_nothing_found(tmp_path):
    data = {"id": [1, 2], "n": [[1, 2], [3, 4]]}
    tupleview.write(tmp_path / "a.tv", data, key="id", schema="id:u8, n:list<i8,2>")
    rows = tupleview.open(tmp_path / "a.tv")
    assert looked_up(rows, [300, None, 2**200, 2] * 3000) == [None, None, None, [3, 4]] * 3000
    assert looked_up(rows, [7]) == [None] and looked_up(rows, []) == []
    for wrong in "12", ["1"], [(1, 2)]:
        with pytest.raises(TypeError):
            rows.lookup(wrong)


def test_lookup_refuses_a_key_with_several_rows(table, tmp_path):
    tupleview.write(tmp_path, [{"id": 3, "n": 0}], append=True)
    table.refresh()
    with pytest.raises(tupleview.Error, match="several rows.*3"):
        table.lookup([1, 3])
    assert table.locate([3]) == [3, 10]


@pytest.mark.parametrize(
    "keys",
    [
        np.array([1, 2], "datetime64[ns]"),
        np.array(["2024-03-01T08:00", "9999-03-01T09:30"], "datetime64[us]"),
        np.array(["2024-03-01", "2024-03-02"], "datetime64[D]"),
        np.array([1, 2], "timedelta64[ns]"),
        np.array([0.1, 0.2], "f4"),
        np.array([2**63, 2**63 + 1], "u8"),
        np.array(["a", "b"]),
        [uuid.UUID(int=1), uuid.UUID(int=2)],
    ],
)
def test_a_key_is_found_by_what_it_was_written_from(tmp_path, keys):
    tupleview.write(tmp_path / "a.tv", {"id": keys, "n": [1, 2]}, key="id")
    rows = tupleview.open(tmp_path / "a.tv")
    assert [row["n"] for row in rows.find(keys[1])] == [2]
    assert looked_up(rows, keys[::-1]) == [2, 1]
    assert looked_up(rows, rows.select("id").take([1])) == [2]


def test_keys_of_several_fields_and_their_ranges(tmp_path):
    data = {"city": ["a", "b", "b", "c"], "day": [1, 1, 2, 1], "n": range(4)}
    tupleview.write(tmp_path / "a.tv", data, key=["city", "day"])
    rows = tupleview.open(tmp_path / "a.tv")
    assert looked_up(rows, [("b", 2), ("b", 3)]) == [2, None]
    assert looked_up(rows, pl.DataFrame({"day": [2, 3], "city": ["b", "b"]})) == [2, None]
    assert rows.is_in_key_order and rows.key_range("b", "c") == range(1, 3)
    assert rows.key_range(("b", 2)) == range(2, 4)
    assert rows.key_range(high="b", include_high=True) == range(3)


def test_a_scan_can_be_iterated(users):
    batches = list(tupleview.open(users).scan(100, batch_size=400))
    assert [len(batch) for batch in batches] == [400, 400, 100]
    assert [batch.to_numpy("id")[0] for batch in batches] == [100, 500, 900]
