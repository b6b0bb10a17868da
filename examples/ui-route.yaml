apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata:
  name: ui-pi
spec:
  runtimeVersions:
    sparkVersion: "4.2.0"
  pyFiles: local:///opt/spark/examples/src/main/python/pi.py
  sparkConf:
    spark.kubernetes.container.image: apache/spark:{{SPARK_VERSION}}-python3
    spark.kubernetes.authenticate.driver.serviceAccountName: spark
    spark.ui.proxyBase: /ui-pi
  driverHttpRouteList:
    - serviceMetadata: {name: ui-pi}
      serviceSpec:
        ports: [{port: 80, targetPort: 4040}]
      httpRouteMetadata: {name: ui-pi}
      httpRouteSpec:
        parentRefs: [{namespace: edge, name: main}]
        hostnames: [spark.example.com]
