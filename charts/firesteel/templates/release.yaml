{{- /* Takes our finalizers off what no operator will serve, while the rights to do so still exist. */}}
{{- $scope := include "firesteel.scope" . | fromJson }}
{{- $live := lookup "apps/v1" "Deployment" .Release.Namespace (include "firesteel.name" .) }}
{{- $former := dig "metadata" "annotations" "firesteel.dev/scope" (toJson $scope) $live | fromJson }}
{{- $jobs := dict "release" (merge (dict "hook" "pre-delete") $scope) }}
{{- $departed := $former.namespaces }}
{{- range $scope.namespaces }}{{ $departed = without $departed . }}{{ end }}
{{- if and $scope.namespaces (or $departed (not $former.namespaces)) }}
{{- $_ := set $jobs "drop-namespaces" (dict "hook" "pre-upgrade" "apis" $former.apis "namespaces" $departed "except" $scope.namespaces) }}
{{- end }}
{{- range $former.apis }}
{{- if not (has . $scope.apis) }}
{{- $_ := set $jobs "drop-api" (dict "hook" "pre-upgrade" "apis" (list .) "namespaces" $former.namespaces) }}
{{- end }}
{{- end }}
{{- range $name, $job := $jobs }}
---
apiVersion: batch/v1
kind: Job
{{ include "firesteel.metadata" (dict "chart" $ "suffix" (print "-" $name) "annotations" (dict "helm.sh/hook" $job.hook "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded")) }}
spec:
  backoffLimit: 2
  template:
    metadata:
      labels:
        {{- merge (dict "app.kubernetes.io/component" "release") $.Values.podLabels (include "firesteel.labels" $ | fromYaml) | toYaml | nindent 8 }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- /* Init containers prepare the operator, and need its volumes. */}}
      {{- omit (include "firesteel.podSpec" $ | fromYaml) "initContainers" | toYaml | nindent 6 }}
      affinity: {{ pick $.Values.affinity "nodeAffinity" | toJson }}
      restartPolicy: Never
      containers:
        - name: release
          {{- include "firesteel.container" $ | nindent 10 }}
          args:
            - release
            - --skip-forbidden
            - --instance={{ include "firesteel.instance" $ }}
            - --pause={{ $.Release.Namespace }}/{{ include "firesteel.name" $ }}
            {{- if and (eq $name "release") (not $.Values.kueue.enabled) }}
            - --no-workloads
            {{- end }}
            {{- if eq (len $job.apis) 1 }}
            - --api={{ first $job.apis }}
            {{- end }}
            {{- range $flag := list "namespaces" "except" }}
            {{- with get $job $flag }}
            - --{{ $flag }}={{ join "," . }}
            {{- end }}
            {{- end }}
{{- end }}
