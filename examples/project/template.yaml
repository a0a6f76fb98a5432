schema: olm.template.basic
entries:
- schema: olm.package
  name: lighthouse
  defaultChannel: stable
- schema: olm.channel
  package: lighthouse
  name: stable
  entries:
  - name: lighthouse.v1.0.0
  - name: lighthouse.v1.1.0
    replaces: lighthouse.v1.0.0
- schema: olm.bundle
  image: registry.example/lighthouse/bundle:1.0.0
- schema: olm.bundle
  image: registry.example/lighthouse/bundle:1.1.0
