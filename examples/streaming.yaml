# A streaming job that is started again whenever it ends, and goes on from its checkpoint.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ticks-checkpoint
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ticks-code
data:
  ticks.py: |
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    ticks = spark.readStream.format("rate").load()
    writer = ticks.writeStream.foreachBatch(lambda rows, batch: print("Batch", batch, "has", rows.count(), "rows"))
    writer.option("checkpointLocation", "/checkpoint").trigger(processingTime="10 seconds").start().awaitTermination()
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: ticks
spec:
  type: Python
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainApplicationFile: local:///code/ticks.py
  restartPolicy:
    type: Always
    onFailureRetryInterval: 10
    onSubmissionFailureRetryInterval: 10
  volumes:
    - name: checkpoint
      persistentVolumeClaim:
        claimName: ticks-checkpoint
  driver:
    serviceAccount: spark
    coreRequest: 200m
    # This lets the image's user write to the volume.
    podSecurityContext:
      fsGroup: 185
    configMaps:
      - name: ticks-code
        path: /code
    # A query with state needs a checkpoint that executors can reach too, such as a bucket.
    volumeMounts:
      - name: checkpoint
        mountPath: /checkpoint
  executor:
    instances: 1
    coreRequest: 200m
