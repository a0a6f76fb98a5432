package catalog

import (
	"slices"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/bundle/check"
)

// Rules returns the rules of [Validate].
func Rules() []diag.Rule { return slices.Concat(rules, check.Rules(diag.Warning)) }

var rules = []diag.Rule{
	unreadableFile, strayFile, untidyFile, malformedBlob, misspelledField, document.RepeatedKey,
	duplicateBlob, unknownPackage, invalidPackageName, defaultChannel, invalidDeprecation,
	bundleIdentity, invalidVersion, invalidRelease, releaseName, duplicateVersion, invalidImage, orphanBundle,
	invalidEntry, missingBundle, channelHead, misspelledEdge, replacesCycle, stranded,
	downgradeEdge, releaseNotSuperseding, releaseLacksEdges, prereleaseAsRelease, skipRangeAbove, skipRangeMetadata,
	skipRangeEmpty, skipRangeNearMiss, upgradeLoop, channelUnreachable,
	invalidRequirement, repeatedAPI, unmetRequirement, requirementNotEvaluated,
}

var (
	unreadableFile = diag.Rule{ID: "unreadable-file", Severity: diag.Error,
		Doc: "A file is not valid YAML or JSON, exceeds a limit, or cannot be opened. Until it is fixed, blobs that seem to " +
			"be missing from its directory are not reported."}
	strayFile = diag.Rule{ID: "stray-file", Severity: diag.Error,
		Doc: "A file that is not catalog data, such as a README, is in the catalog. opm reads every file that no `.indexignore` excludes."}
	untidyFile = diag.Rule{ID: "untidy-file", Severity: diag.Error,
		Doc: "opm would refuse or misread a file that purser can read. The usual causes are a byte order mark before JSON, " +
			"UTF-16, a comment above the first `---`, a list of blobs and a link to a directory. It is a warning where opm " +
			"loses blobs and still finds the catalog valid."}
	malformedBlob = diag.Rule{ID: "malformed-blob", Severity: diag.Error,
		Doc: "A blob lacks a field that it needs, or has a value of the wrong type. In YAML an unquoted `1`, `4.10` or `y` " +
			"is not a string."}
	misspelledField = diag.Rule{ID: "misspelt-field", Severity: diag.Warning,
		Doc: "A field or schema is not one that OLM knows, so it has no effect. A known field in another letter case does " +
			"work, and is only a note."}

	duplicateBlob = diag.Rule{ID: "duplicate-blob", Severity: diag.Error,
		Doc: "A package, channel or bundle is defined twice, or a package has two `olm.deprecations` blobs."}
	unknownPackage = diag.Rule{ID: "unknown-package", Severity: diag.Error,
		Doc: "Blobs belong to a package that has no `olm.package` blob."}
	invalidPackageName = diag.Rule{ID: "invalid-package-name", Severity: diag.Error,
		Doc: "A package's name is not a DNS label."}
	defaultChannel = diag.Rule{ID: "default-channel", Severity: diag.Error,
		Doc: "A package's default channel is not set, or is not one of its channels."}
	invalidDeprecation = diag.Rule{ID: "invalid-deprecation", Severity: diag.Error,
		Doc: "A deprecation lacks a message, repeats another, or refers to nothing in its package."}

	bundleIdentity = diag.Rule{ID: "bundle-identity", Severity: diag.Error,
		Doc: "A bundle does not have exactly one `olm.package` property that names its own package."}
	invalidVersion = diag.Rule{ID: "invalid-version", Severity: diag.Error,
		Doc: "A bundle's version is not a valid semantic version. It needs three numbers and no leading `v`."}
	invalidRelease = diag.Rule{ID: "invalid-release", Severity: diag.Error,
		Doc: "A release is not valid, or is combined with build metadata. One with capital letters passes opm and is a " +
			"warning: it cannot be part of a ClusterServiceVersion's name."}
	releaseName = diag.Rule{ID: "release-name", Severity: diag.Error,
		Doc: "A bundle with a release is not named `<package>-v<version>-<release>`."}
	duplicateVersion = diag.Rule{ID: "duplicate-version", Severity: diag.Error,
		Doc: "Two bundles of a package have the same version and release. opm also takes version `1.0.0-1` for release `1` of `1.0.0`."}
	invalidImage = diag.Rule{ID: "invalid-image", Severity: diag.Error,
		Doc: "An image reference does not parse, or a bundle has neither an image nor embedded manifests."}
	orphanBundle = diag.Rule{ID: "orphan-bundle", Severity: diag.Error,
		Doc: "A bundle is in no channel."}

	invalidEntry = diag.Rule{ID: "invalid-entry", Severity: diag.Error,
		Doc: "A channel has no entries, or an entry is repeated, skips an empty name or has a `skipRange` that does not " +
			"parse. A range with nothing between two `||` passes opm, and is a warning."}
	missingBundle = diag.Rule{ID: "missing-bundle", Severity: diag.Error,
		Doc: "A channel entry has no bundle."}
	channelHead = diag.Rule{ID: "channel-head", Severity: diag.Error,
		Doc: "A channel does not have exactly one head. A head is an entry that no other replaces or skips; a `skipRange` does not count."}
	misspelledEdge = diag.Rule{ID: "misspelt-edge", Severity: diag.Error,
		Doc: "A name in `replaces` or `skips` matches no bundle, but nearly does. It is an error where that leaves the " +
			"channel with a second head, and otherwise a warning."}
	replacesCycle = diag.Rule{ID: "replaces-cycle", Severity: diag.Error,
		Doc: "Following `replaces` from the head meets an entry twice."}
	stranded = diag.Rule{ID: "stranded", Severity: diag.Error,
		Doc: "Upgrading from an entry, hop by hop, ends below its channel's head under OLMv0, OLMv1 or both. It is an error " +
			"where opm sees it too, that is, where the entry is neither skipped nor on the `replaces` chain, and " +
			"otherwise a warning."}

	downgradeEdge = diag.Rule{ID: "downgrade-edge", Severity: diag.Warning,
		Doc: "An entry replaces or skips a higher version or release. OLMv0 follows such an edge down, and OLMv1 does not."}
	releaseNotSuperseding = diag.Rule{ID: "release-not-superseding", Severity: diag.Warning,
		Doc: "No edge leads from a bundle to a higher release of its version, so a cluster held to that version never gets " +
			"the re-release. A channel that lacks the re-release altogether is a note."}
	releaseLacksEdges = diag.Rule{ID: "release-lacks-edges", Severity: diag.Warning,
		Doc: "A bundle that can upgrade to the base cannot upgrade straight to its re-release. It installs the superseded " +
			"bundle on the way, or has no way."}
	prereleaseAsRelease = diag.Rule{ID: "prerelease-as-release", Severity: diag.Warning,
		Doc: "A pre-release such as `1.0.1-1` is used as a re-release of `1.0.1`, below which it sorts."}
	skipRangeAbove = diag.Rule{ID: "skiprange-above", Severity: diag.Warning,
		Doc: "A `skipRange` contains versions above its own bundle's. OLMv0 can take such a version down to the bundle."}
	skipRangeMetadata = diag.Rule{ID: "skiprange-build-metadata", Severity: diag.Warning,
		Doc: "A `skipRange` has build metadata, which ranges ignore. No range can tell the releases of a version apart."}
	skipRangeEmpty = diag.Rule{ID: "skiprange-empty", Severity: diag.Warning,
		Doc: "No version can meet a `skipRange`, such as `>=1.2.0 <1.2.0`, so it adds no edge."}
	skipRangeNearMiss = diag.Rule{ID: "skiprange-near-miss", Severity: diag.Warning,
		Doc: "A bound such as `>=4.6.0` leaves out a published build such as `4.6.0-202010061132`, which sorts below it. " +
			"It is a note if the build has another way to the head, or is only in preview channels."}
	upgradeLoop = diag.Rule{ID: "upgrade-loop", Severity: diag.Warning,
		Doc: "A `skipRange` contains an entry that is nearer the head, so OLMv0 upgrades in a loop forever. If the range " +
			"also reaches above its own bundle, `skiprange-above` reports the loop."}
	channelUnreachable = diag.Rule{ID: "channel-unreachable", Severity: diag.Warning,
		Doc: "A cluster at the head of one channel cannot enter the default channel, which has the next higher head. " +
			"Channels named alpha, beta, candidate, preview or nightly do not count."}

	invalidRequirement = diag.Rule{ID: "invalid-requirement", Severity: diag.Warning,
		Doc: "A requirement or constraint does not parse. opm accepts it, and OLMv0 fails to resolve any namespace in which " +
			"the bundle is a candidate."}
	repeatedAPI = diag.Rule{ID: "repeated-gvk", Severity: diag.Warning,
		Doc: "A bundle has the same `olm.gvk` twice. opm accepts it, and OLMv0 finds that the bundle conflicts with itself."}
	unmetRequirement = diag.Rule{ID: "unmet-requirement", Severity: diag.Warning,
		Doc: "No bundle that OLMv0 can install meets a requirement. Another catalog may have one, so it is a note unless " +
			"`--with` names the cluster's other catalogs, or no version can meet the range."}
	requirementNotEvaluated = diag.Rule{ID: "requirement-not-evaluated", Severity: diag.Note,
		Doc: "A constraint depends on a CEL rule, which purser neither compiles nor evaluates."}
)
