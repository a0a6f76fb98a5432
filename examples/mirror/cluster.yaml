apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: port, name: harbor}
spec: {name: harbor, channel: stable, source: example, sourceNamespace: openshift-marketplace}
status: {installedCSV: harbor.v1.0.0}
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {namespace: port, name: harbor.v1.0.0}
spec: {version: 1.0.0}
