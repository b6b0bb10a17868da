{{- /* Templates, unlike a crds folder, let the values choose and an upgrade bring them up to date. */}}
{{- if .Values.crds.install }}
{{- range (include "firesteel.scope" . | fromJson).apis }}
{{- range printf "files/crds/%s.yaml" . | $.Files.Get | trimPrefix "---\n" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- $found := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- if include "firesteel.mayManage" (dict "chart" $ "found" $found) }}
{{- $_ := include "firesteel.kept" $ | fromYaml | merge ($crd.metadata.annotations | default dict) | set $crd.metadata "annotations" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
