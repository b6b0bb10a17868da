{{- /* Running drivers depend on these, so they outlast the release. */}}
{{- $kept := include "firesteel.kept" . | fromYaml }}
{{- $accounts := .Values.sparkAccounts }}
{{- range $namespace := $accounts.namespaces | default .Values.namespaces | default (list .Release.Namespace) }}
{{- range $accounts.create | ternary $accounts.names list }}
{{- if include "firesteel.mayManage" (dict "chart" $ "found" (lookup "v1" "ServiceAccount" $namespace .)) }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "firesteel.metadata" (dict "chart" $ "name" . "namespace" $namespace "annotations" (merge dict $kept $accounts.annotations)) }}
{{- end }}
{{- end }}
{{- if and $accounts.bind $.Values.rbac.create }}
{{- include "firesteel.grant" (dict "chart" $ "name" (print (include "firesteel.uniqueName" $) "-driver") "namespace" $namespace "annotations" $kept "accounts" $accounts.names "rules" (include "firesteel.driverRules" $)) }}
{{- end }}
{{- end }}
