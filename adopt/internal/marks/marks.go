// Package marks reads and writes the metadata that says whose an object is:
// the marks of the Cluster CAPI Operator (CCAPIO), and an adopter's [Record].
package marks

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/purser/purser/internal/apply"
)

const (
	ccapioPrefix = "capi-operator.openshift.io/"
	// CCAPIOLabel is on everything that CCAPIO installs.
	CCAPIOLabel = ccapioPrefix + "managed-by"
	// CCAPIONamespace holds the cluster's own machines.
	CCAPIONamespace = "openshift-cluster-api"

	ccapioRevision = ccapioPrefix + "revision"
	managedBy      = "app.kubernetes.io/managed-by"
	// legacyManager is the name of the operator's binary, which the server takes for a client that gives none.
	legacyManager = "cluster-capi-operator"
)

// ByCCAPIO reports whether CCAPIO installed live. Its marks remain after an adoption.
// The label managed-by=boxcutter is not proof: other installers use that library.
func ByCCAPIO(live metav1.Object) bool {
	_, labelled := live.GetLabels()[CCAPIOLabel]
	_, annotated := live.GetAnnotations()[ccapioRevision]
	return labelled || annotated || slices.ContainsFunc(Managers(live), isCCAPIO)
}

func isCCAPIO(manager string) bool { return strings.HasPrefix(manager, ccapioPrefix) }

// ByLegacyCCAPIO reports whether a live CRD looks like one from CCAPIO of OpenShift 4.21 or earlier, which sets
// no marks. Its field manager shows it, and so does a provider's label beside an annotation of the release payload.
func ByLegacyCCAPIO(crd metav1.Object) bool {
	adopter := RecordOf(crd).Adopter
	_, provider := crd.GetLabels()["cluster.x-k8s.io/provider"]
	// The IPAM CRDs have a copy for the Default feature set, in which CCAPIO does not run.
	featureSets := crd.GetAnnotations()["release.openshift.io/feature-set"]
	shipped := featureSets != "" && !strings.Contains(featureSets, "Default")
	return !ByCCAPIO(crd) &&
		(slices.Contains(Managers(crd), legacyManager) && adopter != legacyManager || provider && shipped && adopter == "")
}

// Managers returns the sorted field managers of live, except for those of its status.
func Managers(live metav1.Object) []string { return managersOf(live) }

// managersOf is Managers for the owners of one field, or of any if there is no path.
func managersOf(live metav1.Object, path ...any) []string {
	var names []string
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource == "" && entry.FieldsV1 != nil &&
			(len(path) == 0 || apply.FieldsOf(entry).Has(fieldpath.MakePathOrDie(path...))) {
			names = append(names, entry.Manager)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Strip removes what an object picked up on a cluster that it was exported
// from. Applied elsewhere, CCAPIO's marks would get a CRD that it has never
// seen onto the list that cannot be shortened.
func Strip(u *unstructured.Unstructured) {
	exported := u.GetUID() != ""
	delete(u.Object, "status")
	metadata, _ := u.Object["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(field string, value any) bool {
		switch field {
		case "finalizers", "ownerReferences":
			return exported
		case "creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "generation",
			"managedFields", "namespace", "resourceVersion", "selfLink", "uid":
			return true
		}
		return value == nil
	})
	acquired := func(key, value string) bool {
		return strings.HasPrefix(key, ccapioPrefix) || strings.HasPrefix(key, recordPrefix) ||
			key == managedBy && value == "boxcutter" || key == "kubectl.kubernetes.io/last-applied-configuration" ||
			exported && isClaimKey(key)
	}
	labels, annotations := u.GetLabels(), u.GetAnnotations()
	maps.DeleteFunc(labels, acquired)
	maps.DeleteFunc(annotations, acquired)
	u.SetLabels(Merge(labels))
	u.SetAnnotations(Merge(annotations))
}

// Merge returns the entries of all the maps, later ones winning, or nil if there are none.
func Merge(all ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, m := range all {
		maps.Copy(merged, m)
	}
	if len(merged) == 0 {
		return nil
	}
	return merged
}
