import os
import time
from pathlib import Path

from pyspark import SparkContext


def look(_):
    Path("/scratch/probe").touch()
    return os.environ["ROLE"] + " " + Path("/secret/word").read_text()


spark = SparkContext()
of_executor = spark.parallelize([0], 1).map(look).first()
print(look(0), "|", of_executor, "|", ascii(spark.getConf().get("spark.odd")), flush=True)
while not os.path.exists("/tmp/go"):
    time.sleep(0.2)
spark.stop()
