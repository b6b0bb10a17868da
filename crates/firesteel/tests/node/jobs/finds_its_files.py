"""Says what an executor has of the files that were sent with the job."""

from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import SparkSession


def look(_):
    import données
    from shop.prices import TEA
    from tools.units import GRAMS

    def read(name):
        return Path(SparkFiles.get(name)).read_bytes()

    return TEA, GRAMS, données.N, read("day one.bin"), read("app.conf"), read("model/w.txt"), read("my_udfs.jar")[:2]


print("An executor has", SparkSession.builder.getOrCreate().sparkContext.parallelize([0], 1).map(look).first())
