{{- $args := list "crds" "adopt" "/input/input.json.gz" }}
{{- range $flag, $value := dict
      "manager" .Values.manager
      "bundle-version" .Values.bundleVersion
      "force" .Values.force
      "strict" .Values.strict
      "ccapio" .Values.ccapio
      "adopt-ipam" .Values.adoptIPAM
      "keep-compatible" .Values.keepCompatible
      "drop-conversion" .Values.dropConversion
      "timeout" .Values.timeout
      "settle" .Values.settle
      "conversion-service" .Values.conversionService
      "webhook-namespace-selector" .Values.webhookNamespaceSelector
      "webhook-object-selector" .Values.webhookObjectSelector
      "contract" .Values.contract }}
{{- if $value }}
{{- $args = append $args (printf "--%s=%v" $flag $value) }}
{{- end }}
{{- end }}
{{- range .Values.alsoUnmanage }}
{{- $args = append $args (print "--also-unmanage=" .) }}
{{- end }}
{{- range $crd, $versions := .Values.contractLabels }}
{{- $args = append $args (print "--contract-label=" $crd "=" $versions) }}
{{- end -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "purser.adopt.name" . | toJson }}
  namespace: {{ .Release.Namespace | toJson }}
  {{- include "purser.adopt.hook" (list . 0) | nindent 2 }}
spec:
  # A pod that was killed is tried again. A refusal, which is exit code 1, is final.
  backoffLimit: 2
  podFailurePolicy:
    rules:
    # An evicted pod also exits with 1, as it is interrupted, so this rule comes first.
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
    - action: FailJob
      onExitCodes: {containerName: adopt, operator: In, values: [1]}
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: {{ include "purser.adopt.name" . | toJson }}
      imagePullSecrets: {{ .Values.imagePullSecrets | default list | toJson }}
      nodeSelector: {{ .Values.nodeSelector | default dict | toJson }}
      tolerations: {{ .Values.tolerations | default list | toJson }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: adopt
        image: {{ toJson .Values.image }}
        imagePullPolicy: {{ .Values.imagePullPolicy | default "IfNotPresent" }}
        command: [purser]
        args:
        {{- /* The kubelet expands $(NAME) in an argument, and reads $$ as $. */}}
        {{- range $args }}
        - {{ replace "$" "$$" . | toJson }}
        {{- end }}
        resources: {{ .Values.resources | default dict | toJson }}
        terminationMessagePolicy: FallbackToLogsOnError
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: input, mountPath: /input, readOnly: true}
      volumes:
      - name: input
        configMap:
          name: {{ include "purser.adopt.name" . | toJson }}
