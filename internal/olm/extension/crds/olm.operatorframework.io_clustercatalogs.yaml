---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: clustercatalogs.olm.operatorframework.io
spec:
  group: olm.operatorframework.io
  names:
    kind: ClusterCatalog
    listKind: ClusterCatalogList
    plural: clustercatalogs
    singular: clustercatalog
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.lastUnpacked
      name: LastUnpacked
      type: date
    - jsonPath: .status.conditions[?(@.type=="Serving")].status
      name: Serving
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: ClusterCatalog makes a file-based catalog available to ClusterExtensions.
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
            description: ClusterCatalogSpec says where a catalog comes from and how
              it ranks.
            properties:
              availabilityMode:
                default: Available
                description: AvailabilityMode Unavailable takes the catalog out of
                  use without deleting it.
                enum:
                - Unavailable
                - Available
                type: string
              priority:
                default: 0
                description: |-
                  Priority decides between catalogs that offer the same package: the
                  highest wins, whatever the versions.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              source:
                description: CatalogSource says where a catalog comes from.
                properties:
                  image:
                    description: ImageSource is a catalog image.
                    properties:
                      pollIntervalMinutes:
                        description: PollIntervalMinutes is how often the tag is looked
                          up again. Without it, it is not.
                        minimum: 1
                        type: integer
                      ref:
                        description: Ref names the image, with its registry and a
                          tag or digest.
                        maxLength: 1000
                        type: string
                        x-kubernetes-validations:
                        - message: must be registry/repository:tag or registry/repository@digest
                          rule: self.matches('^[a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)+(:[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,126}|(:[a-zA-Z0-9_.-]+)?@[a-zA-Z][a-zA-Z0-9_+.-]*:[0-9a-fA-F]{32,})$')
                    required:
                    - ref
                    type: object
                    x-kubernetes-validations:
                    - message: pollIntervalMinutes makes no sense with a digest
                      rule: '!self.ref.contains(''@'') || !has(self.pollIntervalMinutes)'
                  type:
                    enum:
                    - Image
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - message: image is required when type is Image
                  rule: has(self.image)
            required:
            - source
            type: object
          status:
            description: ClusterCatalogStatus says which content is in use.
            properties:
              conditions:
                description: Conditions are Serving and Progressing.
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
              lastUnpacked:
                description: LastUnpacked is when the content last changed.
                format: date-time
                type: string
              resolvedSource:
                description: ResolvedCatalogSource is the source of the content in
                  use.
                properties:
                  image:
                    description: ResolvedImageSource is a catalog image, by digest.
                    properties:
                      ref:
                        maxLength: 1000
                        type: string
                    required:
                    - ref
                    type: object
                  type:
                    enum:
                    - Image
                    type: string
                required:
                - image
                - type
                type: object
              urls:
                description: URLs is set by OLMv1's catalogd. purser serves no catalog
                  over HTTP, and leaves it out.
                properties:
                  base:
                    maxLength: 525
                    type: string
                required:
                - base
                type: object
            type: object
        required:
        - metadata
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
