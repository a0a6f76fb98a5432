package marks

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	helmRelease = "meta.helm.sh/release-name"
	helmPolicy  = "helm.sh/resource-policy"
)

// Claim is another deployer's hold on a CRD.
type Claim struct {
	// Threat says who it is and what it will do, and Release how to end the claim.
	Threat, Release string
}

// Claims returns the deployers, other than CCAPIO and adopters, that will change or delete a live CRD.
func Claims(live metav1.Object) []Claim {
	var claims []Claim
	for _, find := range []func(metav1.Object) *Claim{helmClaim, argoClaim, fluxClaim, olmClaim} {
		if claim := find(live); claim != nil {
			claims = append(claims, *claim)
		}
	}
	for _, owner := range live.GetOwnerReferences() {
		claims = append(claims, Claim{
			fmt.Sprintf("its owner reference to %s %s makes the garbage collector delete it, with all its objects, "+
				"once its owners are deleted", owner.Kind, owner.Name),
			"stop that owner from managing it, and then remove the entry from metadata.ownerReferences"})
	}
	return claims
}

// isClaimKey reports whether a label or an annotation is one by which a deployer tracks its objects.
func isClaimKey(key string) bool {
	return slices.ContainsFunc([]string{
		"meta.helm.sh/", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance",
		"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name", "olm.operatorframework.io/owner-",
		"olm.managed", "operators.coreos.com/", "operatorframework.io/installed-alongside-",
	}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Protection returns the annotations that keep a Helm release's next upgrade from deleting live, if it is in one.
// Once set they stay, since a release deletes what its manifest had, whatever Helm's own annotations say.
func Protection(live metav1.Object) map[string]string {
	annotations := live.GetAnnotations()
	protected := annotations[helmPolicy] == "keep" &&
		slices.Contains(managersOf(live, "metadata", "annotations", helmPolicy), RecordOf(live).Adopter)
	if annotations[helmRelease] == "" && !protected {
		return nil
	}
	return map[string]string{helmPolicy: "keep"}
}

func helmClaim(live metav1.Object) *Claim {
	annotations := live.GetAnnotations()
	if annotations[helmRelease] == "" {
		return nil
	}
	// An uninstall heeds the policy only in the release's own manifest, in which case Helm owns the annotation.
	helm, adopter := managersOf(live, "metadata", "annotations", helmRelease), RecordOf(live).Adopter
	inManifest := slices.ContainsFunc(managersOf(live, "metadata", "annotations", helmPolicy),
		func(manager string) bool { return manager != adopter && slices.Contains(helm, manager) })
	if annotations[helmPolicy] == "keep" && inManifest {
		return nil
	}
	release := strings.TrimPrefix(annotations["meta.helm.sh/release-namespace"]+"/"+annotations[helmRelease], "/")
	return &Claim{
		fmt.Sprintf("the Helm release %s also owns it: helm upgrade overwrites it or fails on conflicts, and helm "+
			"uninstall deletes it with all its objects, even with the %s: keep that adoption sets", release, helmPolicy),
		"after the adoption, upgrade the release to a chart without this CRD, and then remove the CRD's meta.helm.sh " +
			"annotations; do not uninstall the release before that"}
}

func argoClaim(live metav1.Object) *Claim {
	if !hasKey(live, "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance") && !hasManager(live, "argocd") {
		return nil
	}
	return &Claim{
		"Argo CD also deploys it, and will put its own copy back at the next sync",
		"give it argocd.argoproj.io/sync-options: Prune=false,Delete=false, remove it from the Application's source, " +
			"and then remove Argo CD's tracking label or annotation and its entry in managedFields"}
}

func fluxClaim(live metav1.Object) *Claim {
	const kustomize = "kustomize.toolkit.fluxcd.io/"
	labels, annotations := live.GetLabels(), live.GetAnnotations()
	switch {
	case annotations[kustomize+"reconcile"] == "disabled", strings.EqualFold(annotations[kustomize+"ssa"], "ignore"):
	case hasKey(live, kustomize+"name") || hasManager(live, "kustomize-controller"):
		return &Claim{
			strings.TrimSpace("the Flux Kustomization "+labels[kustomize+"name"]) + " also deploys it, will put its own " +
				"copy back, and with pruning deletes it with all its objects once it leaves the source",
			"annotate it with " + kustomize + "reconcile=disabled, and only then remove it from the source"}
	}
	// This one comes from the chart's crds directory. One among the templates is Helm's claim.
	if name := labels["helm.toolkit.fluxcd.io/name"]; name != "" && annotations[helmRelease] == "" {
		return &Claim{
			"the Flux HelmRelease " + name + " installed it, and puts its own copy back if its CRD policy is CreateReplace",
			"set the HelmRelease's install.crds and upgrade.crds to Skip, and remove the CRD's helm.toolkit.fluxcd.io labels"}
	}
	return nil
}

func olmClaim(live metav1.Object) *Claim {
	if name := live.GetLabels()["olm.operatorframework.io/owner-name"]; name != "" {
		return &Claim{
			"OLM's ClusterExtension " + name + " also owns it, will put its own copy back, and deletes it with all its " +
				"objects when the extension is deleted",
			"leave it to the extension by removing it from the input; OLM cannot release a single CRD"}
	}
	if !hasKey(live, "olm.managed", "operators.coreos.com/", "operatorframework.io/installed-alongside-") {
		return nil
	}
	return &Claim{
		"OLM installed it with an operator, and will put that operator's copy back at its next update",
		"uninstall the operator, which leaves its CRDs in place, and remove the CRD's olm.managed and " +
			"operators.coreos.com labels and its installed-alongside annotations"}
}

// hasKey reports whether a label or an annotation starts with one of the prefixes.
func hasKey(live metav1.Object, prefixes ...string) bool {
	for key := range Merge(live.GetLabels(), live.GetAnnotations()) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			return true
		}
	}
	return false
}

// hasManager reports whether a field manager other than the adopter has a name that starts with prefix.
func hasManager(live metav1.Object, prefix string) bool {
	return slices.ContainsFunc(Managers(live), func(manager string) bool {
		return strings.HasPrefix(manager, prefix) && manager != RecordOf(live).Adopter
	})
}
