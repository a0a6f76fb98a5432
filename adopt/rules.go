package adopt

import "github.com/purser/purser/diag"

// Rules returns the rules that the findings of [Plan], [Run] and [Inspect] name.
func Rules() []diag.Rule {
	return []diag.Rule{
		ruleDenied, rulePredicted, ruleStoredVersion, ruleRBAC, ruleCheckerDown, ruleRejected, ruleRequestFailed,
		ruleNameConflict, ruleOtherAdopter, ruleDowngrade, ruleCCAPIOOwned, ruleAlsoUnmanage, ruleNoAnswer,
		ruleReverted, ruleUnmanaged, ruleUnproven, ruleWarned, ruleRequirement, ruleSchemaChange, ruleMigration,
		ruleContractLabel, ruleConversionKept, ruleConversionDown, ruleConversionCA, ruleWebhookIdle, ruleServerWarning,
		ruleStorageHeld, ruleObjectsInvalid, ruleObjectsPruned, ruleObjectsUnchecked, ruleVersionInUse,
		ruleConversionNeeded, rulePlaceholder, ruleOtherOwner, ruleKeep,
	}
}

var (
	ruleDenied = diag.Rule{ID: "requirement-denied", Severity: diag.Error,
		Doc: "A CompatibilityRequirement needs versions or fields that the CRD lacks. Use a CRD that keeps them, or " +
			"ask the requirement's owner to relax it."}
	rulePredicted = diag.Rule{ID: "requirement-predicted", Severity: diag.Error,
		Doc: "The CRD removes a served version or a field of the live one. This is an error for a CRD of the Cluster " +
			"CAPI Operator (CCAPIO) until its requirement is in effect, and otherwise a warning. Keep them, or leave " +
			"the CRD to CCAPIO; if it is already yours, the adoption can be forced."}
	ruleStoredVersion = diag.Rule{ID: "stored-version-dropped", Severity: diag.Error,
		Doc: "Objects may be stored in a version that the CRD lacks. Keep the version, or run `crds migrate` first."}
	ruleRBAC = diag.Rule{ID: "rbac", Severity: diag.Error,
		Doc: "A permission is missing. A dry run needs the same permissions as the write."}
	ruleCheckerDown = diag.Rule{ID: "checker-down", Severity: diag.Error,
		Doc: "The webhook that enforces CompatibilityRequirements is unavailable, so no CRD can be written. Check the " +
			"pods in `openshift-compatibility-requirements-operator`."}
	ruleRejected = diag.Rule{ID: "rejected", Severity: diag.Error,
		Doc: "The object is invalid, or an admission policy rejects it."}
	ruleRequestFailed = diag.Rule{ID: "request-failed", Severity: diag.Error,
		Doc: "The server or the network kept failing, or the run was interrupted. The next run finishes the work."}
	ruleNameConflict = diag.Rule{ID: "name-conflict", Severity: diag.Error,
		Doc: "Another CRD of the group has the same kind or resource name. Rename one of them."}
	ruleOtherAdopter = diag.Rule{ID: "other-adopter", Severity: diag.Error,
		Doc: "The object's adoption record names another manager. Use that manager's name, or force the adoption."}
	ruleDowngrade = diag.Rule{ID: "downgrade", Severity: diag.Error,
		Doc: "The object's adoption record has a higher bundle version. Use a newer bundle, or force the downgrade. An" +
			" input without a version gets a warning."}
	ruleCCAPIOOwned = diag.Rule{ID: "ccapio-owned", Severity: diag.Error,
		Doc: "CCAPIO owns an object of this name, and cannot hand it over: it is a webhook configuration, a CRD of " +
			"OpenShift 4.21 or earlier, or a CRD installed during the run. With CCAPIO detection off, overwriting one " +
			"of its CRDs is a warning."}
	ruleAlsoUnmanage = diag.Rule{ID: "also-unmanage", Severity: diag.Error,
		Doc: "An extra CRD to unmanage is in neither the input nor the cluster, or is a skipped IPAM CRD. In a " +
			"cluster's status, it is a warning that a CRD on the unmanaged list does not exist."}
	ruleNoAnswer = diag.Rule{ID: "no-acknowledgement", Severity: diag.Error,
		Doc: "CCAPIO did not acknowledge the unmanaged list in time, or its API is not served. See `kubectl describe " +
			"clusteroperator cluster-api`."}
	ruleReverted = diag.Rule{ID: "reverted", Severity: diag.Error,
		Doc: "The CRD was changed back after it was applied. Released versions of CCAPIO acknowledge the unmanaged " +
			"list and then ignore it: keep compatible CRDs instead."}
	ruleUnmanaged = diag.Rule{ID: "signal-stands", Severity: diag.Warning,
		Doc: "The adoption is incomplete, but CRDs are now permanently unmanaged by CCAPIO. Fix the cause, and run " +
			"again."}
	ruleUnproven = diag.Rule{ID: "hand-over-unproven", Severity: diag.Note,
		Doc: "No requirement and no revision shows that CCAPIO lets go of CRDs on the unmanaged list. Keep compatible " +
			"CRDs instead of signalling them or, after a signal, check their owners again later."}
	ruleWarned = diag.Rule{ID: "requirement-warning", Severity: diag.Warning,
		Doc: "The CRD violates a CompatibilityRequirement whose action is `Warn`. Ask the requirement's owner."}
	ruleRequirement = diag.Rule{ID: "requirement-unmet", Severity: diag.Warning,
		Doc: "A live CRD does not meet a CompatibilityRequirement. Only a cluster's status reports this."}
	ruleSchemaChange = diag.Rule{ID: "schema-change", Severity: diag.Warning,
		Doc: "A type, default, limit or validation rule changed, which no requirement checks. The plan lists every " +
			"change."}
	ruleMigration = diag.Rule{ID: "migration-needed", Severity: diag.Warning,
		Doc: "Objects may be stored in an older version. Run `crds migrate`."}
	ruleContractLabel = diag.Rule{ID: "contract-label", Severity: diag.Warning,
		Doc: "A contract label of the input names a version that is not served."}
	ruleConversionKept = diag.Rule{ID: "conversion-kept", Severity: diag.Warning,
		Doc: "The live conversion webhook is kept, although the input names another or none. Set the conversion " +
			"Service to replace it, or drop the conversion. It is a note where the input has several versions, adds " +
			"none, and gives no strategy."}
	ruleConversionDown = diag.Rule{ID: "conversion-unserved", Severity: diag.Warning,
		Doc: "The conversion webhook's Service does not exist, or has no ready endpoint."}
	ruleConversionCA = diag.Rule{ID: "conversion-untrusted", Severity: diag.Warning,
		Doc: "The conversion webhook has no `caBundle`, and nothing injects one."}
	ruleWebhookIdle = diag.Rule{ID: "webhook-matches-nothing", Severity: diag.Warning,
		Doc: "An admission webhook's narrowed namespace selector contradicts itself. Select your own namespaces."}
	ruleServerWarning = diag.Rule{ID: "server-warning", Severity: diag.Note,
		Doc: "The API server sent a warning."}
	ruleStorageHeld = diag.Rule{ID: "storage-version-held", Severity: diag.Error,
		Doc: "The storage version stays as it is, because objects exist and cannot be converted safely. Run again once " +
			"a conversion webhook answers. It is a warning unless the input stops serving that version."}
	ruleObjectsInvalid = diag.Rule{ID: "objects-invalid", Severity: diag.Warning,
		Doc: "Stored objects do not meet the new schema. Correct them first."}
	ruleObjectsPruned = diag.Rule{ID: "objects-lose-fields", Severity: diag.Warning,
		Doc: "Stored objects have fields that the new schema lacks. Their values are lost at the next write."}
	ruleObjectsUnchecked = diag.Rule{ID: "objects-unchecked", Severity: diag.Warning,
		Doc: "Stored objects were not fully checked against the new schema. It is a note for CEL rules, a missing " +
			"permission or a version that is not served, and a warning if the list failed."}
	ruleVersionInUse = diag.Rule{ID: "version-in-use", Severity: diag.Error,
		Doc: "The CRD drops a version that the managedFields of objects still name, which breaks server-side apply. " +
			"Run `crds migrate --retire` first."}
	ruleConversionNeeded = diag.Rule{ID: "conversion-needed", Severity: diag.Error,
		Doc: "Objects in an older stored version need a conversion webhook, which is to be dropped or is known not " +
			"to answer. Migrate them first. It is a warning if only the served versions of a dropped webhook differ."}
	rulePlaceholder = diag.Rule{ID: "ca-bundle-placeholder", Severity: diag.Note,
		Doc: "A `caBundle` in the input is not a certificate, and is left out."}
	ruleOtherOwner = diag.Rule{ID: "other-owner", Severity: diag.Warning,
		Doc: "A Helm release, Argo CD, Flux, OLM or an owner reference also claims the CRD, and can revert or delete " +
			"it. The finding says how to release it."}
	ruleKeep = diag.Rule{ID: "keep-compatible", Severity: diag.Error,
		Doc: "A CRD that is to be left to CCAPIO lacks a version or a field of the input. As a note, it says that all " +
			"of CCAPIO's CRDs could be left to it."}
)
