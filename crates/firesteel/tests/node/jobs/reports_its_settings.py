import socket
from pathlib import Path

from pyspark import SparkContext

spark = SparkContext()
java = spark._jvm.System.getProperty
setting = spark.getConf().get
print(
    "the job saw",
    java("rules"),
    java("winner"),
    java("loser"),
    setting("spark.repeated"),
    setting("spark.shared"),
    socket.gethostname(),
    Path(setting("spark.metrics.conf")).exists(),
    spark.parallelize(range(10)).sum(),
)
spark.stop()
