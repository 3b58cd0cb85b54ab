"""The data source, on a cluster of two executor processes.

Each query takes seconds, so what needs no cluster calls the source as Spark's workers would.
"""

import datetime
import math
import os
import pickle
import sys
import uuid
from decimal import Decimal

import pyarrow as pa
import pytest

import tupleview

pytestmark = pytest.mark.spark

PUSHDOWN = "spark.sql.python.filterPushdown.enabled"
NOON = datetime.datetime(2024, 3, 31, 12)
IDS = [uuid.UUID(int=n * 0xABCDEF << 100) for n in range(3)]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    import pyspark

    home = tmp_path_factory.mktemp("spark")
    os.environ.update(
        SPARK_HOME=os.path.dirname(pyspark.__file__),
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="localhost",
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(home),
    }
    session = pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate()
    tupleview.spark.register(session)
    yield session
    session.stop()


def orders(spark, start, stop):
    return spark.range(start, stop, numPartitions=3).selectExpr(
        "id",
        "concat('shop', id % 7) as shop",
        "cast(id / 8 as decimal(24, 3)) as total",
        "timestamp_seconds(id * 1000) as at",
        "if(id % 5 = 0, null, array(id, null)) as parts",
        "named_struct('day', date_from_unix_date(int(id % 999)), 'tags', map('n', id)) as more",
    )


def summary(frame):
    sums = "sum(total)", "max(at)", "sum(parts[0])", "max(more.day)", "sum(more.tags.n)", "count(*)"
    from pyspark.sql.functions import expr

    return sorted(frame.groupBy("shop").agg(*map(expr, sums)).collect())


def test_a_table_that_spark_wrote_sums_as_its_parquet_does(spark, tmp_path):
    folder, parquet = str(tmp_path / "orders"), str(tmp_path / "parquet")
    orders(spark, 0, 60_000).write.format("tupleview").option("key", "id").mode("append").save(
        folder
    )
    orders(spark, 60_000, 90_000).write.format("tupleview").mode("append").save(folder)
    orders(spark, 0, 90_000).write.parquet(parquet)

    ours = spark.read.format("tupleview").option("rowsPerPartition", 25_000).load(folder)
    assert summary(ours) == summary(spark.read.parquet(parquet))
    workers = ours.rdd.mapPartitions(lambda _: [os.getppid()]).collect()
    assert len(workers) == 4 and len(set(workers)) >= 2
    rows = tupleview.open(folder)
    assert [row["shop"] for row in rows.find(70_001)] == ["shop1"]
    assert pa.table(rows)["id"].to_pylist() == list(range(90_000))

    ours.filter("id < 0").select("shop").write.format("tupleview").mode("overwrite").save(folder)
    empty = spark.read.format("tupleview").load(folder)
    assert (empty.columns, empty.count()) == (["shop"], 0)
    assert not [name for name in os.listdir(folder) if name.startswith(("_staging", "."))]


def test_a_repeated_task_adds_its_rows_once_and_a_failed_job_none(spark, tmp_path):
    def failing(attempts):
        def batches(source):
            from pyspark import TaskContext

            yield from source
            if (
                TaskContext.get().partitionId() == 1
                and TaskContext.get().attemptNumber() < attempts
            ):
                raise RuntimeError("lost")

        return (
            spark.range(30_000, numPartitions=2)
            .mapInArrow(batches, "id long")
            .write.format("tupleview")
        )

    failing(1).mode("append").save(str(tmp_path))
    with pytest.raises(Exception, match="lost"):
        failing(99).mode("overwrite").save(str(tmp_path))
    assert pa.table(tupleview.open(tmp_path))["id"].to_pylist() == list(range(30_000))


def test_types_that_spark_lacks_are_widened_and_columns_can_be_left_out(spark, tmp_path):
    path, table = str(tmp_path / "a.tv"), pa.table({"n": [[255]], "id": [b"ab"], "more": [1]})
    tupleview.write(path, table, schema="n:list<u64>, id:binary(2), more:i8")
    frame = spark.read.format("tupleview").option("columns", "id, n").load(path)
    assert frame.collect() == [(b"ab", [255])]


