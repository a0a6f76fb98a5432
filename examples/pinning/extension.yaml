apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata:
  name: tides
spec:
  namespace: tides
  source:
    sourceType: Catalog
    catalog:
      packageName: tides
      version: 1.1.0
      release: "1"
