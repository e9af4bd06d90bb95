{{/* Kubernetes cannot label the pods of a StatefulSet whose name is longer than 52. */}}
{{- define "mqferry.fullname" -}}
{{- $named := ternary .Release.Name (print .Release.Name "-mqferry") (contains "mqferry" .Release.Name) -}}
{{- .Values.fullnameOverride | default $named | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "mqferry.peers" -}}
{{ include "mqferry.fullname" . }}-peers.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "mqferry.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "mqferry.fullname" .) }}
{{- end }}

{{- define "mqferry.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{- define "mqferry.selector" -}}
app.kubernetes.io/name: mqferry
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "mqferry.labels" -}}
{{ include "mqferry.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* The name, namespace and labels of most objects. */}}
{{- define "mqferry.metadata" -}}
name: {{ include "mqferry.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "mqferry.labels" . | nindent 2 }}
{{- end }}
