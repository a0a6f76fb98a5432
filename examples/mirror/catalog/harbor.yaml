---
schema: olm.package
name: harbor
defaultChannel: stable
---
schema: olm.channel
package: harbor
name: stable
entries:
- {name: harbor.v1.0.0}
- {name: harbor.v1.1.0, replaces: harbor.v1.0.0}
- {name: harbor.v1.2.0, replaces: harbor.v1.1.0, skipRange: <1.2.0}
- {name: harbor.v2.0.0, replaces: harbor.v1.2.0}
---
schema: olm.bundle
package: harbor
name: harbor.v1.0.0
image: &bundle registry.example/harbor/bundle@sha256:592114a875ca76b3f620f971b02e4030e67e65ccff6fc3817fa1a87e6bd1414d
properties:
- {type: olm.package, value: {packageName: harbor, version: 1.0.0}}
- {type: olm.csv.metadata, value: {displayName: Harbor}}
relatedImages:
- {name: bundle, image: *bundle}
- {name: operator, image: "registry.example/harbor/operator@sha256:4eb5a1d34bdb72279e3880ad5c130e9528f92558baa059f1012e97f7d3c5072b"}
---
schema: olm.bundle
package: harbor
name: harbor.v1.1.0
image: &bundle registry.example/harbor/bundle@sha256:2cab4f855c301c6d0cd36376892eca3eff27ae71be937acddab06c96d9413068
properties:
- {type: olm.package, value: {packageName: harbor, version: 1.1.0}}
- {type: olm.csv.metadata, value: {displayName: Harbor}}
relatedImages:
- {name: bundle, image: *bundle}
- {name: operator, image: "registry.example/harbor/operator@sha256:1dc4e28f344c2d3b352483f1df2e4cf3bbca2d16d1a00a217f2ae9a29f54abf0"}
---
schema: olm.bundle
package: harbor
name: harbor.v1.2.0
image: &bundle registry.example/harbor/bundle@sha256:b4554e50d2e52577abfd8122ee8f44033eac7dcaee52b1dccd8e6300000f6462
properties:
- {type: olm.package, value: {packageName: harbor, version: 1.2.0}}
- {type: olm.csv.metadata, value: {displayName: Harbor}}
relatedImages:
- {name: bundle, image: *bundle}
- {name: operator, image: "registry.example/harbor/operator@sha256:78b0b16d7b78a343f5832bb115b8cfb9ebe068b58a7d673a797a5beb6bbb399d"}
---
schema: olm.bundle
package: harbor
name: harbor.v2.0.0
image: &bundle registry.example/harbor/bundle@sha256:6fd8ca0ddaed7733aa3469f857401701fb2d0d1adf454f6cc11f9702dbb2b72a
properties:
- {type: olm.package, value: {packageName: harbor, version: 2.0.0}}
- {type: olm.package.required, value: {packageName: tugboat, versionRange: ">=2.0.0"}}
- {type: olm.csv.metadata, value: {displayName: Harbor}}
relatedImages:
- {name: bundle, image: *bundle}
- {name: operator, image: "registry.example/harbor/operator@sha256:6ce09376631d878d72c21ae80729bdd0385679915251bc8d15c5c2697478c9e4"}
