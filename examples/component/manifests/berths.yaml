apiVersion: v1
kind: ConfigMap
metadata:
  name: berths
  namespace: openshift-harbour
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
    # Fault: the CVO knows no such key, so every cluster gets the object.
    release.openshift.io/feature-gates: TideTables
data:
  berths: "12"
