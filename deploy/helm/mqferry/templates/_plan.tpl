{{/*
What the values mean for a worker, as JSON:

  settings   its properties file
  env        its variables
  mounts     the source of each volume, by path
  bundles    commands that join certificates into one file, before it starts
  probePort  and probeScheme

Secrets reach a worker as variables. Files would need a config provider, which any connector could use too.
*/}}
{{- define "mqferry.plan" -}}
{{- $plan := dict "settings" dict "env" list "mounts" dict "bundles" list "fromEnv" dict -}}
{{- $_ := merge $plan.settings (dict
  "bootstrap.servers" (required "bootstrapServers is required" .Values.bootstrapServers)
  "group.id" (.Values.groupId | default (print .Release.Namespace "-" (include "mqferry.fullname" .)))
  "data.dir" "/var/lib/mqferry/data"
  "cluster.listen" ":8084"
  "cluster.seeds" (include "mqferry.peers" .)) -}}
{{- with .Values.clusterSecret -}}
  {{- $name := .secretName | default (print (include "mqferry.fullname" $) "-cluster") -}}
  {{- include "mqferry.setFromSecret" (list $plan "cluster.secret" $name .key) -}}
{{- end -}}
{{- include "mqferry.setExpanded" (list $plan "rest.advertised.host.name" (print "$(POD_NAME)." (include "mqferry.peers" .))) -}}
{{- if .Values.connectorResources.enabled -}}
  {{- $_ := set $plan.settings "kubernetes.cluster" (.Values.connectorResources.cluster | default (include "mqferry.fullname" .)) -}}
{{- end -}}
{{- include "mqferry.planRest" (list $plan .Values) -}}
{{- include "mqferry.planKafka" (list $plan .Values) -}}

{{- range $key, $value := .Values.config -}}
  {{- if or (hasKey $plan.settings $key) (hasKey $plan.fromEnv $key) -}}
    {{- fail (printf "config must not have %s, because the chart sets it from other values" $key) -}}
  {{- end -}}
  {{- $_ := set $plan.settings $key $value -}}
{{- end -}}

{{- if .Values.kubernetesProviders.secrets -}}
  {{- include "mqferry.declareProvider" (list $plan.settings "secrets" "KubernetesSecretConfigProvider") -}}
{{- end -}}
{{- if .Values.kubernetesProviders.configMaps -}}
  {{- include "mqferry.declareProvider" (list $plan.settings "configmaps" "KubernetesConfigMapConfigProvider") -}}
{{- end -}}
{{- range .Values.externalConfiguration.volumes -}}
  {{- $_ := set $plan.mounts (print "/opt/kafka/external-configuration/" .name) (omit . "name") -}}
{{- end -}}
{{- toJson $plan -}}
{{- end }}

{{- define "mqferry.planRest" -}}
{{- $plan := first . -}}
{{- $values := last . -}}
{{- $_ := set $plan.settings "listeners" "http://:8083" -}}
{{- $_ := set (set $plan "probePort" "rest") "probeScheme" "HTTP" -}}
{{- with $values.rest.tls.secretName -}}
  {{- include "mqferry.setFromSecret" (list $plan "listeners.https.ssl.keystore.key" . "tls.key") -}}
  {{- include "mqferry.setFromSecret" (list $plan "listeners.https.ssl.keystore.certificate.chain" . "tls.crt") -}}
  {{- $clientAuth := get $values.config "listeners.https.ssl.client.auth" | default (get $values.config "ssl.client.auth") -}}
  {{- if eq (lower (toString $clientAuth)) "required" -}}
    {{- /* A probe has no certificate. All else on this listener still needs a login. */ -}}
    {{- $_ := set $plan.settings "listeners" "https://:8083,http://:8085" -}}
    {{- $_ := set $plan "probePort" 8085 -}}
  {{- else -}}
    {{- $_ := set $plan.settings "listeners" "https://:8083" -}}
    {{- $_ := set $plan "probeScheme" "HTTPS" -}}
  {{- end -}}
{{- end -}}
{{- range $kind, $key := dict "users" "rest.auth.basic.file" "tokens" "rest.auth.tokens.file" -}}
  {{- $logins := get $values.rest $kind -}}
  {{- if $logins.secretName -}}
    {{- $item := dict "key" $logins.key "path" $logins.key -}}
    {{- $_ := set $plan.mounts (print "/etc/mqferry/" $kind) (dict "secret" (dict "secretName" $logins.secretName "items" (list $item))) -}}
    {{- $_ := set $plan.settings $key (printf "/etc/mqferry/%s/%s" $kind $logins.key) -}}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* (settings, alias, class) */}}
{{- define "mqferry.declareProvider" -}}
{{- $settings := index . 0 -}}
{{- $alias := index . 1 -}}
{{- $class := print "io.strimzi.kafka." (index . 2) -}}
{{- if not (has $class (values $settings)) -}}
  {{- $key := printf "config.providers.%s.class" $alias -}}
  {{- if hasKey $settings $key -}}
    {{- fail (printf "config gives the alias %s to another provider, so declare %s there under an alias of your own" $alias $class) -}}
  {{- end -}}
  {{- $_ := set $settings $key $class -}}
  {{- $_ := set $settings "config.providers" (list (get $settings "config.providers") $alias | compact | join ",") -}}
{{- end -}}
{{- end }}

{{/* (plan, variable, Secret, its key) */}}
{{- define "mqferry.secretVariable" -}}
{{- $plan := first . -}}
{{- $source := dict "secretKeyRef" (dict "name" (index . 2) "key" (index . 3)) -}}
{{- $_ := set $plan "env" (append $plan.env (dict "name" (index . 1) "valueFrom" $source)) -}}
{{- end }}

{{/* (plan, setting, Secret, its key) */}}
{{- define "mqferry.setFromSecret" -}}
{{- $plan := first . -}}
{{- $_ := set $plan.fromEnv (index . 1) true -}}
{{- include "mqferry.secretVariable" (list $plan (include "mqferry.variable" (index . 1)) (index . 2) (index . 3)) -}}
{{- end }}

{{/* (plan, setting, value in which the kubelet replaces $(NAME)) */}}
{{- define "mqferry.setExpanded" -}}
{{- $plan := first . -}}
{{- $_ := set $plan.fromEnv (index . 1) true -}}
{{- $_ := set $plan "env" (append $plan.env (dict "name" (include "mqferry.variable" (index . 1)) "value" (index . 2))) -}}
{{- end }}

{{- define "mqferry.variable" -}}
CONNECT_{{ upper . | replace "." "_" }}
{{- end }}

{{/* Helm reads numbers as floats, and only toJson writes a large one without an exponent. */}}
{{- define "mqferry.text" -}}
{{ if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end }}
{{- end }}
