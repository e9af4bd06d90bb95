{{- define "mqferry.pod" -}}
{{- $plan := include "mqferry.plan" . | fromJson -}}
{{- /*
A stop, in seconds. Each worker first waits for the Service to drop it, then drains its tasks, and then takes
up to 10 to hand over its vote. After a full stop the cluster needs the worker that stopped last, and every
number of replicas has worker 0. So that one waits until the others have drained.
*/ -}}
{{- $unlisted := 2 -}}
{{- $drainMs := get $plan.settings "task.shutdown.graceful.timeout.ms" | int | default 5000 -}}
{{- $drain := div (add $drainMs 999) 1000 -}}
{{- $outlast := add $unlisted $drain 3 -}}
serviceAccountName: {{ include "mqferry.serviceAccount" . }}
automountServiceAccountToken: {{ regexMatch "kubernetes.cluster|Kubernetes(Secret|ConfigMap)ConfigProvider|/secrets/kubernetes.io/serviceaccount" (toJson $plan) }}
{{- /* A Service named connect-x would give CONNECT_X_PORT, which a worker takes for a setting. */}}
enableServiceLinks: false
terminationGracePeriodSeconds: {{ max .Values.terminationGracePeriodSeconds (add $outlast $drain 15) }}
securityContext: {{ toJson .Values.podSecurityContext }}
{{- range list "imagePullSecrets" "affinity" "nodeSelector" "tolerations" "priorityClassName" "schedulerName" "hostAliases" "dnsPolicy" "dnsConfig" }}
{{- if get $.Values . }}
{{ pick $.Values . | toYaml }}
{{- end }}
{{- end }}
topologySpreadConstraints:
  {{- $own := list
    (dict "topologyKey" "topology.kubernetes.io/zone" "maxSkew" 1 "whenUnsatisfiable" .Values.zoneSpreading)
    (dict "topologyKey" "kubernetes.io/hostname" "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway") }}
  {{- range .Values.topologySpreadConstraints | default $own }}
  - {{- toYaml (omit . "labelSelector") | nindent 4 }}
    labelSelector: {{ .labelSelector | default (dict "matchLabels" (include "mqferry.selector" $ | fromYaml)) | toJson }}
  {{- end }}
{{- with $plan.bundles }}
initContainers:
  - name: truststores
    {{- include "mqferry.container" (list $ $plan) | nindent 4 }}
    command: [sh, -c, {{ join " && " . | toJson }}]
{{- end }}
containers:
  - name: worker
    {{- include "mqferry.container" (list . $plan) | nindent 4 }}
    command: [mqferry, worker, /etc/mqferry/settings/worker.properties]
    ports:
      - {name: rest, containerPort: 8083}
      - {name: peers, containerPort: 8084}
    env:
      - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
      - {name: MQFERRY_LOG, value: {{ toJson .Values.logging.level }}}
      {{- if ne .Values.logging.format "text" }}
      - {name: MQFERRY_LOG_FORMAT, value: {{ .Values.logging.format }}}
      {{- end }}
      {{- concat $plan.env .Values.env | toYaml | nindent 6 }}
    {{- with .Values.envFrom }}
    envFrom: {{ toJson . }}
    {{- end }}
    {{- range $probe, $path := dict "livenessProbe" "/health/live" "readinessProbe" "/health/ready" }}
    {{ $probe }}:
      httpGet: {path: {{ $path }}, port: {{ $plan.probePort }}, scheme: {{ $plan.probeScheme }}}
      {{- with get $.Values $probe }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
    {{- end }}
    lifecycle:
      preStop:
        exec:
          command: [sh, -c, 'case $POD_NAME in *-0) sleep {{ $outlast }};; *) sleep {{ $unlisted }};; esac']
volumes:
  - name: settings
    configMap: {name: {{ include "mqferry.fullname" . }}}
  - name: tmp
    emptyDir: {medium: Memory, sizeLimit: {{ quote .Values.tmpDirSizeLimit }}}
  {{- range $path, $source := $plan.mounts }}
  - name: {{ include "mqferry.volumeName" $path }}
    {{- toYaml $source | nindent 4 }}
  {{- end }}
  {{- with .Values.volumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* (root, plan): what the containers have in common. */}}
{{- define "mqferry.container" -}}
{{- $values := (first .).Values -}}
image: {{ include "mqferry.image" (first .) | quote }}
imagePullPolicy: {{ $values.image.pullPolicy }}
securityContext: {{ toJson $values.securityContext }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{ $values.resources | default (dict "requests" (dict "cpu" "100m" "memory" "384Mi")) | toJson }}
volumeMounts:
  - {name: data, mountPath: /var/lib/mqferry}
  - {name: tmp, mountPath: /tmp}
  - {name: settings, mountPath: /etc/mqferry/settings, readOnly: true}
  {{- range $path, $_ := (last .).mounts }}
  - {name: {{ include "mqferry.volumeName" $path }}, mountPath: {{ $path }}, readOnly: true}
  {{- end }}
  {{- with $values.volumeMounts }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}

{{/* A Secret's name need not be valid for a volume. */}}
{{- define "mqferry.volumeName" -}}
files-{{ sha256sum . | trunc 8 }}
{{- end }}
