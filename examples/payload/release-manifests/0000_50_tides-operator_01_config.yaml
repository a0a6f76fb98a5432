apiVersion: v1
kind: ConfigMap
metadata:
  name: tides-dashboard
  namespace: openshift-harbour
  annotations:
    include.release.openshift.io/self-managed-high-availability: "true"
    capability.openshift.io/name: Console
    release.openshift.io/feature-gate: TideTables
data:
  refresh: 5m
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tides-stations
  namespace: openshift-harbour
  annotations:
    # Fault: without quotes this is a boolean, and no cluster gets the object.
    include.release.openshift.io/self-managed-high-availability: true
data:
  stations: north,south
