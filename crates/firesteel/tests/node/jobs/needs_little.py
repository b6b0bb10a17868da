"""Has one task at a time, which hardly uses memory."""

import time

from pyspark import SparkContext

context = SparkContext()
context.parallelize([12], 1).foreach(time.sleep)
context.stop()
