#!/bin/bash
# PyPI's Spark lacks this script. As in a full release, the master goes by its host name unless told otherwise, and
# this shell stays between its caller and the daemon's script.
"$SPARK_HOME/sbin/spark-daemon.sh" start org.apache.spark.deploy.master.Master 1 \
  --host "${SPARK_MASTER_HOST:-$(hostname -f)}" --port 7077 --webui-port 8080
