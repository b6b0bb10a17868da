{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "firesteel.metadata" (dict "chart" . "name" (include "firesteel.account" .) "annotations" .Values.serviceAccount.annotations) }}
{{- end }}
{{- if .Values.rbac.create }}
{{- $ofJobs := include "firesteel.jobRules" . }}
{{- $ofCluster := include "firesteel.clusterRules" . }}
{{- if include "firesteel.isNamespaced" . }}
{{- range .Values.namespaces }}
{{- include "firesteel.grant" (dict "chart" $ "name" (include "firesteel.uniqueName" $) "namespace" . "rules" $ofJobs) }}
{{- end }}
{{- else }}
{{- $ofCluster = print $ofJobs $ofCluster }}
{{- end }}
{{- with $ofCluster }}
{{- include "firesteel.grant" (dict "chart" $ "name" (include "firesteel.uniqueName" $) "namespace" "" "rules" .) }}
{{- end }}
{{- include "firesteel.grant" (dict "chart" . "name" (print (include "firesteel.name" .) "-lease") "namespace" .Release.Namespace "rules" (include "firesteel.leaseRules" .)) }}
{{- end }}
