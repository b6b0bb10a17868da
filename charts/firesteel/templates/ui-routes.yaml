{{- $ui := include "firesteel.ui" . | fromJson }}
{{- if $ui.enabled }}
apiVersion: v1
kind: Service
{{ include "firesteel.metadata" (dict "chart" . "name" $ui.name) }}
spec:
  selector: {{ toJson $ui.selector }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- if $ui.ingress.enabled }}
{{- /* A login's cookie holds its tokens, and is often larger than the headers that nginx takes of itself. */}}
{{- $annotations := merge dict ($ui.ingress.annotations | default dict) (dict "nginx.ingress.kubernetes.io/proxy-buffer-size" "16k") }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "firesteel.metadata" (dict "chart" . "name" $ui.name "annotations" $annotations) }}
spec:
  {{- with $ui.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ui.ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $ui.host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $ui.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ quote $ui.name }}, port: {name: http}}
{{- end }}
{{- with $ui.gateway }}
{{- $parts := splitList "/" . }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "firesteel.metadata" (dict "chart" $ "name" $ui.name) }}
spec:
  parentRefs:
    - namespace: {{ index $parts 0 | quote }}
      name: {{ index $parts 1 | quote }}
      {{- if eq (len $parts) 3 }}
      sectionName: {{ index $parts 2 | quote }}
      {{- end }}
  hostnames: [{{ quote $ui.host }}]
  rules:
    - backendRefs: [{name: {{ quote $ui.name }}, port: 80}]
      {{- /* A request waits up to 20 s for a change, which is longer than some gateways allow of themselves. */}}
      timeouts: {request: 130s}
{{- end }}
{{- end }}
