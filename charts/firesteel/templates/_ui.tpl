{{/* The page's values, checked. An upgrade with --reuse-values brings no defaults, so any of them may be missing. */}}
{{- define "firesteel.ui" -}}
{{- $ui := merge (deepCopy (.Values.ui | default dict)) (dict "oidc" dict "ingress" dict "proxy" dict "serviceAccount" dict) -}}
{{- if $ui.enabled -}}
{{- $needed := dict "url" $ui.url "secret" $ui.secret "oidc.issuerUrl" $ui.oidc.issuerUrl "oidc.clientId" $ui.oidc.clientId -}}
{{- range $name, $value := $needed -}}
{{- if not $value }}{{ fail (printf "ui.%s: set it, since a shared page must be able to tell who is asking" $name) }}{{ end -}}
{{- end -}}
{{- if and .Values.archive.credentialsSecret (not $ui.archiveCredentialsSecret) -}}
{{- fail "ui.archiveCredentialsSecret: name a Secret whose keys can read the archive; the page is not given the operator's, which can write" -}}
{{- end -}}
{{- $_ := set $ui "url" (trimSuffix "/" $ui.url) -}}
{{- $_ := set $ui "host" (urlParse $ui.url).hostname -}}
{{- $_ := set $ui "name" (print (include "firesteel.name" .) "-ui") -}}
{{- $_ := set $ui "selector" (set (include "firesteel.selector" . | fromYaml) "app.kubernetes.io/component" "ui") -}}
{{- end -}}
{{- toJson $ui -}}
{{- end }}

{{/* All that the page reads in a namespace. */}}
{{- define "firesteel.uiRules" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods/log, namespaces]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [list]
{{- if .Values.apis.apache }}
- apiGroups: [spark.apache.org]
  resources: [sparkapplications, sparkclusters]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [list, watch]
{{- end }}
{{- if .Values.apis.kubeflow }}
- apiGroups: [sparkoperator.k8s.io]
  resources: [sparkapplications, scheduledsparkapplications, sparkconnects]
  verbs: [get, list, watch]
{{- end }}
{{- end }}

{{/* A review is a question, and stores nothing. */}}
{{- define "firesteel.uiReviewRules" }}
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}

{{- define "firesteel.uiArguments" -}}
{{- $ui := include "firesteel.ui" . | fromJson -}}
{{- $scope := include "firesteel.scope" . | fromJson -}}
{{- $flags := dict "namespaces" (join "," $scope.namespaces) "selector" .Values.selector "archive" .Values.archive.url "history-url" $ui.historyUrl "event-log-dir" $ui.eventLogDir -}}
{{- if eq (len $scope.apis) 1 }}{{ $_ := set $flags "api" (first $scope.apis) }}{{ end -}}
{{- range $name, $value := pick $ui.oidc "issuerUrl" "clientId" "usernameClaim" "usernamePrefix" "groupsClaim" "groupsPrefix" -}}
{{- $_ := set $flags (print "oidc-" (kebabcase $name)) $value -}}
{{- end -}}
- ui
- --port=8040
{{- if not $scope.namespaces }}
- --all-namespaces
{{- end }}
{{- range $name, $value := $flags }}
{{- with $value }}
- {{ printf "--%s=%s" $name . | toJson }}
{{- end }}
{{- end }}
{{- range $claim, $value := $ui.oidc.requiredClaims }}
- {{ printf "--oidc-required-claim=%s=%s" $claim $value | toJson }}
{{- end }}
{{- if $ui.oidc.caConfigMap }}
- --oidc-ca-file=/etc/firesteel/oidc/ca.crt
{{- end }}
{{- end }}

{{/* The proxy signs people in and passes their ID token on. The page itself decides whom to answer. */}}
{{- define "firesteel.proxyArguments" -}}
{{- $ui := include "firesteel.ui" . | fromJson -}}
{{- $isSecure := hasPrefix "https:" $ui.url -}}
- --http-address=:4180
- --upstream=http://127.0.0.1:8040/
- --provider=oidc
- {{ print "--oidc-issuer-url=" $ui.oidc.issuerUrl | toJson }}
- {{ print "--client-id=" $ui.oidc.clientId | toJson }}
- {{ print "--scope=" ($ui.oidc.scope | default "openid email profile") | toJson }}
- {{ print "--redirect-url=" $ui.url "/oauth2/callback" | toJson }}
- --code-challenge-method=S256
- --approval-prompt=auto
- --skip-provider-button
- --email-domain=*
{{- /* The proxy would otherwise turn away someone who has no email, though the cluster needs none. */}}
- {{ print "--oidc-email-claim=" ($ui.oidc.usernameClaim | default "sub") | toJson }}
- --cookie-name={{ $isSecure | ternary "__Host-firesteel" "firesteel" }}
- --cookie-secure={{ $isSecure }}
- --cookie-samesite=lax
- --cookie-refresh=2m
- --cookie-csrf-per-request
- --cookie-csrf-per-request-limit=8
- --pass-authorization-header
- --pass-basic-auth=false
- --pass-user-headers=false
{{- /* A script has no session, and its own token must reach the page. */}}
- --skip-auth-route=GET=^/(api/.*|readyz|signed-out)$
- --skip-auth-strip-headers=false
- --upstream-timeout=60s
- --request-logging=false
{{- if $ui.oidc.caConfigMap }}
- --provider-ca-file=/etc/firesteel/oidc/ca.crt
{{- end }}
{{- range $ui.proxy.args }}
- {{ toJson . }}
{{- end }}
{{- end }}
