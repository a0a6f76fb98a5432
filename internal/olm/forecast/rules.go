package forecast

import "github.com/purser/purser/diag"

// Rules returns the rules of [Check].
func Rules() []diag.Rule {
	return []diag.Rule{
		unresolved, lostSubscription, catalogGone, packageGone, channelGone, neverSettles, byChance, tooComplex,
		strandedOperator, heldBack, deprecated, awaitsApproval, notInstalled, dependencyAdded, higherRelease,
		upgradeFails, alreadyFailed, blocksUpdate, notChecked,
	}
}

var (
	unresolved = diag.Rule{ID: "does-not-resolve", Severity: diag.Error,
		Doc: "A namespace or a ClusterExtension does not resolve. OLMv0 resolves all Subscriptions of a namespace together, " +
			"so one cause stops them all. It is a warning if OLM reports a failure that the given catalogs do not show."}
	lostSubscription = diag.Rule{ID: "csv-without-subscription", Severity: diag.Error,
		Doc: "No Subscription names an installed CSV. It gets no upgrades, which is a warning. If there is a Subscription " +
			"to its package, the namespace does not resolve."}
	catalogGone = diag.Rule{ID: "catalog-gone", Severity: diag.Error,
		Doc: "The catalog that an operator uses does not exist, or is not visible to it. It is a warning for a ClusterExtension."}
	packageGone = diag.Rule{ID: "package-gone", Severity: diag.Error,
		Doc: "An operator's package is not in its catalog. Under OLMv0 that stops the whole namespace, even if the operator is installed."}
	channelGone = diag.Rule{ID: "channel-gone", Severity: diag.Error,
		Doc: "An operator's channel is not in its catalog. Under OLMv0 that stops the whole namespace, even if the operator is installed."}
	neverSettles = diag.Rule{ID: "never-settles", Severity: diag.Error,
		Doc: "The upgrades go round for ever. The usual cause is an older entry whose skipRange contains the head's version."}
	byChance = diag.Rule{ID: "depends-on-chance", Severity: diag.Warning,
		Doc: "OLMv0's answer for a namespace varies from run to run. It takes Subscriptions, and CSVs that have none, in a random order."}
	tooComplex = diag.Rule{ID: "resolution-limit", Severity: diag.Error,
		Doc: "A namespace needs more work than purser allows, so it has no prediction. The limits are 5,000,000 steps " +
			"in one round, 20,000,000 in all, and 10,000 rounds."}
	strandedOperator = diag.Rule{ID: "operator-stranded", Severity: diag.Warning,
		Doc: "No upgrade leads from an operator's bundle to the newest in its channel. It is a note if the bundle is newer than that."}
	heldBack = diag.Rule{ID: "operator-held-back", Severity: diag.Warning,
		Doc: "An operator has an upgrade that OLM does not make. OLMv0 skips one in silence if a requirement would not be " +
			"met. It is a note if a ClusterExtension's own version range holds it."}
	deprecated = diag.Rule{ID: "operator-deprecated", Severity: diag.Warning,
		Doc: "The catalog deprecates an operator's package, channel or bundle."}
	awaitsApproval = diag.Rule{ID: "waiting-for-approval", Severity: diag.Warning,
		Doc: "An InstallPlan needs approval. It is a note unless one Manual Subscription makes automatic ones wait too."}
	notInstalled = diag.Rule{ID: "operator-missing", Severity: diag.Warning,
		Doc: "OLMv0 selects a bundle and does not install it. It makes an InstallPlan only if an existing Subscription " +
			"gets a new CSV, so it does not restore a deleted CSV, InstallPlan or dependency."}
	dependencyAdded = diag.Rule{ID: "dependency-added", Severity: diag.Note,
		Doc: "OLMv0 will install another operator to meet a requirement."}
	higherRelease = diag.Rule{ID: "higher-release", Severity: diag.Warning,
		Doc: "The catalog offers a higher release of the installed version. It is a note if the operator upgrades to it or past it."}
	upgradeFails = diag.Rule{ID: "upgrade-fails", Severity: diag.Error,
		Doc: "An upgrade or install that OLM will start cannot finish. It is judged by the checks of `bundle diff`, the " +
			"OperatorGroup, the live CRDs and `minKubeVersion`. It is a warning or a note if it depends on something that was not read."}
	alreadyFailed = diag.Rule{ID: "operator-failed", Severity: diag.Error,
		Doc: "A Subscription, CSV, InstallPlan or ClusterExtension reports a failure. It is a warning for a CSV that has not succeeded yet."}
	blocksUpdate = diag.Rule{ID: "blocks-cluster-update", Severity: diag.Error,
		Doc: "An operator's `olm.maxOpenShiftVersion`, or a ClusterOperator, keeps the cluster from its next minor " +
			"version. It is a warning without `--to-version`."}
	notChecked = diag.Rule{ID: "not-checked", Severity: diag.Warning,
		Doc: "Something could not be judged, for lack of a catalog, a permission, a kind or a bundle's manifests, or " +
			"because of a CEL rule. It is a note for a catalog on which no answer depends."}
)