def test_null_structs_and_types_that_spark_lacks_can_be_appended_again(spark, tmp_path):
    types = "id:uuid, more:list<uuid?>?, v:list<f32,2>?, took:duration_ns, n:u64"
    rows = {
        "id": pa.array([it.bytes for it in IDS[:2]], pa.binary(16)),
        "more": pa.array([[None, IDS[2].bytes], None], pa.list_(pa.binary(16))),
        "v": [[0.5, 2], None],
        "took": pa.array([1000, -2000], pa.duration("ns")),
        "n": pa.array([2**64 - 1, 0], pa.uint64()),
    }
    tupleview.write(tmp_path, pa.table(rows), schema=types, key="id", append=True)
    before = tupleview.open(tmp_path)
    frame = spark.read.format("tupleview").load(str(tmp_path))
    inner = "if(v is null, null, named_struct('n', 1))"
    deep = f"named_struct('s', {inner}, 'a', array({inner}), 'm', map(1, {inner})) as deep"
    frame.selectExpr("*", deep).write.format("tupleview").mode("append").save(str(tmp_path))

    after = tupleview.open(tmp_path)
    assert after.select(before.schema.names).schema == before.schema
    assert after.select(before.schema.names)[2:] == before[:]
    assert [row["deep"] for row in after[2:]] == [
        {"s": it, "a": [it], "m": {1: it}} for it in ({"n": 1}, None)
    ]
    # The frame stays at the version that it loaded.
    assert frame.collect() == [
        (str(IDS[0]), [None, str(IDS[2])], [0.5, 2], datetime.timedelta(0, 0, 1), 2**64 - 1),
        (str(IDS[1]), None, None, datetime.timedelta(0, 0, -2), 0),
    ]


def test_a_catalog_table_reads_the_newest_version_and_its_copy_has_no_path(spark, tmp_path):
    folder = tmp_path / "a b%20"
    tupleview.write(folder, pa.table({"id": [1]}), append=True)
    spark.sql(f"create table t using tupleview options (path '{folder}')")
    tupleview.write(folder, pa.table({"id": [2]}), append=True)
    assert spark.table("t").collect() == [(1,), (2,)]
    spark.table("t").write.format("tupleview").saveAsTable("copy", path=str(tmp_path / "copy"))
    assert str(folder) not in spark.table("copy").schema.json()
    with pytest.raises(Exception, match="no list of columns"):
        spark.table("copy").collect()


def test_a_frame_that_is_filtered_in_several_ways_loses_no_row(spark, tmp_path):
    tupleview.write(tmp_path, pa.table({"id": range(100)}), key="id", append=True)
    spark.conf.set(PUSHDOWN, True)
    try:
        plain = spark.read.format("tupleview").load(str(tmp_path))
        found = tupleview.spark.load(spark, tmp_path, where="id in (1, 2, 77)", rowsPerPartition=10)
        for frame in plain, found:
            both = frame.where("id = 1").union(frame.where("id = 77"))
            assert both.collect() == [(1,), (77,)]
        assert (plain.count(), found.rdd.getNumPartitions()) == (100, 2)
    finally:
        spark.conf.unset(PUSHDOWN)


def source(path, **options):
    from pyspark.sql.datasource import CaseInsensitiveDict

    return tupleview.spark._Source(CaseInsensitiveDict(path=str(path), **options))


def spark_schema(**types):
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(pa.schema(types))


def read(path, schema=None, filters=None, **options):
    opened = source(path, _hasFixedFilters=str(filters is not None), **options)
    reader = opened.reader(schema or opened.schema())
    if filters is not None:
        assert reader.pushFilters(filters) == filters
    task = pickle.loads(pickle.dumps(reader))
    batches = [batch for share in reader.partitions() for batch in task.read(share)]
    return [row for batch in batches for row in batch.to_pylist()]


def save(path, table, overwrite=False, **options):
    from pyspark.sql.pandas.types import from_arrow_schema

    writer = source(path, **options).writer(from_arrow_schema(table.schema), overwrite)
    writer.commit([writer.write(iter(table.to_batches()))])


@pytest.mark.parametrize("url", ["dbfs:/x", "hdfs:/x", "s3a://b/x", "C+d:x", "file://host/x"])
def test_a_url_is_refused(url):
    with pytest.raises(ValueError, match="is a URL"):
        source(url).writer(spark_schema(id=pa.int64()), False)


def test_not_null_is_not_stored_and_an_overwrite_keeps_the_key_and_the_old_version(tmp_path):
    schema = pa.schema([pa.field("id", pa.int64(), False)])
    save(f"file:{tmp_path}", pa.table([[1]], schema=schema), key="id")
    save(f"file://{tmp_path}", pa.table([[2]], schema=schema), overwrite=True)
    rows = tupleview.open(tmp_path)
    assert (str(rows.schema), rows.find(2)) == ("id:i64?", [{"id": 2}])
    assert read(tmp_path, version="1") == [{"id": 1}]


