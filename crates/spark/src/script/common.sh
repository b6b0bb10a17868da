#!/bin/bash
# What a Connect server, a master and a worker all need. Their containers do not run the image's entry point.

# The first process of a container gets only the signals that it has a trap for.
trap 'exit 143' TERM

# Hadoop refuses a user with no name, which is what most values of runAsUser give.
if ! id -un >/dev/null 2>&1; then
  for library in /usr/lib*/libnss_wrapper.so /usr/lib/*/libnss_wrapper.so; do
    if [ -f "$library" ] && users=$(mktemp); then
      echo "spark:x:$UID:$(id -g)::/tmp:/bin/false" >"$users"
      export LD_PRELOAD="$library $LD_PRELOAD" NSS_WRAPPER_PASSWD=$users NSS_WRAPPER_GROUP=/etc/group
      break
    fi
  done
fi

# Spark's scripts read these files too. Reading them first shows which folders they will use.
export SPARK_HOME=${SPARK_HOME:-/opt/spark}
# shellcheck source=/dev/null
. "$SPARK_HOME/sbin/spark-config.sh"
# shellcheck source=/dev/null
. "$SPARK_HOME/bin/load-spark-env.sh"

is_writable() { mkdir -p "$1" 2>/dev/null && [ -w "$1" ]; }

# In the official image, only its own user may write under SPARK_HOME.
is_writable "${SPARK_LOG_DIR:=$SPARK_HOME/logs}" || SPARK_LOG_DIR=/tmp/spark-work/logs
export SPARK_LOG_DIR

# Spark's scripts print the JVM's command line, which has every setting in it, secrets included.
without_command_line() {
  while IFS= read -r line && [[ $line != *"Spark Command: "* ]]; do printf '%s\n' "$line"; done
  while IFS= read -r line && [[ $line != *======================================== ]]; do :; done
  exec cat
}
exec > >(without_command_line) 2>&1
# The container ends with this shell, so the log's last lines need a moment to be copied.
trap 'sleep 0.2' EXIT

# Spark's scripts pass no signal on to the JVM. So they get a process group, and all of it is told to stop.
supervise() {
  trap 'is_stopping=1' TERM
  set -m
  "$@" &
  local group=$!
  set +m
  [ -n "$is_stopping" ] || wait "$group"
  local code=$?
  [ -n "$is_stopping" ] || exit "$code"
  kill -TERM -- "-$group"
  while kill -0 -- "-$group" 2>/dev/null; do sleep 0.2; done
  exit 143
}
