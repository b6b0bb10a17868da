{{- $volumes := .Values.volumes }}
{{- $mounts := .Values.volumeMounts }}
{{- range $name, $_ := include "firesteel.folders" . | fromJson }}
{{- $source := dict "name" (printf "%s-%s" (include "firesteel.name" $) $name) }}
{{- $volumes = append $volumes (dict "name" (print "firesteel-" $name) "configMap" $source) }}
{{- $mounts = append $mounts (dict "name" (print "firesteel-" $name) "mountPath" (print "/etc/firesteel/" $name)) }}
{{- end }}
{{- $selector := include "firesteel.selector" . | fromYaml }}
{{- $marks := dict "firesteel.dev/conf-checksum" (include "firesteel.confChecksum" .) }}
{{- if not .Values.metrics.podMonitor.enabled }}
{{- $marks = merge $marks (dict "prometheus.io/scrape" "true" "prometheus.io/port" (int .Values.metrics.port | toString)) }}
{{- end }}
{{- $spread := dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" }}
{{- $constraints := list }}
{{- range .Values.topologySpreadConstraints | default (list $spread) }}
{{- $constraints = append $constraints (merge (deepCopy .) (hasKey . "labelSelector" | ternary dict (dict "labelSelector" (dict "matchLabels" $selector)))) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
{{ include "firesteel.metadata" (dict "chart" . "annotations" (merge (dict "firesteel.dev/scope" (include "firesteel.scope" .)) .Values.deploymentAnnotations)) }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge dict $selector .Values.podLabels (include "firesteel.labels" . | fromYaml) | toYaml | nindent 8 }}
      annotations:
        {{- merge dict .Values.podAnnotations $marks | toYaml | nindent 8 }}
    spec:
      {{- include "firesteel.podSpec" . | nindent 6 }}
      {{- range $field, $value := dict "affinity" .Values.affinity "topologySpreadConstraints" $constraints "volumes" $volumes }}
      {{- with $value }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      containers:
        - name: operator
          {{- include "firesteel.container" (dict "Values" .Values "Chart" .Chart "isOperator" true) | nindent 10 }}
          args:
            {{- include "firesteel.arguments" . | nindent 12 }}
          {{- with $mounts }}{{ dict "volumeMounts" . | toYaml | nindent 10 }}{{ end }}
          ports:
            - name: metrics
              containerPort: {{ int .Values.metrics.port }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
        {{- with .Values.sidecars }}{{ toYaml . | nindent 8 }}{{ end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "firesteel.metadata" (dict "chart" .) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
{{- end }}
