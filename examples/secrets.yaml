# Reads a table of PostgreSQL with a password from the Secret of docs/tasks/use-secrets.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-code
data:
  orders.py: |
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    login = {"driver": "org.postgresql.Driver", "user": "reports", "password": spark.conf.get("spark.orders.password")}
    print(spark.read.jdbc("jdbc:postgresql://db/shop", "orders", properties=login).count(), "orders")
    spark.stop()
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: orders
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///code/orders.py
  deps:
    packages:
      - org.postgresql:postgresql:42.7.8
  sparkConf:
    spark.orders.password: ${secret:db/password}
  driver:
    serviceAccount: spark
    coreRequest: 200m
    configMaps:
      - name: orders-code
        path: /code
  executor:
    instances: 1
    coreRequest: 200m
