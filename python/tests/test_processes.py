"""Threads, forks and Ctrl-C."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import pyarrow as pa
import pytest

import tupleview


def total(rows):
    return sum(row["id"] for row in rows[:])


def test_spawned_workers_get_the_rows(users, mmap):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(total, [tupleview.open(users, mmap=mmap)]) == 499_500


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_while_another_thread_reads(users):
    rows, done = tupleview.open(users, cache_bytes=16_384), threading.Event()

    def read():
        while not done.is_set():
            rows.take([at * 97 % 1000 for at in range(300)])

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for _ in range(20):
            if (child := os.fork()) == 0:
                signal.alarm(30)
                os._exit(total(rows) != 499_500)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        reader.join()


@pytest.fixture
def press_ctrl_c_after():
    # A shell starts a background job with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda seconds: threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT]).start()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_write_that_would_never_end(tmp_path, press_ctrl_c_after):
    batch = pa.record_batch({"id": [1]})
    endless = pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch))
    # No Python code runs for a batch, so only the writer can notice the signal.
    bare = type("Bare", (), {"__arrow_c_stream__": lambda *_: endless.__arrow_c_stream__()})()
    press_ctrl_c_after(0.2)
    with pytest.raises(KeyboardInterrupt):
        tupleview.write(tmp_path / "a.tv", bare)
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_stops_a_scan(tmp_path, press_ctrl_c_after):
    tupleview.write(tmp_path / "a.tv", pa.table({"id": range(500_000)}))
    stream = pa.RecordBatchReader.from_stream(tupleview.open(tmp_path / "a.tv").scan(batch_size=1))
    press_ctrl_c_after(0.05)
    with pytest.raises(KeyboardInterrupt), contextlib.suppress(Exception):
        stream.read_all()
    with pytest.raises(pa.ArrowInvalid, match="interrupted"):
        stream.read_next_batch()


def test_reading_needs_no_other_package(users):
    program = f"""
import sys, tupleview
rows = tupleview.open({str(users)!r})
tupleview.write({str(users)!r}, rows.take([3]))
assert tupleview.open({str(users)!r})[0]["id"] == 3
assert not {{"pyarrow", "numpy", "pandas"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=users.parent)


def add_a_column(folder, number, barrier):
    barrier.wait()
    tupleview.write(folder, pa.table({"id": [number], f"c{number}": [number]}), append=True)


def test_forked_writers_that_race_hide_no_column(tmp_path):
    fork = multiprocessing.get_context("fork")
    for turn in range(5):
        folder, barrier = tmp_path / str(turn), fork.Barrier(6)
        jobs = [fork.Process(target=add_a_column, args=(folder, n, barrier)) for n in range(6)]
        for job in jobs:
            job.start()
        for job in jobs:
            job.join()
        assert [job.exitcode for job in jobs] == [0] * 6
        assert sorted(row[f"c{row['id']}"] for row in tupleview.open(folder)) == list(range(6))


def test_a_fork_in_the_middle_of_an_append_blocks_no_other(tmp_path):
    schema, pools = pa.schema([("id", pa.int64())]), []

    def batches():
        pools.append(multiprocessing.get_context("fork").Pool(1))
        yield pa.record_batch({"id": [1]})

    tupleview.write(tmp_path, pa.RecordBatchReader.from_batches(schema, batches()), append=True)
    with pools[0]:
        tupleview.write(tmp_path, pa.table({"id": [2]}), append=True)
    assert len(tupleview.open(tmp_path)) == 2
