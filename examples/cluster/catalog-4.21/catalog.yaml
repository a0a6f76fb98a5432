---
schema: olm.package
name: ferry
defaultChannel: stable
---
schema: olm.channel
package: ferry
name: stable
entries:
- {name: ferry.v1.0.0}
---
schema: olm.bundle
name: ferry.v1.0.0
package: ferry
image: registry.example.com/ferry-bundle:v1.0.0
properties:
- {type: olm.package, value: {packageName: ferry, version: 1.0.0}}
- {type: olm.package.required, value: {packageName: tides, versionRange: <2.0.0}}
- type: olm.csv.metadata
  value: {installModes: [{type: AllNamespaces, supported: true}]}
---
schema: olm.package
name: tides
defaultChannel: stable
---
schema: olm.channel
package: tides
name: stable
entries:
- {name: tides.v1.0.0}
- {name: tides.v1.1.0, replaces: tides.v1.0.0}
- {name: tides.v2.0.0, replaces: tides.v1.1.0}
---
schema: olm.bundle
name: tides.v1.0.0
package: tides
image: registry.example.com/tides-bundle:v1.0.0
properties:
- {type: olm.package, value: {packageName: tides, version: 1.0.0}}
- type: olm.csv.metadata
  value: {installModes: [{type: AllNamespaces, supported: true}]}
---
schema: olm.bundle
name: tides.v1.1.0
package: tides
image: registry.example.com/tides-bundle:v1.1.0
properties:
- {type: olm.package, value: {packageName: tides, version: 1.1.0}}
- type: olm.csv.metadata
  value: {installModes: [{type: AllNamespaces, supported: true}]}
---
schema: olm.bundle
name: tides.v2.0.0
package: tides
image: registry.example.com/tides-bundle:v2.0.0
properties:
- {type: olm.package, value: {packageName: tides, version: 2.0.0}}
- type: olm.csv.metadata
  value: {installModes: [{type: AllNamespaces, supported: true}]}
---
schema: olm.package
name: lighthouse
defaultChannel: stable-2
---
schema: olm.channel
package: lighthouse
name: stable-2
entries:
- {name: lighthouse.v2.0.0}
- {name: lighthouse.v2.1.0, replaces: lighthouse.v2.0.0}
---
schema: olm.bundle
name: lighthouse.v2.0.0
package: lighthouse
image: registry.example.com/lighthouse-bundle:v2.0.0
properties:
- {type: olm.package, value: {packageName: lighthouse, version: 2.0.0}}
- type: olm.csv.metadata
  value: {installModes: [{type: AllNamespaces, supported: true}]}
---
schema: olm.bundle
name: lighthouse.v2.1.0
package: lighthouse
image: registry.example.com/lighthouse-bundle:v2.1.0
properties:
- {type: olm.package, value: {packageName: lighthouse, version: 2.1.0}}
- type: olm.csv.metadata
  value: {installModes: [{type: AllNamespaces, supported: true}]}
