"""Reads S3, says what its settings hold as digests, and saves all that its UI shows."""

import hashlib
import os
import sys
import urllib.request

from pyspark import TaskContext
from pyspark.sql import SparkSession
from pyspark.sql.functions import lit, udf

KEYS = ["spark.job.odd", "spark.job.padded", "spark.job.url"]
PAGES = ["environment/", "jobs/", "stages/", "executors/", "SQL/", "SQL/execution/?id=1"]
RESOURCES = ["environment", "jobs", "stages", "allexecutors", "sql?details=true"]


def digests(values):
    return " ".join(hashlib.sha256(value.encode()).hexdigest()[:12] for value in values)


@udf
def in_task(_):
    return digests([*map(TaskContext.get().getLocalProperty, KEYS), os.environ["WORD"]])


spark = SparkSession.builder.getOrCreate()
print("the driver has", digests([*map(spark.conf.get, KEYS), os.environ["WORD"]]))

# A job passes a secret on without meaning to show it: under another name, as an option, and in a plan that it logs.
key = spark.conf.get("spark.hadoop.fs.s3a.secret.key")
spark.conf.set("spark.job.copy", key)
rows = spark.read.schema("word string").text("s3a://data/words.txt")
rows.write.option("signer", key).mode("ignore").text("/tmp")
rows.select(lit(key)).explain()
for row in rows.select("word", in_task("word")).collect():
    print("a task read", row[0], "and has", row[1])

context = spark.sparkContext
paths = PAGES + [f"api/v1/applications/{context.applicationId}/{resource}" for resource in RESOURCES]
with open(f"{sys.argv[1]}/ui-{context.applicationId}", "wb") as saved:
    saved.writelines(urllib.request.urlopen(f"http://localhost:4040/{path}").read() for path in paths)
spark.stop()
