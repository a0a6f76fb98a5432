schema: olm.semver
generateMajorChannels: true
stable:
  bundles:
  - image: registry.example/lighthouse/bundle:1.0.0
  - image: registry.example/lighthouse/bundle:1.1.0
  - image: registry.example/lighthouse/bundle:1.1.0-1
  - image: registry.example/lighthouse/bundle:1.2.0
