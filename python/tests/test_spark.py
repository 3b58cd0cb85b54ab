"""The data source, on a cluster of two executor processes."""

import os
import sys

import pyarrow as pa
import pytest

import tupleview

pytestmark = pytest.mark.spark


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
