{{- $name := include "mqferry.fullname" . -}}
{{- $replicas := int .Values.replicas -}}
{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace $name -}}
  {{- if eq (dig "metadata" "annotations" "mqferry/replicas-value" "" .) (toString $replicas) -}}
    {{- $replicas = int .spec.replicas -}}
  {{- end -}}
{{- end -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "mqferry.metadata" . | nindent 2 }}
  annotations:
    # While the value stays the same, an upgrade keeps the number that `kubectl scale` has set.
    mqferry/replicas-value: {{ int .Values.replicas | quote }}
spec:
  replicas: {{ $replicas }}
  serviceName: {{ $name }}-peers
  # After a crash of all, no worker is ready until a majority has started.
  podManagementPolicy: Parallel
  minReadySeconds: {{ int .Values.minReadySeconds }}
  # Else scaling to zero would delete the connectors.
  persistentVolumeClaimRetentionPolicy: {whenScaled: Retain, whenDeleted: Retain}
  selector:
    matchLabels:
      {{- include "mqferry.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "mqferry.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- $checksum := (include "mqferry.plan" . | fromJson).settings | toJson | sha256sum }}
        {{- merge (dict "checksum/settings" $checksum) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "mqferry.pod" . | nindent 6 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .Values.persistence.size }}
