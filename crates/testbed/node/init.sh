#!/bin/bash
# The first process of the node's private namespaces. When its input closes it ends, and the
# kernel then ends every component and pod. The node has no route to the outside.
# Usage: init.sh CGROUP, which names the cgroup to make for the pods.
set -euo pipefail

echo node >/proc/sys/kernel/hostname
mount --make-rshared /
for folder in /run /var/log /var/lib/cni /var/lib/kubelet; do
  mkdir -p "$folder"
  mount -t tmpfs tmpfs "$folder"
done

# The kubelet writes these machine-wide settings, so it is shown copies.
for setting in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
  kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
  copy=/run/${setting//\//.}
  cat "/proc/sys/$setting" >"$copy"
  mount --bind "$copy" "/proc/sys/$setting"
done

# Version 1 of cgroups has a hierarchy for each controller, and version 2 has one for all.
for hierarchy in $(findmnt --noheadings --list --types cgroup,cgroup2 --output TARGET); do
  [[ $hierarchy != /sys/fs/cgroup* ]] || mkdir -p "$hierarchy/$1"
done

ip link set lo up
ip link add cni0 type bridge
ip address add 10.244.0.1/24 dev cni0
ip link set cni0 up
ip route add 10.96.0.0/16 dev cni0
echo 1 >/proc/sys/net/ipv4/ip_forward
# Absent without the br_netfilter module; only pods that call a Service of another pod need it.
bridge_filter=/proc/sys/net/bridge/bridge-nf-call-iptables
[[ ! -e $bridge_filter ]] || echo 1 >"$bridge_filter"

echo ready
read -r _ || true
