# A PySpark job with a module of its own and a Maven package. The driver must be able to reach Maven Central.
apiVersion: v1
kind: ConfigMap
metadata:
  name: words-code
data:
  main.py: |
    import sys

    from pyspark.sql import SparkSession
    from pyspark.sql.avro.functions import from_avro, to_avro

    from cleaning import clean

    spark = SparkSession.builder.getOrCreate()
    words = spark.sparkContext.parallelize(sys.argv[1:]).map(lambda word: (clean(word),)).toDF(["word"])
    encoded = words.select(to_avro("word").alias("avro"))
    encoded.select(from_avro("avro", '["string", "null"]').alias("word")).show()
    spark.stop()
  cleaning.py: |
    def clean(word):
        return word.strip().lower()
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: words
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///code/main.py
  arguments: ["Tea", "JAM"]
  deps:
    pyFiles:
      - local:///code/cleaning.py
    packages:
      - org.apache.spark:spark-avro_2.13:4.2.0
  driver:
    serviceAccount: spark
    coreRequest: 200m
    configMaps:
      - name: words-code
        path: /code
  executor:
    instances: 1
    coreRequest: 200m
