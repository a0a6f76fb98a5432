---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: clusterextensions.olm.operatorframework.io
spec:
  group: olm.operatorframework.io
  names:
    kind: ClusterExtension
    listKind: ClusterExtensionList
    plural: clusterextensions
    singular: clusterextension
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.install.bundle.name
      name: Installed Bundle
      type: string
    - jsonPath: .status.install.bundle.version
      name: Version
      type: string
    - jsonPath: .status.install.bundle.release
      name: Release
      type: string
    - jsonPath: .status.conditions[?(@.type=="Installed")].status
      name: Installed
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Progressing
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: ClusterExtension asks for a package to be installed and kept
          up to date.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ClusterExtensionSpec says what to install, and where.
            properties:
              config:
                description: Config needs the feature gate SingleOwnNamespaceInstallSupport.
                properties:
                  configType:
                    enum:
                    - Inline
                    type: string
                  inline:
                    description: 'Inline has one setting: watchNamespace, the only
                      namespace for the operator to watch.'
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - configType
                type: object
                x-kubernetes-validations:
                - message: inline is required when configType is Inline
                  rule: has(self.inline)
              install:
                description: ClusterExtensionInstallConfig says how a bundle is installed.
                properties:
                  preflight:
                    description: PreflightConfig says what is checked before anything
                      is written.
                    properties:
                      crdUpgradeSafety:
                        description: |-
                          CRDUpgradeSafetyPreflightConfig says whether a change to a CRD that can break
                          its stored objects or its clients stops an upgrade.
                        properties:
                          enforcement:
                            description: CRDUpgradeSafetyEnforcement is Strict, the
                              default, or None.
                            enum:
                            - None
                            - Strict
                            type: string
                        required:
                        - enforcement
                        type: object
                    required:
                    - crdUpgradeSafety
                    type: object
                type: object
                x-kubernetes-validations:
                - message: install needs preflight
                  rule: has(self.preflight)
              namespace:
                description: Namespace receives the bundle's namespaced objects. It
                  must exist.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: namespace is immutable
                  rule: self == oldSelf
              serviceAccount:
                description: ServiceAccount is accepted and ignored, as it is by OLMv1.
                properties:
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                type: object
              source:
                description: SourceConfig says where an extension's bundles come from.
                properties:
                  catalog:
                    description: CatalogFilter narrows the bundles that may be installed.
                    properties:
                      channels:
                        description: Channels are those to take bundles and upgrade
                          edges from. None means all.
                        items:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        maxItems: 256
                        type: array
                      packageName:
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                        x-kubernetes-validations:
                        - message: packageName is immutable
                          rule: self == oldSelf
                      release:
                        description: |-
                          Release pins one release of an exact version. The empty string pins the
                          original, which has no release; without the field, the highest release is
                          taken. It needs the feature gate BundleReleaseSupport.
                        maxLength: 20
                        type: string
                        x-kubernetes-validations:
                        - message: a release is dot-separated identifiers of letters,
                            digits and hyphens, and a number in it has no leading
                            zero
                          rule: self.matches('^((0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)([.](0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*))*)?$')
                        - message: a number in a release must fit in 64 bits
                          rule: '!self.matches(''^[0-9]{20}$'') || self <= ''18446744073709551615'''
                      selector:
                        description: Selector picks ClusterCatalogs by label. None
                          means all.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                      upgradeConstraintPolicy:
                        default: CatalogProvided
                        description: |-
                          UpgradeConstraintPolicy is CatalogProvided to upgrade only along the catalog's
                          edges, or SelfCertified to move to any bundle, even a lower one.
                        enum:
                        - CatalogProvided
                        - SelfCertified
                        type: string
                      version:
                        description: |-
                          Version is a version or a range, such as "1.2.3", "1.2.x" or ">=1.2, <2".
                          With the feature gate BundleReleaseSupport, "1.2.3+2" pins release 2.
                        maxLength: 64
                        type: string
                        x-kubernetes-validations:
                        - message: invalid version expression
                          rule: self.matches('^ *(!?=|[<>]=?|=[<>]|~>?|[\\^])? *v?(0|[1-9][0-9]*|[xX*])([.](0|[1-9][0-9]*|[xX*])){0,2}(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?((
                            +| *, *| *[|][|] *)(!?=|[<>]=?|=[<>]|~>?|[\\^])? *v?(0|[1-9][0-9]*|[xX*])([.](0|[1-9][0-9]*|[xX*])){0,2}(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?)*
                            *$')
                    required:
                    - packageName
                    type: object
                    x-kubernetes-validations:
                    - message: release needs an exact version, such as 1.2.3
                      rule: '!has(self.release) || has(self.version) && self.version.matches(''^
                        *=? *v?[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?
                        *$'')'
                    - message: release differs from the release after the + in version
                      rule: '!has(self.release) || !has(self.version) || !self.version.contains(''+'')
                        || self.version.trim().endsWith(''+'' + self.release)'
                  sourceType:
                    enum:
                    - Catalog
                    type: string
                required:
                - sourceType
                type: object
                x-kubernetes-validations:
                - message: catalog is required when sourceType is Catalog
                  rule: has(self.catalog)
            required:
            - namespace
            - source
            type: object
          status:
            description: ClusterExtensionStatus says what is installed.
            properties:
              conditions:
                description: |-
                  Conditions are Installed, Progressing, Deprecated, PackageDeprecated,
                  ChannelDeprecated and BundleDeprecated.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              install:
                description: ClusterExtensionInstallStatus describes the last install
                  or upgrade that was completed.
                properties:
                  bundle:
                    description: BundleMetadata identifies a bundle.
                    properties:
                      name:
                        type: string
                      release:
                        description: |-
                          Release is set if the bundle has one and the feature gate
                          BundleReleaseSupport is on. Version then has no build metadata.
                        maxLength: 20
                        type: string
                        x-kubernetes-validations:
                        - message: a release is dot-separated identifiers of letters,
                            digits and hyphens, and a number in it has no leading
                            zero
                          rule: self.matches('^((0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)([.](0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*))*)?$')
                        - message: a number in a release must fit in 64 bits
                          rule: '!self.matches(''^[0-9]{20}$'') || self <= ''18446744073709551615'''
                      version:
                        type: string
                    required:
                    - name
                    - version
                    type: object
                required:
                - bundle
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
