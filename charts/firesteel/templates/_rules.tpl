{{/* All that the operator does in a namespace that it serves. */}}
{{- define "firesteel.jobRules" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [""]
  resources: [services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [configmaps, persistentvolumeclaims{{ if .Values.rbac.secrets }}, secrets{{ end }}]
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
{{- if .Values.apis.apache }}
- apiGroups: [spark.apache.org]
  resources: [sparkapplications, sparkclusters]
  verbs: [list, watch, patch, delete]
{{- /* Some clusters ask for `finalizers` of whoever sets blockOwnerDeletion. */}}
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
{{- end }}
{{- if .Values.apis.kubeflow }}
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
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
{{- if .Values.ingressGateway }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes]
  verbs: [get, list, create, patch, delete]
{{- end }}
- apiGroups: [scheduling.x-k8s.io]
  resources: [podgroups]
  verbs: [get, list, create, patch, delete]
{{- end }}
{{- if .Values.kueue.enabled }}
- apiGroups: [kueue.x-k8s.io]
  resources: [workloads]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [kueue.x-k8s.io]
  resources: [workloads/status]
  verbs: [patch]
{{- end }}
{{- end }}

{{/* What it reads of the objects that have no namespace. */}}
{{- define "firesteel.clusterRules" -}}
{{- if .Values.kueue.enabled }}
- apiGroups: [kueue.x-k8s.io]
  resources: [resourceflavors, workloadpriorityclasses]
  verbs: [get]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [get, list]
{{- if include "firesteel.isNamespaced" . }}
{{- /* To let a namespace's Workloads go before its RoleBinding is deleted. */}}
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: {{ toJson .Values.namespaces }}
  verbs: [list, watch]
{{- end }}
{{- end }}
{{- if .Values.namespaceSelector }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "firesteel.leaseRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "firesteel.name" . | quote }}]
  verbs: [get, list, watch, update]
{{- if .Values.apacheProperties }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
{{- end }}
{{- end }}

{{- define "firesteel.driverRules" -}}
- apiGroups: [""]
  resources: [pods, services, configmaps, persistentvolumeclaims]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- /* For Spark's other allocators of executors. */}}
- apiGroups: [apps]
  resources: [statefulsets, deployments, statefulsets/scale, deployments/scale]
  verbs: [get, list, watch, create, update, patch, delete]
{{- end }}

{{/* A role and its binding. Takes what firesteel.metadata does, with rules, and an account of the release or accounts of that namespace. */}}
{{- define "firesteel.grant" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "firesteel.metadata" . }}
rules:
  {{- trim .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "firesteel.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote .name }}
subjects:
  {{- range .accounts | default (list (.account | default (include "firesteel.account" .chart))) }}
  - kind: ServiceAccount
    name: {{ quote . }}
    namespace: {{ empty $.accounts | ternary $.chart.Release.Namespace $.namespace | quote }}
  {{- end }}
{{- end }}
