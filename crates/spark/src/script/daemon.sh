#!/bin/bash
# What a master and a worker need beyond common.sh.

[ -n "$SPARK_WORKER_DIR" ] || is_writable "$SPARK_HOME/work" || export SPARK_WORKER_DIR=/tmp/spark-work

# On a container's file system, tail may look for new lines only once a second.
trap 'sleep 1.5' EXIT

# Takes a daemon's class and the command that starts it. The daemon goes to the background, as Spark's own stop and
# decommission scripts need its PID file, and its page needs its log file.
follow() {
  "${@:2}" || return
  # The log gets a process group of its own, so that it is still copied while the daemon stops.
  set -m
  tail -n +1 -f "$SPARK_LOG_DIR"/spark-*-"$1"-*-"$HOSTNAME".out | without_command_line &
  set +m
  while "$SPARK_HOME/sbin/spark-daemon.sh" status "$1" 1 >/dev/null; do sleep 1; done
  return 1
}
