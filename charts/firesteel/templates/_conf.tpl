{{/* The files of each folder that the operator is given, by the folder's name. */}}
{{- define "firesteel.folders" -}}
{{- $folders := dict -}}
{{- with .Values.sparkConf }}{{ $_ := set $folders "spark-conf" . }}{{ end -}}
{{- with .Values.hadoopConf }}{{ $_ := set $folders "hadoop-conf" . }}{{ end -}}
{{- with .Values.profiles }}{{ $_ := set $folders "profiles" (dict "profiles.yaml" (toYaml (dict "profiles" .))) }}{{ end -}}
{{- with .Values.apacheProperties -}}
{{- /* To Apache's operator, no list means `default`. Here it means all, and a later line wins. */ -}}
{{- $all := or $.Values.namespaces $.Values.namespaceSelector | empty | ternary "spark.kubernetes.operator.watchedNamespaces=*\n" "" -}}
{{- $_ := set $folders "properties" (dict "spark-operator.properties" (print $all (trimPrefix "\ufeff" .))) -}}
{{- end -}}
{{- toJson $folders -}}
{{- end }}

{{/* Changes when the operator must restart to read a file, which it need not for its namespaces or profiles. */}}
{{- define "firesteel.confChecksum" -}}
{{- $fixed := regexReplaceAll "(?m)^\\s*spark.kubernetes.operator.watchedNamespaces.*$" .Values.apacheProperties "" -}}
{{- list .Values.sparkConf .Values.hadoopConf $fixed | toJson | sha256sum -}}
{{- end }}

{{- define "firesteel.checkArchive" -}}
{{- with .Values.archive -}}
{{- if and (not .url) (or .retention .credentialsSecret) }}{{ fail "archive.url: set it, or unset the other values of archive" }}{{ end -}}
{{- $folder := print (trimPrefix "file://" .url) "/" -}}
{{- $isMounted := or (not .url) (contains "://" $folder) -}}
{{- range $.Values.volumeMounts }}{{ if hasPrefix (print (trimSuffix "/" (toString .mountPath)) "/") $folder }}{{ $isMounted = true }}{{ end }}{{ end -}}
{{- if not $isMounted }}{{ fail "archive.url: a folder would be lost with the pod; mount a volume there, with volumes and volumeMounts" }}{{ end -}}
{{- end -}}
{{- end }}

{{- define "firesteel.arguments" -}}
{{- $flags := dict "http-address" (printf ":%d" (int .Values.metrics.port)) "instance" (include "firesteel.instance" .) -}}
{{- $_ := set $flags "kueue" .Values.kueue.enabled -}}
{{- $_ := set $flags "leader-elect" true -}}
{{- $_ := set $flags "leader-election-lock-name" (include "firesteel.name" .) -}}
{{- $_ := set $flags "leader-election-lock-namespace" .Release.Namespace -}}
{{- $apis := (include "firesteel.scope" . | fromJson).apis -}}
{{- $optional := dict "api" (eq (len $apis) 1 | ternary (first $apis) "") "namespaces" .Values.namespaces "namespace-selector" .Values.namespaceSelector "selector" .Values.selector "archive" .Values.archive.url "archive-retention" .Values.archive.retention -}}
{{- $_ := set $optional "default-service-account" .Values.sparkAccounts.default -}}
{{- $_ := set $optional "ingress-gateway" .Values.ingressGateway -}}
{{- /* An upgrade with --reuse-values brings no defaults for values that the old chart lacked. */ -}}
{{- $events := .Values.events | default dict -}}
{{- $_ := set $optional "excluded-event-reasons" $events.excludedReasons -}}
{{- $_ := set $optional "enable-events" (dig "enabled" true $events | ternary "" "false") -}}
{{- include "firesteel.checkArchive" . -}}
{{- range $name, $value := $optional }}{{ with $value }}{{ $_ := set $flags $name . }}{{ end }}{{ end -}}
{{- if .Values.sparkConf }}{{ $_ := set $flags "spark-conf-dir" "/etc/firesteel/spark-conf" }}{{ end -}}
{{- if .Values.hadoopConf }}{{ $_ := set $flags "hadoop-conf-dir" "/etc/firesteel/hadoop-conf" }}{{ end -}}
{{- if .Values.profiles }}{{ $_ := set $flags "profiles" "/etc/firesteel/profiles/profiles.yaml" }}{{ end -}}
{{- if .Values.apacheProperties }}{{ $_ := set $flags "properties" "/etc/firesteel/properties/spark-operator.properties" }}{{ end -}}
{{- range $name, $value := .Values.settings -}}
{{- if or (hasKey $flags $name) (hasKey $optional $name) (has $name (list "leader-election" "health-probe-bind-address")) -}}
{{- fail (printf "settings.%s: the chart sets this flag, and the rights that go with it, from its other values" $name) -}}
{{- end -}}
{{- if not (kindIs "invalid" $value) }}{{ $_ := set $flags $name $value }}{{ end -}}
{{- end -}}
- operator
{{- range $name, $value := $flags }}
{{- $isList := and (kindIs "slice" $value) (ne $name "ingress-tls") }}
{{- $text := kindIs "string" $value | ternary $value ($isList | ternary (join "," $value) (toJson $value)) }}
- {{ printf "--%s=%s" $name $text | toJson }}
{{- end }}
{{- end }}
