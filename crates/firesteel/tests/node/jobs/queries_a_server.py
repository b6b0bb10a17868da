import sys

from pyspark.sql import SparkSession

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
total = spark.sql("select sum(id) from range(0, 10, 1, 2)").first()[0]
# These take many messages in each direction.
assert spark.range(1_000_000, numPartitions=2).toArrow().num_rows == 1_000_000
assert spark.sql("select length(:text)", args={"text": "x" * 3_000_000}).first()[0] == 3_000_000
settings = [spark.conf.get(f"spark.{name}") for name in ("odd", "first", "second")]
print("the sum is", total, "and the settings are", "|".join(settings))
spark.stop()
