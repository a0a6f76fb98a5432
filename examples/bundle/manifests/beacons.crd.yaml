apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: beacons.lighthouse.example.com
spec:
  group: lighthouse.example.com
  scope: Namespaced
  names:
    kind: Beacon
    plural: beacons
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-preserve-unknown-fields: true
