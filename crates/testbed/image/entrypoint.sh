#!/bin/bash
# Spark's Kubernetes back end passes the pod's role as the first argument. As in the official image, only a driver and
# an executor get tini and a name for an unknown user. Any other command becomes the first process as it is.

start() {
  if ! id -un >/dev/null 2>&1; then
    export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=/tmp/passwd NSS_WRAPPER_GROUP=/etc/group
    echo "spark:x:$UID:$(id -g)::/nonexistent:/bin/false" >"$NSS_WRAPPER_PASSWD"
  fi
  ((UID != 0)) || exec setpriv --reuid=spark --regid=spark --init-groups tini -s -- "$@"
  exec tini -s -- "$@"
}

start_driver() {
  start "$SPARK_HOME/bin/spark-submit" \
    --conf "spark.driver.bindAddress=$SPARK_DRIVER_BIND_ADDRESS" \
    --conf "spark.executorEnv.SPARK_DRIVER_POD_IP=$SPARK_DRIVER_BIND_ADDRESS" \
    --deploy-mode client "$@"
}

start_executor() {
  local java_options=() name
  for name in "${!SPARK_JAVA_OPT_@}"; do java_options+=("${!name}"); done
  start java "${java_options[@]}" "-Xms$SPARK_EXECUTOR_MEMORY" "-Xmx$SPARK_EXECUTOR_MEMORY" \
    -cp "$SPARK_CONF_DIR:$SPARK_CLASSPATH:$SPARK_HOME/jars/*:$PWD" \
    org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend \
    --driver-url "$SPARK_DRIVER_URL" --executor-id "$SPARK_EXECUTOR_ID" --cores "$SPARK_EXECUTOR_CORES" \
    --app-id "$SPARK_APPLICATION_ID" --hostname "$SPARK_EXECUTOR_POD_IP" \
    --resourceProfileId "$SPARK_RESOURCE_PROFILE_ID" --podName "$SPARK_EXECUTOR_POD_NAME"
}

case $1 in
  driver) start_driver "${@:2}" ;;
  executor) start_executor ;;
  *) exec "$@" ;;
esac
