apiVersion: v1
kind: Service
metadata:
  name: {{ include "mqferry.fullname" . }}-peers
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "mqferry.labels" . | nindent 4 }}
    app.kubernetes.io/component: peers
spec:
  clusterIP: None
  # A worker must find the others in order to become ready.
  publishNotReadyAddresses: true
  selector:
    {{- include "mqferry.selector" . | nindent 4 }}
  ports:
    - {name: rest, port: 8083, targetPort: rest}
    - {name: peers, port: 8084, targetPort: peers}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "mqferry.metadata" . | nindent 2 }}
    {{- with .Values.service.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "mqferry.selector" . | nindent 4 }}
  ports:
    - {name: rest, port: 8083, targetPort: rest}
