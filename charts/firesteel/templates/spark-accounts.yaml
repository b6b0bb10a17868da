{{- /* Running drivers depend on these, so they outlast the release. */}}
{{- $kept := include "firesteel.kept" . | fromYaml }}
{{- with $accounts := .Values.sparkAccounts }}
{{- if .create }}
{{- range $namespace := .namespaces | default $.Values.namespaces | default (list $.Release.Namespace) }}
{{- range $accounts.names }}
{{- if include "firesteel.mayManage" (dict "chart" $ "found" (lookup "v1" "ServiceAccount" $namespace .)) }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "firesteel.metadata" (dict "chart" $ "name" . "namespace" $namespace "annotations" (merge dict $kept $accounts.annotations)) }}
{{- end }}
{{- end }}
{{- if $.Values.rbac.create }}
{{- include "firesteel.grant" (dict "chart" $ "suffix" "-driver" "namespace" $namespace "annotations" $kept "accounts" $accounts.names "rules" (include "firesteel.driverRules" $)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
