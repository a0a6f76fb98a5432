{{- $names := .Files.Get "files/names.json" | fromJson }}
{{- $services := $names.services }}
{{- with .Values.conversionService }}
{{- $services = append $services (base .) | uniq }}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "purser.adopt.name" . | toJson }}
  namespace: {{ .Release.Namespace | toJson }}
  {{- include "purser.adopt.hook" (list . -20) | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "purser.adopt.clusterName" . | toJson }}
  {{- include "purser.adopt.hook" (list . -20) | nindent 2 }}
rules:
# The operator's marks may be on any CRD, and any CRD of a group may hold a name.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list]
{{- range $resource, $objects := $names.resources }}
- apiGroups: [{{ eq $resource "customresourcedefinitions" | ternary "apiextensions.k8s.io" "admissionregistration.k8s.io" }}]
  resources: [{{ $resource }}]
  verbs: [get, create, patch]
  resourceNames: {{ toJson $objects }}
{{- end }}
{{- if .Values.checkObjects }}
# To check the stored objects against the new schemas, and to try the conversion webhook on one.
{{- range $group, $plurals := $names.plurals }}
- apiGroups: [{{ toJson $group }}]
  resources: {{ toJson $plurals }}
  verbs: [get, list]
{{- end }}
{{- end }}
{{- if ne .Values.ccapio "off" }}
- apiGroups: [operator.openshift.io]
  resources: [clusterapis]
  verbs: [get, patch]
  resourceNames: [cluster]
- apiGroups: [config.openshift.io]
  resources: [clusteroperators]
  verbs: [get]
  resourceNames: [cluster-api]
{{- with $names.resources.customresourcedefinitions }}
- apiGroups: [apiextensions.openshift.io]
  resources: [compatibilityrequirements]
  verbs: [get]
  resourceNames:
  {{- range . }}
  - {{ print "ccapio-" . | toJson }}
  {{- end }}
{{- end }}
{{- end }}
{{- with $services }}
# To see whether anything serves conversion. The namespace may not exist yet, so a Role would not do.
- apiGroups: [""]
  resources: [services]
  verbs: [get]
  resourceNames: {{ toJson . }}
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "purser.adopt.clusterName" . | toJson }}
  {{- include "purser.adopt.hook" (list . -10) | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "purser.adopt.clusterName" . | toJson }}
subjects:
- kind: ServiceAccount
  name: {{ include "purser.adopt.name" . | toJson }}
  namespace: {{ .Release.Namespace | toJson }}
