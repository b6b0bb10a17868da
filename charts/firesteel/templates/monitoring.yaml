{{- $selector := dict "matchLabels" (include "firesteel.selector" . | fromYaml) }}
{{- with .Values.metrics.podMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "firesteel.metadata" (dict "chart" $ "labels" .labels) }}
spec:
  selector: {{ toJson $selector }}
  podMetricsEndpoints:
    - port: metrics
      interval: {{ quote .interval }}
      honorLabels: true
{{- end }}
{{- end }}
{{- with .Values.metrics.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "firesteel.metadata" (dict "chart" $ "labels" .labels) }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.metrics.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "firesteel.metadata" (dict "chart" $ "suffix" "-dashboard" "labels" .labels) }}
data:
  firesteel.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "firesteel.metadata" (dict "chart" .) }}
spec:
  podSelector: {{ toJson $selector }}
  policyTypes: [Ingress]
  {{- /* A pod's own node is always admitted, so the probes need no rule. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - from: {{ toJson . }}
      ports: [{port: metrics}]
  {{- end }}
{{- end }}
