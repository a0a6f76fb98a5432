---
defaultChannel: stable
name: lighthouse
schema: olm.package
