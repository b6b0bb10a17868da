{{- define "firesteel.name" -}}
{{- $usual := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- .Values.fullnameOverride | default $usual | trunc 45 | trimSuffix "-" -}}
{{- end }}

{{/* For what lies outside the release's namespace, where another release may have the same name. */}}
{{- define "firesteel.uniqueName" -}}
{{- list (include "firesteel.name" .) .Release.Namespace | uniq | join "." -}}
{{- end }}

{{- define "firesteel.account" -}}
{{- .Values.serviceAccount.name | default (include "firesteel.name" .) -}}
{{- end }}

{{/* Marks the finalizers of this release. */}}
{{- define "firesteel.instance" -}}
{{- .Release.Namespace }}/{{ .Release.Name -}}
{{- end }}

{{- define "firesteel.selector" -}}
app.kubernetes.io/name: firesteel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: operator
{{- end }}

{{- define "firesteel.labels" -}}
{{- $own := dict "app.kubernetes.io/name" "firesteel" "app.kubernetes.io/instance" .Release.Name "app.kubernetes.io/version" .Chart.AppVersion -}}
{{- merge $own .Values.commonLabels | toYaml -}}
{{- end }}

{{/* Takes the chart, and optionally a name or a suffix, a namespace (false for none), labels and annotations. */}}
{{- define "firesteel.metadata" -}}
metadata:
  name: {{ .name | default (print (include "firesteel.name" .chart) (.suffix | default "")) | quote }}
  {{- with hasKey . "namespace" | ternary .namespace .chart.Release.Namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- merge (include "firesteel.labels" .chart | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* What is watched: the APIs, and the namespaces or none for all. */}}
{{- define "firesteel.scope" -}}
{{- $apis := list -}}
{{- range $name, $isOn := .Values.apis }}{{ if $isOn }}{{ $apis = append $apis $name }}{{ end }}{{ end -}}
{{- if not $apis }}{{ fail "apis: turn on apache, kubeflow or both" }}{{ end -}}
{{- dict "apis" $apis "namespaces" (empty .Values.namespaceSelector | ternary .Values.namespaces list) | toJson -}}
{{- end }}

{{- define "firesteel.isNamespaced" -}}
{{- if and .Values.namespaces (not .Values.namespaceSelector) (not .Values.rbac.clusterWide) }}yes{{ end -}}
{{- end }}

{{/* Takes the chart and the result of a lookup. Says yes unless that found something of another's. */}}
{{- define "firesteel.mayManage" -}}
{{- $marks := dig "metadata" "annotations" dict .found -}}
{{- $owner := printf "%s/%s" (get $marks "meta.helm.sh/release-namespace") (get $marks "meta.helm.sh/release-name") -}}
{{- if or (not .found) (eq $owner (include "firesteel.instance" .chart)) }}yes{{ end -}}
{{- end }}

{{- define "firesteel.kept" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

{{/* What the operator's pods and the hooks' have in common. */}}
{{- define "firesteel.podSpec" -}}
{{- $spec := dict "serviceAccountName" (include "firesteel.account" .) "enableServiceLinks" false "securityContext" .Values.podSecurityContext -}}
{{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" }}
{{- with get $.Values $field }}{{ $_ := set $spec $field . }}{{ end }}
{{- end -}}
{{- mergeOverwrite (deepCopy $spec) .Values.podSpec | toYaml -}}
{{- end }}

{{- define "firesteel.container" -}}
{{- with .Values.image -}}
image: {{ print .repository (empty .digest | ternary (print ":" (.tag | default $.Chart.AppVersion)) (print "@" .digest)) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
{{- $fields := pick .Values "securityContext" "resources" "env" "envFrom" }}
{{- if and .isOperator .Values.archive.credentialsSecret }}
{{- $_ := set $fields "envFrom" (append .Values.envFrom (dict "secretRef" (dict "name" .Values.archive.credentialsSecret))) }}
{{- end }}
{{- range $field, $value := $fields }}
{{- with $value }}{{ dict $field . | toYaml | nindent 0 }}{{ end }}
{{- end }}
{{- end }}
