apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication:
  x509:
    clientCAFile: "@FOLDER@/ca.crt"
volumePluginDir: "@FOLDER@/plugins"
clusterDNS: [10.244.0.1]
clusterDomain: cluster.local
resolvConf: ""
# The rest keeps the kubelet's hands off the machine that it borrows.
cgroupDriver: cgroupfs
# A resize needs the pods' own cgroups. They go under the one that init.sh makes.
cgroupsPerQOS: true
cgroupRoot: "/@CGROUP@"
enforceNodeAllocatable: []
failSwapOn: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard:
  memory.available: 100Mi
evictionSoft:
  memory.available: "@FREE_MEMORY@"
evictionSoftGracePeriod:
  memory.available: 1s
evictionMaxPodGracePeriod: 30
evictionPressureTransitionPeriod: 1s
