{{/* (plan, values): TLS and the login to Kafka. */}}
{{- define "mqferry.planKafka" -}}
{{- $plan := first . -}}
{{- $tls := (last .).tls -}}
{{- $login := (last .).authentication -}}
{{- $type := $login.type | default "" -}}
{{- $kafka := "org.apache.kafka.common.security." -}}

{{- with $tls.trustedCertificates -}}
  {{- $_ := set $plan.settings "ssl.truststore.location" (include "mqferry.truststore" (list $plan "connect-certs" .)) -}}
{{- end -}}

{{- if eq $type "tls" -}}
  {{- with $login.certificateAndKey -}}
    {{- include "mqferry.setFromSecret" (list $plan "ssl.keystore.key" .secretName .key) -}}
    {{- include "mqferry.setFromSecret" (list $plan "ssl.keystore.certificate.chain" .secretName .certificate) -}}
  {{- end -}}
{{- else if eq $type "custom" -}}
  {{- range $key, $value := $login.config -}}
    {{- if hasKey $plan.settings $key -}}
      {{- fail (printf "authentication.config must not have %s, because the chart sets it from other values" $key) -}}
    {{- end -}}
    {{- $_ := set $plan.settings $key $value -}}
  {{- end -}}
{{- else if eq $type "oauth" -}}
  {{- $_ := set $plan.settings "sasl.mechanism" "OAUTHBEARER" -}}
  {{- $_ := set $plan.settings "sasl.login.callback.handler.class" "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler" -}}
  {{- $texts := dict
    "oauth.token.endpoint.uri" $login.tokenEndpointUri
    "oauth.client.id" $login.clientId
    "oauth.scope" $login.scope
    "oauth.audience" $login.audience
    "oauth.access.token.location" $login.accessTokenLocation
    "oauth.password.grant.username" $login.username -}}
  {{- range $name, $value := $login.saslExtensions -}}
    {{- $_ := set $texts (print "oauth.sasl.extension." $name) $value -}}
  {{- end -}}
  {{- with $login.tlsTrustedCertificates -}}
    {{- $_ := set $texts "oauth.ssl.truststore.location" (include "mqferry.truststore" (list $plan "oauth-certs" .)) -}}
  {{- end -}}
  {{- $secrets := dict
    "oauth.client.secret" $login.clientSecret
    "oauth.refresh.token" $login.refreshToken
    "oauth.access.token" $login.accessToken
    "oauth.password.grant.password" $login.passwordSecret -}}
  {{- include "mqferry.jaas" (list $plan (print $kafka "oauthbearer.OAuthBearerLoginModule") $texts $secrets) -}}
{{- else if $type -}}
  {{- $_ := set $plan.settings "sasl.mechanism" (upper $type) -}}
  {{- $module := print $kafka (ternary "plain.PlainLoginModule" "scram.ScramLoginModule" (eq $type "plain")) -}}
  {{- include "mqferry.jaas" (list $plan $module (dict "username" $login.username) (dict "password" $login.passwordSecret)) -}}
{{- end -}}

{{- $isEncrypted := or $tls.enabled $tls.trustedCertificates (eq $type "tls") -}}
{{- if or $login.sasl (not (has $type (list "" "tls" "custom"))) -}}
  {{- $_ := set $plan.settings "security.protocol" (ternary "SASL_PLAINTEXT" "SASL_SSL" (not $isEncrypted)) -}}
{{- else if $isEncrypted -}}
  {{- $_ := set $plan.settings "security.protocol" "SSL" -}}
{{- end -}}
{{- end }}

{{/* (plan, module, options, options from Secrets) */}}
{{- define "mqferry.jaas" -}}
{{- $plan := first . -}}
{{- $line := print (index . 1) " required" -}}
{{- range $option, $text := index . 2 -}}
  {{- if $text -}}
    {{- /* JAAS's escapes, and then the kubelet's. */ -}}
    {{- $line = printf "%s %s=\"%s\"" $line $option ($text | replace "\\" "\\\\" | replace "\"" "\\\"" | replace "$" "$$") -}}
  {{- end -}}
{{- end -}}
{{- range $option, $secret := index . 3 -}}
  {{- if $secret -}}
    {{- $variable := print "KAFKA_LOGIN_" (upper $option | replace "." "_") -}}
    {{- include "mqferry.secretVariable" (list $plan $variable $secret.secretName ($secret.key | default $secret.password)) -}}
    {{- $line = printf "%s %s=\"$(%s)\"" $line $option $variable -}}
  {{- end -}}
{{- end -}}
{{- include "mqferry.setExpanded" (list $plan "sasl.jaas.config" (print $line ";")) -}}
{{- end }}

{{/*
(plan, folder, certificates): mounts them, and gives the path of one file that has them all. A lone
certificate is read in its mount, so that the worker sees it renewed.
*/}}
{{- define "mqferry.truststore" -}}
{{- $plan := first . -}}
{{- $folder := index . 1 -}}
{{- $paths := list -}}
{{- range last . -}}
  {{- $mount := printf "/opt/kafka/%s/%s" $folder .secretName -}}
  {{- $_ := set $plan.mounts $mount (dict "secret" (dict "secretName" .secretName)) -}}
  {{- $paths = append $paths (print $mount "/" (.certificate | default .pattern)) -}}
{{- end -}}
{{- if and (eq (len $paths) 1) (first (last .)).certificate -}}
  {{- first $paths -}}
{{- else -}}
  {{- $bundle := printf "/tmp/%s.pem" $folder -}}
  {{- /* Unlike cat, grep ends each file with a line break. */ -}}
  {{- $_ := set $plan "bundles" (append $plan.bundles (printf "grep -h '' %s >%s" (join " " $paths) $bundle)) -}}
  {{- $bundle -}}
{{- end -}}
{{- end }}
