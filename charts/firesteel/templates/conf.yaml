{{- range $name, $files := include "firesteel.folders" . | fromJson }}
---
apiVersion: v1
kind: ConfigMap
{{ include "firesteel.metadata" (dict "chart" $ "suffix" (print "-" $name)) }}
data: {{ toJson $files }}
{{- end }}
