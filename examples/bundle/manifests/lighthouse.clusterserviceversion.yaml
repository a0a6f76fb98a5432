apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: lighthouse.v1.1.0
spec:
  version: 1.1.0
  displayName: Lighthouse
  description: Keeps beacons lit.
  provider:
    name: Example
  installModes:
  - type: AllNamespaces
    supported: true
  customresourcedefinitions:
    owned:
    - name: beacons.lighthouse.example.com
      kind: Beacon
      version: v1
  install:
    strategy: deployment
    spec:
      clusterPermissions:
      - serviceAccountName: lighthouse
        rules:
        - apiGroups: [lighthouse.example.com]
          resources: [beacons]
          verbs: [get, list, watch]
      deployments:
      - name: lighthouse
        spec:
          selector:
            matchLabels:
              app: lighthouse
          template:
            metadata:
              labels:
                app: lighthouse
            spec:
              serviceAccountName: lighthouse
              containers:
              - name: manager
                image: registry.example/lighthouse/operator:1.1.0
