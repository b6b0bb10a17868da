"""Needs more of three kinds of memory than it asks for, and dies of the first that it still lacks."""

from pyspark import SparkContext
from pyspark.sql import SparkSession

MIB = 1 << 20

SparkContext._ensure_initialized()
held = [SparkContext._jvm.java.nio.ByteBuffer.allocate(8 * MIB) for _ in range(70)]
for buffer in held:
    SparkContext._gateway.detach(buffer)

spark = SparkSession.builder.getOrCreate()
spark.range(1).selectExpr(f"octet_length(repeat(cast(id AS string), {540 * MIB}))").collect()
spark.sparkContext.parallelize([1800 * MIB], 1).map(lambda size: len(b"x" * size)).collect()
spark.stop()
