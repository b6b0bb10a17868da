# Writes to S3 and reads it back. It needs the Secret of docs/tasks/use-s3.md, and your bucket in `arguments`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: s3-check-code
data:
  check.py: |
    import sys

    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    spark.range(100).write.mode("overwrite").parquet(sys.argv[1])
    print("Read back", spark.read.parquet(sys.argv[1]).count(), "rows")
    spark.stop()
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: s3-check
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///code/check.py
  arguments: ["s3a://my-bucket/firesteel-check"]
  deps:
    # The version must be that of the Hadoop jars in the image.
    packages:
      - org.apache.hadoop:hadoop-aws:3.5.0
  hadoopConf:
    fs.s3a.endpoint.region: eu-west-1
    fs.s3a.access.key: ${secret:s3-keys/AWS_ACCESS_KEY_ID}
    fs.s3a.secret.key: ${secret:s3-keys/AWS_SECRET_ACCESS_KEY}
  driver:
    serviceAccount: spark
    coreRequest: 200m
    configMaps:
      - name: s3-check-code
        path: /code
  executor:
    instances: 1
    coreRequest: 200m
