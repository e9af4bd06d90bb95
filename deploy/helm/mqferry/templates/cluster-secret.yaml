{{- if not .Values.clusterSecret.secretName -}}
{{- $name := print (include "mqferry.fullname" .) "-cluster" -}}
{{- $key := .Values.clusterSecret.key -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mqferry.labels" . | nindent 4 }}
  annotations:
    # It outlives the release, as the volumes do.
    helm.sh/resource-policy: keep
data:
  {{ quote $key }}: {{ lookup "v1" "Secret" .Release.Namespace $name | dig "data" $key (randAlphaNum 48 | b64enc) }}
{{- end }}
