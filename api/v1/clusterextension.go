package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ClusterExtension asks for a package to be installed and kept up to date.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Installed Bundle",type=string,JSONPath=`.status.install.bundle.name`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.install.bundle.version`
// +kubebuilder:printcolumn:name=Release,type=string,JSONPath=`.status.install.bundle.release`
// +kubebuilder:printcolumn:name=Installed,type=string,JSONPath=`.status.conditions[?(@.type=="Installed")].status`
// +kubebuilder:printcolumn:name=Progressing,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterExtension struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec ClusterExtensionSpec `json:"spec,omitzero"`
	// +optional
	Status ClusterExtensionStatus `json:"status,omitzero"`
}

// ClusterExtensionList is a list of ClusterExtensions.
//
// +kubebuilder:object:root=true
type ClusterExtensionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []ClusterExtension `json:"items"`
}

// ClusterExtensionSpec says what to install, and where.
type ClusterExtensionSpec struct {
	// Namespace receives the bundle's namespaced objects. It must exist.
	//
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="namespace is immutable"
	Namespace string `json:"namespace"`

	// ServiceAccount is accepted and ignored, as it is by OLMv1.
	ServiceAccount *ServiceAccountReference `json:"serviceAccount,omitempty"`

	Source  SourceConfig                   `json:"source"`
	Install *ClusterExtensionInstallConfig `json:"install,omitempty"`
	// Config needs the feature gate SingleOwnNamespaceInstallSupport.
	Config *ClusterExtensionConfig `json:"config,omitempty"`
}

// ServiceAccountReference names a ServiceAccount in the extension's namespace.
type ServiceAccountReference struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`
}

// SourceTypeCatalog is the only type of an extension's source.
const SourceTypeCatalog = "Catalog"

// SourceConfig says where an extension's bundles come from.
//
// +kubebuilder:validation:XValidation:rule="has(self.catalog)",message="catalog is required when sourceType is Catalog"
type SourceConfig struct {
	// +kubebuilder:validation:Enum=Catalog
	SourceType string         `json:"sourceType"`
	Catalog    *CatalogFilter `json:"catalog,omitempty"`
}

// CatalogFilter narrows the bundles that may be installed.
//
// +kubebuilder:validation:XValidation:rule=`!has(self.release) || has(self.version) && self.version.matches('^ *=? *v?[0-9]+[.][0-9]+[.][0-9]+(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)? *$')`,message="release needs an exact version, such as 1.2.3"
// +kubebuilder:validation:XValidation:rule=`!has(self.release) || !has(self.version) || !self.version.contains('+') || self.version.trim().endsWith('+' + self.release)`,message="release differs from the release after the + in version"
type CatalogFilter struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="packageName is immutable"
	PackageName string `json:"packageName"`

	// Version is a version or a range, such as "1.2.3", "1.2.x" or ">=1.2, <2".
	// With the feature gate BundleReleaseSupport, "1.2.3+2" pins release 2.
	//
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self.matches('^ *(!?=|[<>]=?|=[<>]|~>?|[\\^])? *v?(0|[1-9][0-9]*|[xX*])([.](0|[1-9][0-9]*|[xX*])){0,2}(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?(( +| *, *| *[|][|] *)(!?=|[<>]=?|=[<>]|~>?|[\\^])? *v?(0|[1-9][0-9]*|[xX*])([.](0|[1-9][0-9]*|[xX*])){0,2}(-[0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?([+][0-9A-Za-z-]+([.][0-9A-Za-z-]+)*)?)* *$')`,message="invalid version expression"
	Version string `json:"version,omitempty"`

	// Release pins one release of an exact version. The empty string pins the
	// original, which has no release; without the field, the highest release is
	// taken. It needs the feature gate BundleReleaseSupport.
	//
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:XValidation:rule=`self.matches('^((0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)([.](0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*))*)?$')`,message="a release is dot-separated identifiers of letters, digits and hyphens, and a number in it has no leading zero"
	// +kubebuilder:validation:XValidation:rule=`!self.matches('^[0-9]{20}$') || self <= '18446744073709551615'`,message="a number in a release must fit in 64 bits"
	Release *string `json:"release,omitempty"`

	// Channels are those to take bundles and upgrade edges from. None means all.
	//
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Channels []string `json:"channels,omitempty"`

	// Selector picks ClusterCatalogs by label. None means all.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`

	// +kubebuilder:default=CatalogProvided
	UpgradeConstraintPolicy UpgradeConstraintPolicy `json:"upgradeConstraintPolicy,omitempty"`
}

