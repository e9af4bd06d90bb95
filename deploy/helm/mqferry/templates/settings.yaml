apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "mqferry.metadata" . | nindent 2 }}
data:
  worker.properties: |
    {{- range $key, $value := (include "mqferry.plan" . | fromJson).settings }}
    {{ $key }}={{ include "mqferry.text" $value | replace "\\" "\\\\" | replace "\n" "\\n" | replace "\r" "\\r" }}
    {{- end }}
