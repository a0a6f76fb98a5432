# The provider's admission webhook, which purser keeps away from the cluster's own machines.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: boats
  annotations:
    service.beta.openshift.io/inject-cabundle: "true"
webhooks:
- name: validate.boats.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {namespace: boats, name: webhook, path: /validate}
  rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    apiVersions: ["*"]
    resources: [boatmachines]
    operations: [CREATE, UPDATE]
