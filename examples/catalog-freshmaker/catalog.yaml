---
schema: olm.package
name: lighthouse
defaultChannel: stable
---
schema: olm.channel
package: lighthouse
name: stable
entries:
- name: lighthouse.v1.0.0
- name: lighthouse.v1.1.0
  replaces: lighthouse.v1.0.0
- name: lighthouse.v1.2.0
  replaces: lighthouse.v1.1.0
- name: lighthouse.v1.1.0-0.1718225063.p
---
schema: olm.bundle
package: lighthouse
name: lighthouse.v1.0.0
image: registry.example/lighthouse/bundle:1.0.0
properties:
- type: olm.package
  value:
    packageName: lighthouse
    version: 1.0.0
- type: olm.csv.metadata
  value:
    displayName: Lighthouse
---
schema: olm.bundle
package: lighthouse
name: lighthouse.v1.1.0
image: registry.example/lighthouse/bundle:1.1.0
properties:
- type: olm.package
  value:
    packageName: lighthouse
    version: 1.1.0
- type: olm.csv.metadata
  value:
    displayName: Lighthouse
---
schema: olm.bundle
package: lighthouse
name: lighthouse.v1.2.0
image: registry.example/lighthouse/bundle:1.2.0
properties:
- type: olm.package
  value:
    packageName: lighthouse
    version: 1.2.0
- type: olm.csv.metadata
  value:
    displayName: Lighthouse
---
schema: olm.bundle
package: lighthouse
name: lighthouse.v1.1.0-0.1718225063.p
image: registry.example/lighthouse/bundle:1.1.0-0.1718225063.p
properties:
- type: olm.package
  value:
    packageName: lighthouse
    version: 1.1.0+0.1718225063.p
- type: olm.csv.metadata
  value:
    annotations:
      olm.substitutesFor: lighthouse.v1.1.0
    displayName: Lighthouse
