package mirror

import "github.com/purser/purser/diag"

// Rules returns the rules of [Filter] and [Check].
func Rules() []diag.Rule {
	return []diag.Rule{
		invalidConfig, unknownName, emptyRange, deadDefault, invalidResult, randomRelease,
		strandedInstall, notInSource, missingDependency, notEvaluated, aboveRange, defaultMoved,
		headWithoutMetadata, imageNotCopied, imageByTag,
	}
}

var (
	invalidConfig = diag.Rule{ID: "invalid-config", Severity: diag.Error,
		Doc: "oc-mirror v2 refuses the configuration. Without `--check`, a key of v1 that does not change the request is a note."}
	unknownName = diag.Rule{ID: "unknown-name", Severity: diag.Error,
		Doc: "A package, channel or pinned version matches nothing in the catalog. oc-mirror passes over a package or a " +
			"channel in silence. Only `--check` reports it; the filter refuses."}
	emptyRange = diag.Rule{ID: "empty-range", Severity: diag.Warning,
		Doc: "A version range selects nothing in a channel that the configuration names. oc-mirror removes such a channel, " +
			"and its ranges hold no pre-release unless a bound is one."}
	deadDefault = diag.Rule{ID: "dead-default-channel", Severity: diag.Error,
		Doc: "The configuration leaves out or empties a package's default channel. oc-mirror never chooses another."}
	invalidResult = diag.Rule{ID: "invalid-result", Severity: diag.Error,
		Doc: "oc-mirror would fail on the catalog, or would write one that opm refuses to serve."}
	randomRelease = diag.Rule{ID: "random-release", Severity: diag.Warning,
		Doc: "A pinned version has several releases, of which oc-mirror takes one at random."}
	strandedInstall = diag.Rule{ID: "stranded-installation", Severity: diag.Error,
		Doc: "An installed operator loses its package, its channel or its path to the head. It is an error where oc-mirror " +
			"takes away what the source has, and otherwise a warning."}
	notInSource = diag.Rule{ID: "not-in-source", Severity: diag.Warning,
		Doc: "The catalog lacks an installed package or bundle, so the mirror does too. It is a note for a package that " +
			"seems to come from another catalog."}
	missingDependency = diag.Rule{ID: "missing-dependency", Severity: diag.Error,
		Doc: "A kept bundle has a requirement with no provider that OLMv0 would choose. It is an error where the source has " +
			"one that oc-mirror leaves out, and otherwise a warning."}
	notEvaluated = diag.Rule{ID: "dependency-not-evaluated", Severity: diag.Warning,
		Doc: "A kept bundle's requirement depends on a CEL rule, so the mirror may lack its provider."}
	aboveRange = diag.Rule{ID: "above-max-version", Severity: diag.Warning,
		Doc: "A channel keeps a head above `maxVersion`, to which clusters will upgrade."}
	defaultMoved = diag.Rule{ID: "default-channel-moved", Severity: diag.Warning,
		Doc: "The filter gives a package another default channel. It is a note unless the configuration names the old one."}
	headWithoutMetadata = diag.Rule{ID: "head-without-metadata", Severity: diag.Warning,
		Doc: "A channel's new head has neither `olm.csv.metadata` nor manifests, so OLMv0's package server does not list the channel."}
	imageNotCopied = diag.Rule{ID: "image-not-copied", Severity: diag.Error,
		Doc: "oc-mirror will not copy an image of a kept bundle. It is a warning for a bundle's own image that is not among " +
			"its `relatedImages`, and under `--check` an error for a reference that stops oc-mirror."}
	imageByTag = diag.Rule{ID: "image-by-tag", Severity: diag.Note,
		Doc: "A kept bundle names an image by tag. Clusters find it only through an ImageTagMirrorSet, and the tag may move."}
)
