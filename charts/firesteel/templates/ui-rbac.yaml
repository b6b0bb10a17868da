{{- $ui := include "firesteel.ui" . | fromJson }}
{{- if $ui.enabled }}
apiVersion: v1
kind: ServiceAccount
{{ include "firesteel.metadata" (dict "chart" . "name" $ui.name "annotations" $ui.serviceAccount.annotations) }}
{{- if .Values.rbac.create }}
{{- $grant := dict "chart" . "name" (print (include "firesteel.uniqueName" .) ":ui") "account" $ui.name }}
{{- $ofJobs := include "firesteel.uiRules" . }}
{{- $ofCluster := include "firesteel.uiReviewRules" . }}
{{- with (include "firesteel.scope" . | fromJson).namespaces }}
{{- range . }}
{{- include "firesteel.grant" (merge (dict "namespace" . "rules" $ofJobs) $grant) }}
{{- end }}
{{- else }}
{{- $ofCluster = print $ofJobs $ofCluster }}
{{- end }}
{{- include "firesteel.grant" (merge (dict "namespace" "" "rules" $ofCluster) $grant) }}
{{- end }}
{{- end }}
