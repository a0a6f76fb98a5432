---
schema: olm.package
name: tides
defaultChannel: stable
---
schema: olm.channel
package: tides
name: stable
entries:
- name: tides.v1.0.0
- name: tides.v1.1.0
- name: tides-v1.1.0-1
- name: tides-v1.1.0-2
  replaces: tides.v1.0.0
  skips: [tides.v1.1.0, tides-v1.1.0-1]
- name: tides.v1.2.0
  replaces: tides-v1.1.0-2
  skips: [tides.v1.1.0, tides-v1.1.0-1]
---
schema: olm.bundle
package: tides
name: tides.v1.0.0
image: registry.example/tides-bundle:1.0.0
properties:
- type: olm.package
  value: {packageName: tides, version: 1.0.0}
---
schema: olm.bundle
package: tides
name: tides.v1.1.0
image: registry.example/tides-bundle:1.1.0
properties:
- type: olm.package
  value: {packageName: tides, version: 1.1.0}
---
schema: olm.bundle
package: tides
name: tides-v1.1.0-1
image: registry.example/tides-bundle:1.1.0-1
properties:
- type: olm.package
  value: {packageName: tides, version: 1.1.0, release: "1"}
---
schema: olm.bundle
package: tides
name: tides-v1.1.0-2
image: registry.example/tides-bundle:1.1.0-2
properties:
- type: olm.package
  value: {packageName: tides, version: 1.1.0, release: "2"}
---
schema: olm.bundle
package: tides
name: tides.v1.2.0
image: registry.example/tides-bundle:1.2.0
properties:
- type: olm.package
  value: {packageName: tides, version: 1.2.0}
