"""Fails in another way on each attempt, and waits to be deleted once it has run out of ways."""

import os
import sys
import time

import helper
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf


def python_error():
    helper.look_up("card-4111-1111")


def udf_error():
    session().range(1).select(udf(helper.look_up)("id")).show()


def executor_limit():
    session().range(1).select(udf(helper.outgrow_pod)("id")).show()


def session():
    spark = SparkSession.builder.getOrCreate()
    spark.sparkContext.addPyFile(helper.__file__)
    return spark


ways = sys.argv[1:]
attempt = int(os.environ["ATTEMPT"])
print(f"attempt {attempt + 1} begins", flush=True)
if attempt < len(ways):
    globals()[ways[attempt]]()
time.sleep(600)
