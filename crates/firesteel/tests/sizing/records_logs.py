"""Writes an event log in each layout and codec, one with executors that fail, and one that is cut short."""

import os
import sys

from pyspark import SparkConf, SparkContext, TaskContext
from pyspark.sql import SparkSession

MARK = os.path.abspath("an executor is lost")


def start(name, master="local[2]", **settings):
    conf = SparkConf().setMaster(master).setAppName(name)
    conf.set("spark.eventLog.enabled", "true").set("spark.eventLog.dir", sys.argv[1]).set("spark.ui.enabled", "false")
    conf.set("spark.sql.shuffle.partitions", "3").set("spark.sql.adaptive.enabled", "false")
    for key, value in settings.items():
        conf.set(f"spark.{key.replace('_', '.')}", value)
    return SparkSession(SparkContext(conf=conf))


def shuffle(spark, rows):
    spark.range(0, rows, 1, 3).selectExpr("id % 7 AS key").groupBy("key").count().collect()


def fail_once(numbers):
    if TaskContext.get().attemptNumber() == 0 and TaskContext.get().partitionId() == 0:
        raise KeyError("once")
    return numbers


def lose_executor(pairs):
    """Takes the first stage's output with it, so that both stages run again."""
    if not os.path.exists(MARK):
        open(MARK, "w").close()
        with open(f"/proc/{os.getppid()}/stat") as daemon:
            os.kill(int(daemon.read().rsplit(") ", 1)[1].split()[1]), 9)
    return pairs


for layout in ("single", "rolling"):
    for codec in ("plain", "zstd", "lz4", "snappy"):
        spark = start(
            f"{layout}-{codec}",
            eventLog_rolling_enabled=str(layout == "rolling"),
            eventLog_rolling_maxFileSize="10m",
            eventLog_compress=str(codec != "plain"),
            eventLog_compression_codec=codec.replace("plain", "zstd"),
        )
        shuffle(spark, 1000)
        if layout == "rolling":
            # A job's properties are in its events, so this fills the first file with few tasks.
            spark.sparkContext.setLocalProperty("padding", "x" * (4 << 20))
            shuffle(spark, 2000)
            spark.sparkContext.setLocalProperty("padding", None)
        shuffle(spark, 3000)
        spark.stop()

spark = start(
    "troubled",
    "local-cluster[1,2,1024]",
    executor_memory="512m",
    executor_extraJavaOptions="-XX:TieredStopAtLevel=1",
    executor_heartbeatInterval="1s",
    executor_processTreeMetrics_enabled="true",
    eventLog_logStageExecutorMetrics="true",
    shuffle_spill_numElementsForceSpillThreshold="500",
    shuffle_io_maxRetries="0",
)
context = spark.sparkContext
context.parallelize(range(8), 4).mapPartitions(fail_once).map(lambda n: (n, n)).partitionBy(1).mapPartitions(
    lose_executor
).count()
spark.range(0, 5000, 1, 2).repartition(2).sortWithinPartitions("id").write.format("noop").mode("overwrite").save()
spark.stop()

spark = start("killed", eventLog_rolling_enabled="false", eventLog_compress="true")
shuffle(spark, 1000)
spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
print("recorded", flush=True)
spark._jvm.Runtime.getRuntime().halt(0)