@pytest.mark.parametrize(
    "types, key, why",
    [
        ({"id": pa.string()}, None, "'id' is integer in the table"),
        ({"id": pa.int64(), "s": pa.struct({"n": pa.bool_()})}, None, "'s.n' is integer"),
        ({"id": pa.int64(), "S": pa.int64()}, None, "only in case"),
        ({"other": pa.int64()}, None, "table's key"),
        ({"id": pa.int64(), "other": pa.int64()}, "other", "keeps its key"),
    ],
)
def test_what_the_folder_would_refuse_fails_before_any_task(tmp_path, types, key, why):
    save(tmp_path, pa.table({"id": [1], "s": [{"n": 1}]}), key="id")
    with pytest.raises((TypeError, ValueError), match=why):
        source(tmp_path, **({"key": key} if key else {})).writer(spark_schema(**types), False)


@pytest.mark.parametrize("key", ["missing", "items"])
def test_a_key_that_cannot_be_one_fails_before_any_task(tmp_path, key):
    with pytest.raises((KeyError, TypeError), match=key):
        source(tmp_path, key=key).writer(spark_schema(items=pa.list_(pa.int64())), False)


def test_text_that_is_no_uuid_is_refused(tmp_path):
    ids = pa.table({"id": pa.array([IDS[0].bytes], pa.binary(16))})
    tupleview.write(tmp_path, ids, schema="id:uuid?", append=True)
    save(tmp_path, pa.table({"id": [None, str(IDS[1]).upper()]}))
    assert [row["id"] for row in read(tmp_path)] == [str(IDS[0]), None, str(IDS[1])]
    with pytest.raises(ValueError, match='"id".*expected a UUID'):
        save(tmp_path, pa.table({"id": ["sixteen letters!"]}))


def test_a_batch_whose_maps_of_uuids_are_all_null_is_read(tmp_path):
    tupleview.write(tmp_path / "a.tv", [{"m": None}], schema="m:map<u8,uuid>?")
    assert read(tmp_path / "a.tv") == [{"m": None}]


def nested(column, kind):
    """The column inside a map, a list and a struct, after a NULL of each."""

    def wrapped(inner):
        return pa.map_(pa.string(), pa.list_(pa.struct({"n": inner})))

    rows = [None, [("a", None), ("b", [None, {"n": column[0]}])]]
    return pa.array(rows, wrapped(column.type)), wrapped(kind)


@pytest.mark.parametrize(
    "column, kind, is_exact",
    [
        (pa.array([0.5]), pa.float32(), True),
        (pa.array([0.1]), pa.float32(), False),
        (pa.array([1e300]), pa.float32(), False),
        (pa.array([3.0]), pa.int8(), True),
        (pa.array([2.0**63]), pa.int64(), False),
        (pa.array([math.nan]), pa.int64(), False),
        (pa.array([0.125]), pa.decimal128(9, 2), False),
        (pa.array([2**53 + 1]), pa.float64(), False),
        (pa.array([2**24 + 1], pa.int32()), pa.float32(), False),
        (pa.array([300]), pa.int8(), False),
        (pa.array([300]), pa.decimal128(5, 2), True),
        (pa.array([3000]), pa.decimal128(5, 2), False),
        (pa.array([2]), pa.bool_(), False),
        (pa.array([Decimal("1.50")]), pa.decimal128(2, 1), True),
        (pa.array([Decimal("1.25")]), pa.decimal128(9, 1), False),
        (pa.array([Decimal("1.25")]), pa.int64(), False),
        (pa.array([Decimal(10**37)]), pa.decimal128(38, 37), False),
        (pa.array([Decimal("0.1")]), pa.float64(), False),
        (pa.array(["04101"]), pa.int32(), False),
        (pa.array([b"\xff"]), pa.string(), False),
        (pa.array([NOON]), pa.date32(), False),
        (pa.array([NOON]), pa.timestamp("us", "UTC"), False),
        (pa.array([NOON]), pa.int64(), False),
        (pa.array([1], pa.timestamp("ns")), pa.timestamp("us"), False),
        (pa.array([1], pa.duration("ns")), pa.duration("us"), False),
    ],
)
def test_a_given_schema_changes_no_value(tmp_path, column, kind, is_exact):
    for values, wanted in (column, kind), nested(column, kind):
        tupleview.write(tmp_path / "a.tv", table := pa.table({"x": values}))
        if is_exact:
            assert read(tmp_path / "a.tv", spark_schema(x=wanted)) == table.to_pylist()
        else:
            with pytest.raises((TypeError, ValueError), match="column 'x"):
                read(tmp_path / "a.tv", spark_schema(x=wanted))


