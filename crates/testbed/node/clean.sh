#!/bin/sh
# Removes a cluster's folder, and the cgroup of the same name that its node made. Usage: clean.sh FOLDER
folder=$1
name=${folder##*/}
for _ in $(seq 50); do
  busy=
  for cgroup in /sys/fs/cgroup/"${name:?}" /sys/fs/cgroup/*/"$name"; do
    [ ! -d "$cgroup" ] || find "$cgroup" -type d -delete || busy=yes
  done
  # Processes that are still dying hold their cgroups, and may write another file.
  [ -z "$busy" ] && rm -rf "$folder" && sleep 0.1 && [ ! -e "$folder" ] && break
  sleep 0.1
done 2>/dev/null
