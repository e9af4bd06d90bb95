{{- if .Values.serviceMonitor.enabled -}}
{{- $given := .Values.serviceMonitor.endpoint -}}
{{- $config := .Values.config -}}
{{- $needsLogin := or .Values.rest.users.secretName .Values.rest.tokens.secretName
  (get $config "rest.auth.basic.file") (get $config "rest.auth.tokens.file") (get $config "rest.auth.jwt.jwks") -}}
{{- $hasLogin := or $given.basicAuth $given.authorization $given.bearerTokenSecret $given.oauth2 ($given.tlsConfig).cert -}}
{{- if and $needsLogin (not $hasLogin) (ne (toString (get $config "rest.auth.metrics.public")) "true") -}}
  {{- fail "the metrics need a login: give serviceMonitor.endpoint one, or set rest.auth.metrics.public in config" -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "mqferry.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  # One Service of the two, or each worker would be scraped twice.
  selector:
    matchLabels:
      {{- include "mqferry.selector" . | nindent 6 }}
      app.kubernetes.io/component: peers
  endpoints:
    - {{- $own := dict "port" "rest" "path" "/metrics" "scheme" (ternary "http" "https" (not .Values.rest.tls.secretName)) }}
      {{- merge (omit $given "relabelings") $own | toYaml | nindent 6 }}
      relabelings:
        # The dashboard and the alerts take a namespace and a job for one cluster.
        - {action: replace, targetLabel: job, replacement: {{ include "mqferry.fullname" . }}}
        # Strimzi's dashboard selects by these.
        - {action: replace, targetLabel: strimzi_io_cluster, replacement: {{ include "mqferry.fullname" . }}}
        - {action: replace, targetLabel: strimzi_io_kind, replacement: KafkaConnect}
        - {action: replace, targetLabel: kubernetes_pod_name, sourceLabels: [__meta_kubernetes_pod_name]}
        {{- with $given.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
