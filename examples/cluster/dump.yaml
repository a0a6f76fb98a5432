# An invented cluster, in the form of "kubectl get -A -o yaml".
apiVersion: v1
kind: List
items:
- apiVersion: config.openshift.io/v1
  kind: ClusterVersion
  metadata: {name: version}
  spec: {clusterID: 1b4e28ba-2fa1-41d2-883f-0016d3cca427}
  status:
    desired: {version: 4.20.8, image: registry.example.com/release:4.20.8}
    availableUpdates: []
    observedGeneration: 1
    versionHash: example
- apiVersion: config.openshift.io/v1
  kind: ClusterOperator
  metadata: {name: etcd}
  status:
    conditions: [{type: Upgradeable, status: "True"}]
- apiVersion: operators.coreos.com/v1alpha1
  kind: CatalogSource
  metadata: {name: operators, namespace: openshift-marketplace}
  spec: {sourceType: grpc, image: registry.example.com/operators:v4.20}
- apiVersion: operators.coreos.com/v1
  kind: OperatorGroup
  metadata: {name: coast, namespace: coast}
  spec: {}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: lighthouse, namespace: coast}
  spec: {name: lighthouse, channel: stable-1, source: operators, sourceNamespace: openshift-marketplace}
  status: {installedCSV: lighthouse.v1.4.0, currentCSV: lighthouse.v1.4.0, lastUpdated: "2026-08-01T00:00:00Z"}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata:
    name: lighthouse.v1.4.0
    namespace: coast
    annotations:
      operatorframework.io/properties: |
        {"properties": [
          {"type": "olm.package", "value": {"packageName": "lighthouse", "version": "1.4.0"}},
          {"type": "olm.maxOpenShiftVersion", "value": "4.20"}]}
  spec:
    displayName: Lighthouse
    version: 1.4.0
    install: {strategy: deployment}
    installModes: [{type: AllNamespaces, supported: true}]
  status: {phase: Succeeded}
- apiVersion: operators.coreos.com/v1
  kind: OperatorGroup
  metadata: {name: harbor, namespace: harbor}
  spec: {}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: ferry, namespace: harbor}
  spec: {name: ferry, channel: stable, source: operators, sourceNamespace: openshift-marketplace}
  status: {installedCSV: ferry.v1.0.0, currentCSV: ferry.v1.0.0, lastUpdated: "2026-08-01T00:00:00Z"}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata:
    name: ferry.v1.0.0
    namespace: harbor
    annotations:
      operatorframework.io/properties: |
        {"properties": [
          {"type": "olm.package", "value": {"packageName": "ferry", "version": "1.0.0"}},
          {"type": "olm.package.required", "value": {"packageName": "tides", "versionRange": "<2.0.0"}}]}
  spec:
    displayName: Ferry
    version: 1.0.0
    install: {strategy: deployment}
    installModes: [{type: AllNamespaces, supported: true}]
  status: {phase: Succeeded}
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  metadata: {name: tides, namespace: harbor}
  spec: {name: tides, channel: stable, source: operators, sourceNamespace: openshift-marketplace}
  status: {installedCSV: tides.v1.0.0, currentCSV: tides.v1.0.0, lastUpdated: "2026-08-01T00:00:00Z"}
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata:
    name: tides.v1.0.0
    namespace: harbor
    annotations:
      operatorframework.io/properties: |
        {"properties": [
          {"type": "olm.package", "value": {"packageName": "tides", "version": "1.0.0"}}]}
  spec:
    displayName: Tides
    version: 1.0.0
    install: {strategy: deployment}
    installModes: [{type: AllNamespaces, supported: true}]
  status: {phase: Succeeded}
