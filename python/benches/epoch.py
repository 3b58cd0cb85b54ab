"""Times a shuffled training epoch beside other stores: images with a vector each, to NumPy."""

import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lmdb
import msgpack
import numpy as np
import pyarrow as pa

import tupleview

ROUNDS, ROWS, WIDTH, BATCH = 10, 12_000, 512, 256

# From the numbers of a batch to its encoded images and a 2-D array of its vectors.
Fetch = Callable[[list[int]], tuple[list[bytes], Any]]


def stacked(rows: list[Any]) -> tuple[list[bytes], Any]:
    vectors = np.frombuffer(bytearray().join(row[1] for row in rows), "f4")
    return [row[0] for row in rows], vectors.reshape(-1, WIDTH)


def ours(path: Path, **options: Any) -> Fetch:
    rows = tupleview.open(path, **options)

    def fetch(numbers: list[int]) -> tuple[list[bytes], Any]:
        batch = rows.take(numbers)
        return pa.table(batch)["image"].to_pylist(), batch.to_numpy("vector")

    return fetch


def in_lmdb(path: Path, rows: list[tuple[bytes, bytes]]) -> Fetch:
    store = lmdb.open(str(path), map_size=1 << 32, subdir=False, lock=False)
    with store.begin(write=True) as writing:
        for number, row in enumerate(rows):
            writing.put(number.to_bytes(8, "big"), msgpack.packb(row), append=True)
    get = store.begin(buffers=True).get
    return lambda numbers: stacked([msgpack.unpackb(get(n.to_bytes(8, "big"))) for n in numbers])


def in_sqlite(path: Path, rows: list[tuple[bytes, bytes]]) -> Fetch:
    store = sqlite3.connect(path)
    store.execute("create table samples (image, vector)")
    store.executemany("insert into samples values (?, ?)", rows)
    store.executescript("pragma mmap_size = 1000000000; begin")
    run, select = store.cursor().execute, "select * from samples where rowid = ? + 1"
    return lambda numbers: stacked([run(select, (n,)).fetchone() for n in numbers])


def in_arrow(path: Path, table: pa.Table) -> Fetch:
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)
    whole = pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)

    def fetch(numbers: list[int]) -> tuple[list[bytes], Any]:
        batch = whole.take(pa.array(numbers, pa.int64()))
        return batch["image"].to_pylist(), batch["vector"].values.to_numpy().reshape(-1, WIDTH)

    return fetch


def main(folder: Path) -> None:
    dice = np.random.default_rng(1)
    # Encoded images do not compress, so random bytes stand in for them.
    images = [dice.bytes(int(size)) for size in dice.integers(4000, 8000, ROWS)]
    vectors = dice.random((ROWS, WIDTH), np.float32)
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), WIDTH)
    table = pa.table({"image": images, "vector": lists})
    rows = [(image, vector.tobytes()) for image, vector in zip(images, vectors, strict=True)]
    tupleview.write(folder / "tv", table)
    peers = {
        "LMDB with msgpack": in_lmdb(folder / "lmdb", rows),
        "SQLite": in_sqlite(folder / "sqlite", rows),
        "Arrow IPC, mapped": in_arrow(folder / "arrow", table),
    }
    contenders = {
        "tupleview, mapped": ours(folder / "tv", mmap=True),
        "tupleview, default": ours(folder / "tv"),
        "tupleview, small cache": ours(folder / "tv", cache_bytes=16 << 20),
        **peers,
    }

    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(ROUNDS):
        for name, fetch in contenders.items():
            order, spent = dice.permutation(ROWS).tolist(), 0.0
            for numbers in (order[at : at + BATCH] for at in range(0, ROWS, BATCH)):
                start = time.perf_counter()
                got = fetch(numbers)
                spent += time.perf_counter() - start
                if got[0] != [images[n] for n in numbers] or (got[1] != vectors[numbers]).any():
                    raise SystemExit(f"{name} gave wrong rows")
            best[name] = min(best[name], spent)
    fastest = min(best[name] for name in peers)
    print("| | An epoch |\n|---|--:|")
    for name, spent in best.items():
        print(f"| {name} | {spent * 1000:.0f} ms ({fastest / spent:.2f}) |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
