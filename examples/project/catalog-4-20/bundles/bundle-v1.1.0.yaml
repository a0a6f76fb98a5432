---
image: registry.example/lighthouse/bundle:1.1.0
name: lighthouse.v1.1.0
package: lighthouse
properties:
  - type: olm.gvk
    value:
      group: lighthouse.example.com
      kind: Beacon
      version: v1
  - type: olm.package
    value:
      packageName: lighthouse
      version: 1.1.0
  - type: olm.csv.metadata
    value:
      apiServiceDefinitions: {}
      crdDescriptions:
        owned:
          - kind: Beacon
            name: beacons.lighthouse.example.com
            version: v1
      description: Keeps beacons lit.
      displayName: Lighthouse
      installModes:
        - supported: true
          type: AllNamespaces
      provider:
        name: Example
relatedImages:
  - image: registry.example/lighthouse/bundle:1.1.0
    name: ""
  - image: registry.example/lighthouse/operator:1.1.0
    name: ""
schema: olm.bundle
