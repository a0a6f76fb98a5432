{{/* A Job's name must fit a label value. */}}
{{- define "purser.adopt.name" -}}
{{ printf "%s-%s" .Release.Name .Chart.Name | replace "." "-" | trunc 57 | trimSuffix "-" }}-adopt
{{- end }}

{{/* Releases of one name in different namespaces must not share their permissions. */}}
{{- define "purser.adopt.clusterName" -}}
{{ .Release.Namespace }}:{{ include "purser.adopt.name" . }}
{{- end }}

{{/* Takes the root context and a weight. A hook that failed stays, for its log, until the next try. */}}
{{- define "purser.adopt.hook" -}}
{{- $root := index . 0 -}}
labels:
  app.kubernetes.io/name: {{ $root.Chart.Name | toJson }}
  app.kubernetes.io/instance: {{ $root.Release.Name | toJson }}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-weight: {{ index . 1 | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
