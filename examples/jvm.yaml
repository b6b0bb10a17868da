# A Scala or Java job whose jar is in the image. This one is Spark's own SparkPi.
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: jvm-pi
spec:
  type: Scala
  sparkVersion: "4.2.0"
  image: apache/spark:4.2.0
  mainClass: org.apache.spark.examples.SparkPi
  mainApplicationFile: local:///opt/spark/examples/jars/spark-examples.jar
  arguments: ["10"]
  # The job and its driver's log are deleted a day after it ends.
  timeToLiveSeconds: 86400
  driver:
    serviceAccount: spark
    coreRequest: 200m
    memory: 1g
  executor:
    instances: 1
    coreRequest: 200m
    memory: 1g