def test_a_given_schema_hides_no_null_and_no_microsecond(tmp_path):
    from pyspark.sql import types

    table = pa.table({"n": [1, None], "took": pa.array([1, 2], pa.duration("us"))})
    tupleview.write(tmp_path / "a.tv", table)
    with pytest.raises(ValueError, match="'n' has a NULL"):
        read(tmp_path / "a.tv", types.StructType().add("n", types.LongType(), False))
    with pytest.raises(TypeError, match="'took' has microseconds"):
        read(tmp_path / "a.tv", types.StructType().add("took", types.DayTimeIntervalType(0, 0)))


def test_filters_on_the_key_narrow_the_read(tmp_path):
    from pyspark.sql import datasource as to
    from pyspark.sql import types

    for shop in None, "a", "ab", "b":
        table = pa.table({"shop": pa.array([shop] * 5, pa.string()), "n": range(5)})
        tupleview.write(tmp_path, table, key=["shop", "n"], append=True)

    def keys(*filters, schema=None):
        rows = read(tmp_path, schema, list(filters), rowsPerPartition="3")
        return " ".join(f"{row['shop'] or ''}{row['n']}" for row in rows)

    shop, n, everything = ("shop",), ("n",), keys()
    assert keys(to.In(shop, ("b", None, "a", "c")), to.In(n, (4, 0, 4))) == "a0 a4 b0 b4"
    assert keys(to.In(shop, ("b", "a")), to.GreaterThanOrEqual(n, 3)) == "a3 a4 b3 b4"
    assert keys(to.IsNull(shop), to.LessThanOrEqual(n, 1)) == "0 1"
    assert keys(to.IsNull(shop), to.EqualTo(n, 1)) == "1"
    assert keys(to.GreaterThan(shop, "ac")) == "b0 b1 b2 b3 b4"
    assert keys(to.StringStartsWith(shop, "aa")) == "ab0 ab1 ab2 ab3 ab4"
    assert keys(to.EqualTo(shop, "c")) == ""
    assert keys(to.EqualTo(n, 1)) == keys(to.Not(to.EqualTo(shop, "a"))) == everything
    caseless = types.StructType().add("shop", types.StringType("UTF8_LCASE")).add("n", "long")
    assert keys(to.EqualTo(shop, "A"), schema=caseless) == everything


@pytest.mark.parametrize(
    "column, value, equal, from_there",
    [
        (pa.array([-1.0, -0.0, 0.0, 1.5, math.nan]), 1.5, 1, 5),
        (pa.array([-1.0, -0.0, 0.0, 1.5, math.nan]), 0.0, 5, 5),
        (pa.array([-1.0, -0.0, 0.0, 1.5, math.nan]), math.nan, 5, 5),
        (pa.array([0, 2**63, 2**64 - 1], pa.uint64()), Decimal(2**63), 1, 2),
        (pa.array([0, 1, 255], pa.uint8()), 300, 0, 0),
        (pa.array([it.bytes for it in IDS], pa.uuid()), str(IDS[1]), 1, 2),
        (pa.array([it.bytes for it in IDS], pa.uuid()), str(IDS[1]).upper(), 3, 3),
        (pa.array([Decimal("1.25"), Decimal("1.50")]), Decimal("1.5"), 1, 1),
        (pa.array([NOON.replace(hour=11), NOON], pa.timestamp("ns")), NOON, 1, 1),
        (
            pa.array([NOON.replace(hour=11), NOON], pa.timestamp("us", "UTC")),
            datetime.datetime.fromisoformat("2024-03-31T14:00+02:00"),
            1,
            1,
        ),
    ],
)
def test_a_filter_is_used_only_where_spark_and_the_key_agree(
    tmp_path, column, value, equal, from_there
):
    from pyspark.sql.datasource import EqualTo, GreaterThanOrEqual

    tupleview.write(path := tmp_path / "a.tv", pa.table({"k": column}), key="k")
    assert len(read(path, filters=[EqualTo(("k",), value)])) == equal
    assert len(read(path, filters=[GreaterThanOrEqual(("k",), value)])) == from_there
