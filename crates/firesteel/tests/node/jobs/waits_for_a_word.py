import os
import sys
import time

from pyspark import SparkContext

spark = SparkContext()
hadoop = spark._jsc.hadoopConfiguration()
print("it logs in with", sys.argv[2])
print("given", spark.getConf().get("spark.site.word"), hadoop.get("site.word"), spark.sparkUser(), flush=True)
while not os.path.exists("/tmp/go"):
    time.sleep(0.2)
print("the sum is", spark.parallelize(range(10), 2).sum())
spark.stop()
