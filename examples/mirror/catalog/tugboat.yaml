---
schema: olm.package
name: tugboat
defaultChannel: stable
---
schema: olm.channel
package: tugboat
name: stable
entries:
- {name: tugboat.v1.0.0}
- {name: tugboat.v2.0.0, replaces: tugboat.v1.0.0}
---
schema: olm.bundle
package: tugboat
name: tugboat.v1.0.0
image: &bundle registry.example/tugboat/bundle@sha256:1eba56f4a4e6ffbad093817c5af6e3caee18061829fb8aceaeb5b629d67ca396
properties:
- {type: olm.package, value: {packageName: tugboat, version: 1.0.0}}
- {type: olm.csv.metadata, value: {displayName: Tugboat}}
relatedImages:
- {name: bundle, image: *bundle}
- {name: operator, image: "registry.example/tugboat/operator@sha256:d82eff7ddac8d99061a51da4a6d8616fda2875dd04f3df6abea9e282dd308f93"}
---
schema: olm.bundle
package: tugboat
name: tugboat.v2.0.0
image: &bundle registry.example/tugboat/bundle@sha256:48265c447389ad39a9f93e2ba508dcbcecbc6d7f7be86ad3e1582a874f286c60
properties:
- {type: olm.package, value: {packageName: tugboat, version: 2.0.0}}
- {type: olm.csv.metadata, value: {displayName: Tugboat}}
relatedImages:
- {name: bundle, image: *bundle}
- {name: operator, image: "registry.example/tugboat/operator@sha256:a5e02a77e907a6f967f391c54e4ab169440e7609ab6aafd1a406b4b6e1a18af8"}
