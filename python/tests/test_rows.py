"""Reading and writing tables."""

import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tupleview

ROOT = Path(__file__).parents[2]


def ids(rows):
    return [row["id"] for row in rows]


def test_rows_by_number_slice_and_key(users, mmap):
    rows = tupleview.open(users, mmap=mmap)
    assert len(rows) == 1000 and rows[42] == {"id": 42, "email": "u42@example.com"}
    assert (rows[-1]["id"], rows[np.int64(3)]["id"]) == (999, 3)
    assert ids(rows) == list(range(1000))
    for part in slice(5, 9), slice(-3, None), slice(20, 2, -7), slice(2000, 3000):
        assert ids(rows[part]) == list(range(1000))[part]
    assert rows.find("u7@example.com") == [{"id": 7, "email": "u7@example.com"}]
    assert rows.find("nobody") == [] and rows.key == ["email"]
    assert rows.select(["id"]).find("u7@example.com") == [{"id": 7}]
    assert rows.verify() is None


def test_arrow_reaches_every_consumer(users, mmap):
    rows = tupleview.open(users, mmap=mmap)
    taken = rows.take(np.array([5, 1, -1, 5]))
    assert (
        pa.table(taken)["id"].to_pylist() == pl.DataFrame(taken)["id"].to_list() == [5, 1, 999, 5]
    )
    assert pa.table(rows.take([])).schema == pa.schema(rows.schema)
    assert pa.table(rows.take(list(range(1000)) * 20)).num_rows == 20_000
    assert pa.table(rows.select(["id"])).column_names == ["id"]
    batches = pa.RecordBatchReader.from_stream(rows.scan(10, -10, batch_size=400))
    assert [batch.num_rows for batch in batches] == [400, 400, 180]
    assert duckdb.sql("select sum(id) from rows").fetchall() == [(499_500,)]


def test_mistakes_raise_what_python_raises(users, mmap):
    rows = tupleview.open(users, mmap=mmap)
    for kind, call in [
        (IndexError, lambda: rows[1000]),
        (IndexError, lambda: rows[-1001]),
        (IndexError, lambda: rows[10**30]),
        (IndexError, lambda: rows.take([0, 1000])),
        (TypeError, lambda: rows["id"]),
        (TypeError, lambda: rows.take([1.0])),
        (TypeError, lambda: rows.take(np.array([True, False]))),
        (TypeError, lambda: rows.find(7)),
        (TypeError, lambda: rows.find("a", "b")),
        (TypeError, lambda: tupleview.write(users, [1, 2])),
        (KeyError, lambda: rows.select(["name"])),
        (KeyError, lambda: tupleview.write(users, rows, key="name")),
        (FileNotFoundError, lambda: tupleview.open(users.with_name("none.tv"))),
        (FileNotFoundError, lambda: tupleview.write(users.parent / "none" / "a.tv", rows)),
        (tupleview.Error, lambda: tupleview.open(__file__)),
    ]:
        with pytest.raises(kind):
            call()


def test_bad_data_says_where_and_stops_every_scan(users, mmap):
    damaged = bytearray(users.read_bytes())
    damaged[damaged.index(b"u500@")] ^= 1
    users.write_bytes(damaged)
    rows = tupleview.open(users, mmap=mmap)
    assert rows[0]["id"] == 0
    for call in (
        lambda: rows[500],
        lambda: rows.take([1, 500]),
        lambda: rows.find("u500@example.com"),
    ):
        with pytest.raises(tupleview.Error) as caught:
            call()
        assert (caught.value.file, caught.value.row) == (str(users), 500)
    assert pickle.loads(pickle.dumps(caught.value)).row == 500
    with pytest.raises(tupleview.Error) as caught:
        rows.verify()
    assert caught.value.faults[0].file == str(users)
    for consume in pa.table, pl.DataFrame, lambda rows: duckdb.sql("from rows").fetchall(), list:
        with pytest.raises(Exception, match="checksum"):
            consume(rows)


def test_a_file_that_is_cut_under_the_safe_reader_is_an_error(users):
    rows = tupleview.open(users)
    users.write_bytes(b"")
    with pytest.raises(tupleview.Error, match="cut short"):
        rows[500]


def test_a_failed_write_leaves_the_old_file(users):
    def batches():
        yield pa.record_batch({"id": [1]})
        raise RuntimeError("no more")

    stream = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
    with pytest.raises(RuntimeError, match="no more"):
        tupleview.write(users, stream)
    with pytest.raises(tupleview.Error) as caught:
        tupleview.write(users, pl.DataFrame({"id": [1, 300]}), schema="id:u8")
    assert (caught.value.row, caught.value.field) == (1, "id")
    assert len(tupleview.open(users)) == 1000 and list(users.parent.iterdir()) == [users]


def test_nothing_is_lost_or_garbled_on_the_way_in(tmp_path):
    def written(data):
        tupleview.write(tmp_path / "a.tv", data)
        return list(tupleview.open(tmp_path / "a.tv"))

    def stream(second):
        first = pa.record_batch({"a": [1]})
        return pa.RecordBatchReader.from_batches(first.schema, [first, pa.record_batch(second)])

    frame = pd.DataFrame({"id": [1, 2, 3, 4], "a": [5, 6, 7, 8]})
    assert written(frame.set_index("id"))[0] == written(frame)[0] == {"id": 1, "a": 5}
    assert written(pl.DataFrame({"n": [None], "all": [[]]})) == [{"n": None, "all": []}]
    assert written(stream({"a": [None]})) == [{"a": 1}, {"a": None}]
    for kind, data in [
        (ValueError, stream({"a": [2.5]})),
        (TypeError, stream({"b": [2]})),
        (TypeError, pa.array([1])),
        (tupleview.Error, pa.chunked_array([[{"x": 1}, None]])),
    ]:
        with pytest.raises(kind):
            written(data)


