package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MetadataNameLabel holds a ClusterCatalog's name, so that a selector can pick it.
const MetadataNameLabel = "olm.operatorframework.io/metadata.name"

// ClusterCatalog makes a file-based catalog available to ClusterExtensions.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=LastUnpacked,type=date,JSONPath=`.status.lastUnpacked`
// +kubebuilder:printcolumn:name=Serving,type=string,JSONPath=`.status.conditions[?(@.type=="Serving")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterCatalog struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec ClusterCatalogSpec `json:"spec"`
	// +optional
	Status ClusterCatalogStatus `json:"status,omitzero"`
}

// ClusterCatalogList is a list of ClusterCatalogs.
//
// +kubebuilder:object:root=true
type ClusterCatalogList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []ClusterCatalog `json:"items"`
}

// ClusterCatalogSpec says where a catalog comes from and how it ranks.
type ClusterCatalogSpec struct {
	Source CatalogSource `json:"source"`

	// Priority decides between catalogs that offer the same package: the
	// highest wins, whatever the versions.
	//
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Priority int32 `json:"priority"`

	// AvailabilityMode Unavailable takes the catalog out of use without deleting it.
	//
	// +kubebuilder:default=Available
	AvailabilityMode AvailabilityMode `json:"availabilityMode,omitempty"`
}

// AvailabilityMode says whether a catalog is in use.
//
// +kubebuilder:validation:Enum=Unavailable;Available
type AvailabilityMode string

// The availability modes.
const (
	AvailabilityModeAvailable   AvailabilityMode = "Available"
	AvailabilityModeUnavailable AvailabilityMode = "Unavailable"
)

// SourceTypeImage is the only type of a catalog's source.
const SourceTypeImage = "Image"

// CatalogSource says where a catalog comes from.
//
// +kubebuilder:validation:XValidation:rule="has(self.image)",message="image is required when type is Image"
type CatalogSource struct {
	// +kubebuilder:validation:Enum=Image
	Type  string       `json:"type"`
	Image *ImageSource `json:"image,omitempty"`
}

// ImageSource is a catalog image.
//
// +kubebuilder:validation:XValidation:rule="!self.ref.contains('@') || !has(self.pollIntervalMinutes)",message="pollIntervalMinutes makes no sense with a digest"
type ImageSource struct {
	// Ref names the image, with its registry and a tag or digest.
	//
	// +kubebuilder:validation:MaxLength=1000
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)+(:[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,126}|(:[a-zA-Z0-9_.-]+)?@[a-zA-Z][a-zA-Z0-9_+.-]*:[0-9a-fA-F]{32,})$')`,message="must be registry/repository:tag or registry/repository@digest"
	Ref string `json:"ref"`

	// PollIntervalMinutes is how often the tag is looked up again. Without it, it is not.
	//
	// +kubebuilder:validation:Minimum=1
	PollIntervalMinutes *int `json:"pollIntervalMinutes,omitempty"`
}

// ClusterCatalogStatus says which content is in use.
type ClusterCatalogStatus struct {
	// Conditions are Serving and Progressing.
	//
	// +listType=map
	// +listMapKey=type
	Conditions     []metav1.Condition     `json:"conditions,omitempty"`
	ResolvedSource *ResolvedCatalogSource `json:"resolvedSource,omitempty"`
	// URLs is set by OLMv1's catalogd. purser serves no catalog over HTTP, and leaves it out.
	URLs *ClusterCatalogURLs `json:"urls,omitempty"`
	// LastUnpacked is when the content last changed.
	LastUnpacked *metav1.Time `json:"lastUnpacked,omitempty"`
}

// ResolvedCatalogSource is the source of the content in use.
type ResolvedCatalogSource struct {
	// +kubebuilder:validation:Enum=Image
	Type  string               `json:"type"`
	Image *ResolvedImageSource `json:"image"`
}

// ResolvedImageSource is a catalog image, by digest.
type ResolvedImageSource struct {
	// +kubebuilder:validation:MaxLength=1000
	Ref string `json:"ref"`
}

// ClusterCatalogURLs says where a catalog's content is served.
type ClusterCatalogURLs struct {
	// +kubebuilder:validation:MaxLength=525
	Base string `json:"base"`
}