// UpgradeConstraintPolicy is CatalogProvided to upgrade only along the catalog's
// edges, or SelfCertified to move to any bundle, even a lower one.
//
// +kubebuilder:validation:Enum=CatalogProvided;SelfCertified
type UpgradeConstraintPolicy string

// The upgrade policies.
const (
	UpgradeConstraintPolicyCatalogProvided UpgradeConstraintPolicy = "CatalogProvided"
	UpgradeConstraintPolicySelfCertified   UpgradeConstraintPolicy = "SelfCertified"
)

// ClusterExtensionInstallConfig says how a bundle is installed.
//
// +kubebuilder:validation:XValidation:rule="has(self.preflight)",message="install needs preflight"
type ClusterExtensionInstallConfig struct {
	Preflight *PreflightConfig `json:"preflight,omitempty"`
}

// PreflightConfig says what is checked before anything is written.
type PreflightConfig struct {
	CRDUpgradeSafety *CRDUpgradeSafetyPreflightConfig `json:"crdUpgradeSafety"`
}

// CRDUpgradeSafetyPreflightConfig says whether a change to a CRD that can break
// its stored objects or its clients stops an upgrade.
type CRDUpgradeSafetyPreflightConfig struct {
	Enforcement CRDUpgradeSafetyEnforcement `json:"enforcement"`
}

// CRDUpgradeSafetyEnforcement is Strict, the default, or None.
//
// +kubebuilder:validation:Enum=None;Strict
type CRDUpgradeSafetyEnforcement string

// The levels of enforcement.
const (
	CRDUpgradeSafetyEnforcementNone   CRDUpgradeSafetyEnforcement = "None"
	CRDUpgradeSafetyEnforcementStrict CRDUpgradeSafetyEnforcement = "Strict"
)

// ConfigTypeInline is the only type of an extension's configuration.
const ConfigTypeInline = "Inline"

// ClusterExtensionConfig holds settings for the bundle.
//
// +kubebuilder:validation:XValidation:rule="has(self.inline)",message="inline is required when configType is Inline"
type ClusterExtensionConfig struct {
	// +kubebuilder:validation:Enum=Inline
	ConfigType string `json:"configType"`
	// Inline has one setting: watchNamespace, the only namespace for the operator to watch.
	Inline *runtime.RawExtension `json:"inline,omitempty"`
}

// ClusterExtensionStatus says what is installed.
type ClusterExtensionStatus struct {
	// Conditions are Installed, Progressing, Deprecated, PackageDeprecated,
	// ChannelDeprecated and BundleDeprecated.
	//
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition             `json:"conditions,omitempty"`
	Install    *ClusterExtensionInstallStatus `json:"install,omitempty"`
}

// ClusterExtensionInstallStatus describes the last install or upgrade that was completed.
type ClusterExtensionInstallStatus struct {
	Bundle BundleMetadata `json:"bundle"`
}

// BundleMetadata identifies a bundle.
type BundleMetadata struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Release is set if the bundle has one and the feature gate
	// BundleReleaseSupport is on. Version then has no build metadata.
	//
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:XValidation:rule=`self.matches('^((0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)([.](0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*))*)?$')`,message="a release is dot-separated identifiers of letters, digits and hyphens, and a number in it has no leading zero"
	// +kubebuilder:validation:XValidation:rule=`!self.matches('^[0-9]{20}$') || self <= '18446744073709551615'`,message="a number in a release must fit in 64 bits"
	Release *string `json:"release,omitempty"`
}
