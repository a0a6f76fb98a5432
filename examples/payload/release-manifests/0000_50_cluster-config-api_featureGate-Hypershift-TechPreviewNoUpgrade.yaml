apiVersion: config.openshift.io/v1
kind: FeatureGate
metadata:
  name: cluster
  annotations:
    include.release.openshift.io/ibm-cloud-managed: false-except-for-the-config-operator
    release.openshift.io/feature-set: TechPreviewNoUpgrade
spec: {featureSet: TechPreviewNoUpgrade}
status:
  featureGates:
  - version: ""
    enabled:
    - name: TideTables
