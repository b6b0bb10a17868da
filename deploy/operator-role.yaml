# All that the operator does for jobs, for running it outside the cluster. Made by scripts/generate.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "firesteel-operator"
  labels:
    app.kubernetes.io/instance: firesteel
    app.kubernetes.io/name: firesteel
    app.kubernetes.io/version: 0.1.0
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, create, patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, secrets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [spark.apache.org]
    resources: [sparkapplications, sparkclusters]
    verbs: [list, watch, patch, delete]
  - apiGroups: [spark.apache.org]
    resources: [sparkapplications/status, sparkapplications/finalizers, sparkclusters/status, sparkclusters/finalizers]
    verbs: [update]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [apps]
    resources: [statefulsets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch, create, delete]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [scheduledsparkapplications, sparkconnects]
    verbs: [list, watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources:
      - sparkapplications/status
      - sparkapplications/finalizers
      - scheduledsparkapplications/status
      - scheduledsparkapplications/finalizers
      - sparkconnects/status
      - sparkconnects/finalizers
    verbs: [update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [watch]
  - apiGroups: [scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads/status]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [resourceflavors, workloadpriorityclasses]
    verbs: [get]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