def test_a_folder_grows_under_its_own_types_and_key(tmp_path, mmap):
    tupleview.write(tmp_path, pa.table({"id": [1, 2]}), key="id", append=True, schema="id:u8")
    tupleview.write(tmp_path, pa.table({"id": [2, 3]}), append=True)
    before = tupleview.open(tmp_path, mmap=mmap)
    assert ids(before) == [1, 2, 2, 3] and ids(before.find(2)) == [2, 2] and before.find(300) == []
    assert pa.table(before.take([3, 0]))["id"].to_pylist() == [3, 1]
    tupleview.write(tmp_path, pa.table({"id": [2], "note": ["new"]}), append=True)
    after = tupleview.open(tmp_path, mmap=mmap)
    assert str(after.schema) == "id:u8, note:text?"
    assert [row["note"] for row in after.find(2)] == [None, None, "new"]
    assert list(pickle.loads(pickle.dumps(before))) == list(before)


def test_a_folders_columns_follow_its_rows(tmp_path):
    strict = pa.schema([pa.field("id", pa.int32(), False), ("tags", pa.list_(pa.null()))])
    tupleview.write(tmp_path, pa.table({"id": [1], "tags": [[]]}, strict), append=True)
    tupleview.write(tmp_path, pa.table({"id": [1 << 40, None], "tags": [[7], []]}), append=True)
    tupleview.write(tmp_path, pl.DataFrame({"id": [None], "tags": [[]], "x": [None]}), append=True)
    tupleview.write(tmp_path, pa.table({"x": [0.5]}), append=True)
    rows = tupleview.open(tmp_path)
    assert str(rows.schema) == "id:i64?, tags:list<i64?>?, x:f64?"
    assert pa.table(rows).to_pydict() == {
        "id": [1, 1 << 40, None, None, None],
        "tags": [[], [7], [], [], None],
        "x": [None, None, None, None, 0.5],
    }


def test_a_folder_refuses_rows_by_the_column_at_fault(tmp_path):
    first = pa.table({"id": [1], "name": ["a"]})
    tupleview.write(tmp_path, first, key="id", append=True, schema="id:i64, name:text")
    for data, words in [
        ({"name": ["b"]}, '"id".*key'),
        ({"id": [2], "Name": ["b"]}, '"Name".*case'),
        ({"id": [2], "name": [None]}, '"name".*NULL'),
    ]:
        with pytest.raises(tupleview.Error, match=words):
            tupleview.write(tmp_path, pa.table(data), append=True)
    assert len(tupleview.open(tmp_path)) == 1


def test_no_plain_file_goes_into_a_table(tmp_path):
    tupleview.write(tmp_path / "a.tv", pa.table({"id": [1]}))
    for rows in (
        tupleview.open(tmp_path),
        tupleview.open(tmp_path).scan(),
        [tupleview.open(tmp_path)],
    ):
        with pytest.raises(tupleview.Error, match="a part of the table"):
            tupleview.write(tmp_path / "all.tv", rows)
    tupleview.write(tmp_path, pa.table({"id": [2]}), append=True)
    with pytest.raises(tupleview.Error, match="only by a commit"):
        tupleview.write(tmp_path / "all.tv", pa.table({"id": [3]}))
    assert ids(tupleview.open(tmp_path)) == [1, 2]


def test_a_pickle_never_opens_other_rows(users, mmap):
    pickled = pickle.dumps(tupleview.open(users, mmap=mmap).select(["id"]))
    assert pickle.loads(pickled)[-1] == {"id": 999}
    tupleview.write(users, pa.table({"id": range(1, 1001)}))
    with pytest.raises(tupleview.Error, match="has changed"):
        pickle.loads(pickled)


def test_a_mududb_table(mmap, tmp_path):
    data = ROOT / "golden/mududb/small_log/data"
    rows = tupleview.open(data, mmap=mmap)
    assert len(rows) == 8 and rows[0]["msg"] == "tuple héllo"
    assert pa.table(rows).to_pylist() == pa.table(rows.take(range(8))).to_pylist() == list(rows)
    assert pickle.loads(pickle.dumps(rows.select(["msg"])))[0] == {"msg": "tuple héllo"}
    with pytest.raises(KeyError):
        tupleview.open(data, table="none")
    shutil.copytree(ROOT / "golden/mududb/two_workers/data", tmp_path / "data")
    with pytest.raises(tupleview.Error, match="in doubt.*guess=True"):
        tupleview.open(tmp_path / "data")
    guessed = tupleview.open(tmp_path / "data", guess=True)
    assert list(pickle.loads(pickle.dumps(guessed))) == list(guessed) != []


def test_a_mududb_table_of_as_many_other_rows_is_not_unpickled(tmp_path):
    data = shutil.copytree(ROOT / "golden/mududb/deltas/data", tmp_path / "data")
    pickled = pickle.dumps(tupleview.open(data))
    for log in data.glob("*.xl"):
        log.unlink()
    with pytest.raises(tupleview.Error, match="has changed"):
        pickle.loads(pickled)


def test_a_name_that_c_cannot_hold_is_an_error(tmp_path):
    path = tmp_path / "a.tv"
    tupleview.write(path, pa.table({"a": [1]}), schema='a:i8, "b\0":i8?')
    with pytest.raises(tupleview.Error, match="NUL"):
        pa.table(tupleview.open(path))


def test_the_manual_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    # PyTorch is too large to install for a test.
    program = "".join(block for block in blocks if "torch" not in block)
    assert "upsert" in program and "to_numpy" in program
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
