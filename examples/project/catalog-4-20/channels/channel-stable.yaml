---
entries:
  - name: lighthouse.v1.0.0
  - name: lighthouse.v1.1.0
    replaces: lighthouse.v1.0.0
name: stable
package: lighthouse
schema: olm.channel
