#!/bin/bash
# PyPI's Spark lacks this script. It goes by the PID file, which a server in the foreground does not have.
"$SPARK_HOME/sbin/spark-daemon.sh" stop org.apache.spark.sql.connect.service.SparkConnectServer 1
