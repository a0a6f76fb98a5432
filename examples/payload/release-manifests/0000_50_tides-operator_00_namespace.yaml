# Fault: with the gate on, this and the harbour operator's copy fight over a label.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-harbour
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
    release.openshift.io/feature-gate: TideTables
  labels:
    openshift.io/cluster-monitoring: "false"
