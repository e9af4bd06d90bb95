{{- if .Values.networkPolicy.enabled -}}
{{- $workers := list (dict "podSelector" (dict "matchLabels" (include "mqferry.selector" . | fromYaml))) -}}
{{- $clients := concat $workers .Values.networkPolicy.restFrom -}}
{{- with .Values.serviceMonitor -}}
  {{- if and .enabled .prometheusNamespace -}}
    {{- $clients = append $clients (dict "namespaceSelector" (dict "matchLabels" (dict "kubernetes.io/metadata.name" .prometheusNamespace))) -}}
  {{- end -}}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "mqferry.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "mqferry.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: 8084}]
      from: {{- toYaml $workers | nindent 8 }}
    - ports: [{port: 8083}]
      from: {{- toYaml $clients | nindent 8 }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - to: {{- toYaml $workers | nindent 8 }}
    # DNS. OpenShift's listens on 5353.
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 5353, protocol: UDP}, {port: 5353}]
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
