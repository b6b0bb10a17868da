"""Counts the words that it is given. Executors clean each one with a function from helper.py."""

import sys

from helper import clean
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf

spark = SparkSession.builder.getOrCreate()
words = spark.createDataFrame([(word,) for word in sys.argv[1:]], "word string")
counts = words.select(udf(clean)("word").alias("word")).groupBy("word").count()
for word, count in sorted(counts.collect()):
    print(f"Counted {word}: {count}")
spark.stop()
