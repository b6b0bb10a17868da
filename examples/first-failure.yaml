# The job of docs/getting-started.md. It fails on purpose, since one column's name is misspelt.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sales-code
data:
  sales.py: |
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    sales = spark.createDataFrame([("tea", 3), ("jam", 4), ("tea", 5)], ["item", "amount"])
    sales.groupBy("item").sum("amuont").orderBy("item").show()
    spark.stop()
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: sales
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///code/sales.py
  driver:
    serviceAccount: spark
    coreRequest: 200m
    configMaps:
      - name: sales-code
        path: /code
  executor:
    instances: 1
    coreRequest: 200m
