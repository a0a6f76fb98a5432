package edge

import "github.com/purser/purser/diag"

// Rules returns the rules of [Check].
func Rules() []diag.Rule { return append(withinPackage(), packageChanged) }

func withinPackage() []diag.Rule {
	return []diag.Rule{
		selectorChanged, immutableChanged, storedVersionDropped, scopeChanged,
		installModeLost, schemaChanged, crdDropped, olmv1Stops,
	}
}

var (
	selectorChanged = diag.Rule{ID: "selector-changed", Severity: diag.Error,
		Doc: "A Deployment keeps its name and changes its selector. The API server refuses that, and neither OLM " +
			"recreates the Deployment."}
	immutableChanged = diag.Rule{ID: "immutable-field-changed", Severity: diag.Error,
		Doc: "An object keeps its name and changes a field that cannot change. These are the kind of a CRD, the role of a " +
			"binding, the type of a Secret and the value of a PriorityClass."}
	storedVersionDropped = diag.Rule{ID: "stored-version-dropped", Severity: diag.Error,
		Doc: "A CRD drops a version that is in its `status.storedVersions`. That list has every version that was ever " +
			"the storage version, and OLM never shortens it. It is a warning if only an earlier bundle stored the " +
			"version or the manifests are not known, and a note if the earlier bundles are not known."}
	scopeChanged = diag.Rule{ID: "scope-changed", Severity: diag.Error,
		Doc: "A CRD changes between Namespaced and Cluster, which the API server refuses."}
	installModeLost = diag.Rule{ID: "install-mode-lost", Severity: diag.Warning,
		Doc: "The new bundle no longer supports an install mode. The upgrade starts, and fails for those who use that mode."}
	schemaChanged = diag.Rule{ID: "crd-schema-changed", Severity: diag.Warning,
		Doc: "A CRD changes in a way that can break its objects or clients. OLMv1's CRD upgrade safety check refuses " +
			"that, and OLMv0 does if an existing object no longer fits. It is a note if it can stop neither, or only " +
			"upstream OLMv1, which also refuses a keyword that it has no rule for and served versions that newly differ."}
	crdDropped = diag.Rule{ID: "crd-dropped", Severity: diag.Warning,
		Doc: "The new bundle no longer ships a CRD. OLMv1 deletes it with all of its objects. OLMv0 leaves it, so it is " +
			"a note where OLMv1 cannot take the upgrade."}
	olmv1Stops = diag.Rule{ID: "olmv1-upgrade-refused", Severity: diag.Warning,
		Doc: "OLMv1 can install the old bundle and not the new one. The usual cause is a new dependency."}
	packageChanged = diag.Rule{ID: "package-changed", Severity: diag.Warning,
		Doc: "The two bundles belong to different packages, so no catalog can have an edge between them."}
	unreadableBundle = diag.Rule{ID: "unreadable-bundle", Severity: diag.Warning,
		Doc: "A bundle's image, directory or embedded manifests cannot be read, so its edges are judged only in part."}
)
