import os
import sys

print("the date is", sys.argv[1], "and the time", os.environ["FIRESTEEL_SCHEDULED_TIME"])

# Starting Spark takes long, so only one run does.
if sys.argv[1].endswith("30"):
    from pyspark import SparkContext

    spark = SparkContext()
    seen = spark.parallelize([0], 1).map(lambda _: os.environ["FIRESTEEL_SCHEDULED_TIME"]).first()
    print("an executor has", seen, "and the conf", spark.getConf().get("spark.day"))
    spark.stop()
