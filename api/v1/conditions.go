package v1

// The types of condition.
const (
	// TypeProgressing is True while the controller works toward the spec or has
	// reached it, and False when only a person can help. Both kinds have it.
	TypeProgressing = "Progressing"
	// TypeServing is True while extensions can be resolved from a ClusterCatalog.
	TypeServing = "Serving"
	// TypeInstalled is True once a bundle is installed, even while an upgrade fails.
	TypeInstalled = "Installed"
	// TypeDeprecated is True if any of the next three is.
	TypeDeprecated        = "Deprecated"
	TypePackageDeprecated = "PackageDeprecated"
	// TypeChannelDeprecated covers the requested channels, or all if none is requested.
	TypeChannelDeprecated = "ChannelDeprecated"
	// TypeBundleDeprecated is about the installed bundle.
	TypeBundleDeprecated = "BundleDeprecated"
)

// The reasons for Progressing and Installed.
const (
	ReasonSucceeded            = "Succeeded"
	ReasonRollingOut           = "RollingOut"
	ReasonRetrying             = "Retrying"
	ReasonBlocked              = "Blocked"
	ReasonInvalidConfiguration = "InvalidConfiguration"
	ReasonFailed               = "Failed"
	ReasonAbsent               = "Absent"
)

// The reasons for Serving.
const (
	ReasonAvailable                = "Available"
	ReasonUnavailable              = "Unavailable"
	ReasonUserSpecifiedUnavailable = "UserSpecifiedUnavailable"
)

// The reasons for the conditions about deprecation.
const (
	ReasonDeprecated               = "Deprecated"
	ReasonNotDeprecated            = "NotDeprecated"
	ReasonDeprecationStatusUnknown = "DeprecationStatusUnknown"
)
