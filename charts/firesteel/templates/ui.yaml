{{- $ui := include "firesteel.ui" . | fromJson }}
{{- if $ui.enabled }}
{{- /* The account's token reads every log, so the proxy, which faces the network, does not get it. */}}
{{- $sources := list (dict "serviceAccountToken" (dict "path" "token")) (dict "configMap" (dict "name" "kube-root-ca.crt")) }}
{{- $sources = append $sources (dict "downwardAPI" (dict "items" (list (dict "path" "namespace" "fieldRef" (dict "fieldPath" "metadata.namespace"))))) }}
{{- $volumes := list (dict "name" "firesteel-account" "projected" (dict "sources" $sources)) }}
{{- $mounts := list (dict "name" "firesteel-account" "mountPath" "/var/run/secrets/kubernetes.io/serviceaccount" "readOnly" true) }}
{{- $common := list }}
{{- with $ui.oidc.caConfigMap }}
{{- $volumes = append $volumes (dict "name" "firesteel-oidc" "configMap" (dict "name" .)) }}
{{- $common = list (dict "name" "firesteel-oidc" "mountPath" "/etc/firesteel/oidc" "readOnly" true) }}
{{- end }}
{{- /* Of the operator's volumes, the page gets only those that hold the archive and the event logs. */}}
{{- range $url := compact (list .Values.archive.url $ui.eventLogDir) }}
{{- range $mount := $.Values.volumeMounts }}
{{- if hasPrefix (print (trimSuffix "/" (toString $mount.mountPath)) "/") (print (trimPrefix "file://" $url) "/") }}
{{- $mounts = append $mounts (merge (dict "readOnly" true) $mount) | uniq }}
{{- range $.Values.volumes }}{{ if eq .name $mount.name }}{{ $volumes = append $volumes . | uniq }}{{ end }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- $spec := omit (include "firesteel.podSpec" . | fromYaml) "initContainers" "hostNetwork" }}
{{- $_ := set $spec "serviceAccountName" $ui.name }}
{{- $_ := set $spec "automountServiceAccountToken" false }}
{{- $own := dict "image" .Values.image "securityContext" .Values.securityContext "resources" $ui.resources "env" $ui.env }}
{{- with $ui.archiveCredentialsSecret }}{{ $_ := set $own "envFrom" (list (dict "secretRef" (dict "name" .))) }}{{ end }}
apiVersion: apps/v1
kind: Deployment
{{ include "firesteel.metadata" (dict "chart" . "name" $ui.name) }}
spec:
  replicas: {{ int (dig "replicas" 1 $ui) }}
  selector:
    matchLabels: {{ toJson $ui.selector }}
  template:
    metadata:
      labels:
        {{- merge dict $ui.selector ($ui.podLabels | default dict) (include "firesteel.labels" . | fromYaml) | toYaml | nindent 8 }}
      annotations: {{ toJson ($ui.podAnnotations | default dict) }}
    spec:
      {{- toYaml $spec | nindent 6 }}
      affinity: {{ pick .Values.affinity "nodeAffinity" | toJson }}
      volumes:
        {{- toYaml $volumes | nindent 8 }}
      containers:
        - name: ui
          {{- include "firesteel.container" (dict "Values" $own "Chart" .Chart) | nindent 10 }}
          args:
            {{- include "firesteel.uiArguments" . | nindent 12 }}
          volumeMounts:
            {{- concat $mounts $common | toYaml | nindent 12 }}
        - name: oauth2-proxy
          image: {{ $ui.proxy.image | default "quay.io/oauth2-proxy/oauth2-proxy:v7.15.1" | quote }}
          args:
            {{- include "firesteel.proxyArguments" . | nindent 12 }}
          env:
            - name: OAUTH2_PROXY_CLIENT_SECRET
              valueFrom:
                secretKeyRef: {name: {{ quote $ui.secret }}, key: client-secret}
            - name: OAUTH2_PROXY_COOKIE_SECRET
              valueFrom:
                secretKeyRef: {name: {{ quote $ui.secret }}, key: cookie-secret}
            {{- with $ui.proxy.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- range $field, $value := dict "securityContext" .Values.securityContext "resources" $ui.proxy.resources "volumeMounts" $common }}
          {{- with $value }}{{ dict $field . | toYaml | nindent 10 }}{{ end }}
          {{- end }}
          ports:
            - name: http
              containerPort: 4180
          {{- /* The page listens on the pod's loopback alone, so it is probed through the proxy. */}}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /ping, port: http}
            timeoutSeconds: 5
{{- end }}
