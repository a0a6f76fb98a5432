version: 1
defaults:
  template: template.yaml
  images:
  - from: staging.example/builds/lighthouse-bundle
    to: registry.example/lighthouse/bundle
targets:
- {openshift: 4.16, directory: catalog-4-16}
- {openshift: 4.20, directory: catalog-4-20, layout: split}
- {openshift: 4.21, directory: catalog-4-21, minVersion: 1.1}
