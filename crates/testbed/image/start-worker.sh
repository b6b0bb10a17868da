#!/bin/bash
# PyPI's Spark lacks this script. Its argument is the master's URL. As in a full release, this shell stays.
"$SPARK_HOME/sbin/spark-daemon.sh" start org.apache.spark.deploy.worker.Worker 1 --webui-port 8081 "$@"
