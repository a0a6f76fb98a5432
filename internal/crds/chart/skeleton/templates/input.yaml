apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "purser.adopt.name" . | toJson }}
  namespace: {{ .Release.Namespace | toJson }}
  {{- include "purser.adopt.hook" (list . -20) | nindent 2 }}
binaryData:
  input.json.gz: {{ .Files.Get "files/input.json.gz" | b64enc }}
