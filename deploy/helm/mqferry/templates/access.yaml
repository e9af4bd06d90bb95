{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "mqferry.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mqferry.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}
{{- $readable := dict "secrets" .Values.kubernetesProviders.secrets "configmaps" .Values.kubernetesProviders.configMaps }}
{{- if or (values $readable | compact) .Values.connectorResources.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "mqferry.metadata" . | nindent 2 }}
rules:
  {{- range $resource, $names := $readable }}
  {{- /* A rule with no names would allow them all. */}}
  {{- if $names }}
  - {apiGroups: [""], resources: [{{ $resource }}], resourceNames: {{ toJson $names }}, verbs: [get]}
  {{- end }}
  {{- end }}
  {{- if .Values.connectorResources.enabled }}
  {{- $groups := "[kafka.strimzi.io, eventstreams.ibm.com]" }}
  - {apiGroups: {{ $groups }}, resources: [kafkaconnectors], verbs: [list, watch, patch]}
  - {apiGroups: {{ $groups }}, resources: [kafkaconnectors/status], verbs: [update]}
  - {apiGroups: {{ $groups }}, resources: [kafkaconnects], verbs: [list, watch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "mqferry.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "mqferry.fullname" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "mqferry.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
