package gate

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply/validity"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
)

// checkManifests judges those that OLMv0 reads. The others have been reported as ignored.
func (g *gate) checkManifests() {
	removed := map[check.Removal][]*manifest.Manifest{}
	defined := map[string]*manifest.Manifest{}
	for _, m := range g.Manifests {
		if !g.Embeds(m) {
			continue
		}
		if p := check.Kind(m.ID.Kind); p != nil {
			g.report(m.Pos, *p)
			continue
		}
		if removal, is := check.Removed(m.APIVersion); is {
			removed[removal] = append(removed[removal], m)
		}
		// OLM chooses the namespace, so it is no part of an object's identity.
		id := manifest.ID{Group: m.ID.Group, Kind: m.ID.Kind, Name: m.ID.Name}.String()
		if first := defined[id]; first != nil {
			g.add(check.As(diag.Warning, invalidObject), m.Pos, "repeated",
				fmt.Sprintf("%s is also defined at %s, and only one of them takes effect", id, first.Pos), "remove one of them")
		} else {
			defined[id] = m
		}
		g.checkObject(m)
	}
	for removal, users := range removed {
		g.reportRemoved(removal, users)
	}
}

func (g *gate) reportRemoved(removal check.Removal, users []*manifest.Manifest) {
	var names []string
	var related []diag.Pos
	for _, m := range users {
		names, related = append(names, m.ID.Kind+" "+m.ID.Name), append(related, m.Locate("apiVersion"))
	}
	f := g.report(related[0], removal.Problem(names))
	f.Object, f.Related = removal.APIVersion, related[1:]
	var lacking string
	switch target := g.opts.OpenShift; {
	case target != openshift.Version{} && target.KubernetesMinor() >= removal.Minor:
		lacking = "OpenShift " + target.String()
	case g.minKubeMinor >= removal.Minor:
		lacking = "any cluster that its minKubeVersion allows"
	case g.opts.OLMv1:
		lacking = "any cluster that has OLMv1"
	default:
		return
	}
	f.Severity, f.Message = diag.Error, f.Message+", so the bundle does not install on "+lacking
}

func (g *gate) refuse(m *manifest.Manifest, refusals []validity.Refusal) {
	for _, refusal := range refusals {
		g.report(m.Locate(refusal.Path...), check.Refused(invalidObject, fmt.Sprintf("the %s %q", m.ID.Kind, m.ID.Name), refusal))
	}
}

// typed has the kinds that OLMv0 decodes into their Go types, and whose content [validity.Content] checks.
var typed = map[schema.GroupKind]func() any{
	{Kind: "ConfigMap"}: func() any { return new(corev1.ConfigMap) },
	{Kind: "Secret"}:    func() any { return new(corev1.Secret) },
	{Kind: "Service"}:   func() any { return new(corev1.Service) },

	{Group: rbacv1.GroupName, Kind: "Role"}:               func() any { return new(rbacv1.Role) },
	{Group: rbacv1.GroupName, Kind: "ClusterRole"}:        func() any { return new(rbacv1.ClusterRole) },
	{Group: rbacv1.GroupName, Kind: "RoleBinding"}:        func() any { return new(rbacv1.RoleBinding) },
	{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}: func() any { return new(rbacv1.ClusterRoleBinding) },
}

// onlyV1 has Kubernetes' own groups among the kinds of a bundle. Those kinds have no other version today.
var onlyV1 = []string{"", rbacv1.GroupName, "policy", "scheduling.k8s.io", "networking.k8s.io"}

// checkObject judges a manifest of a kind that OLMv0 installs, by itself.
func (g *gate) checkObject(m *manifest.Manifest) {
	g.checkMetadata(m)
	_, removed := check.Removed(m.APIVersion)
	if slices.Contains(onlyV1, m.ID.Group) && m.Version() != "v1" && !removed && m != g.CSV && m.ID.Kind != render.KindCRD {
		g.add(invalidObject, m.Locate("apiVersion"), "apiVersion",
			fmt.Sprintf("no cluster serves the apiVersion %q of the %s %q", m.APIVersion, m.ID.Kind, m.ID.Name),
			"write apiVersion: "+schema.GroupVersion{Group: m.ID.Group, Version: "v1"}.String())
	}
	if m.ID.Kind == render.KindCRD {
		g.checkCRD(m)
	}
	empty := typed[schema.GroupKind{Group: m.ID.Group, Kind: m.ID.Kind}]
	if empty != nil && g.decode(invalidObject, m, empty()) {
		g.refuse(m, validity.Content(m))
	}
}

func (g *gate) checkMetadata(m *manifest.Manifest) {
	var object struct {
		Metadata struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	if !g.decode(invalidObject, m, &object) {
		return
	}
	meta := metav1.ObjectMeta{Labels: object.Metadata.Labels, Annotations: object.Metadata.Annotations}
	g.refuse(m, validity.Metadata(validity.Path{"metadata"}, meta))
	var valid bool
	switch name := m.ID.Name; m.ID.Kind {
	case g.CSV.ID.Kind, render.KindCRD: // these have checks of their own
		valid = true
	case "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "PodDisruptionBudget":
		valid = !strings.ContainsAny(name, "/%") && name != "." && name != ".."
	case "Service":
		valid = len(validation.IsDNS1123Label(name)) == 0
	default:
		valid = len(validation.IsDNS1123Subdomain(name)) == 0
	}
	if !valid {
		g.add(invalidObject, m.Locate("metadata", "name"), "name",
			fmt.Sprintf("%q is not a valid name for a %s", m.ID.Name, m.ID.Kind), "use only lowercase letters, digits and hyphens")
	}
}

func (g *gate) checkCRD(m *manifest.Manifest) {
	if m.ID.Group != "apiextensions.k8s.io" || m.Version() != "v1" && m.Version() != "v1beta1" {
		g.add(invalidCRD, m.Pos, "apiVersion", fmt.Sprintf("the CRD %s has the apiVersion %q", m.ID.Name, m.APIVersion),
			"write apiVersion: apiextensions.k8s.io/v1")
		return
	}
	crd, err := crdcheck.Decode(m.Version(), m.JSON())
	if err != nil {
		// Only this decoder locates what does not fit.
		if m.Version() != "v1" || g.decode(invalidCRD, m, crd) {
			g.add(invalidCRD, m.Pos, "type", fmt.Sprintf("the CRD %s cannot be decoded: %v", m.ID.Name, err), "correct the value")
		}
		return
	}
	violationsOf := crdcheck.Violations
	if m.Version() == "v1beta1" {
		violationsOf = crdcheck.LegacyViolations
	}
	defects := violationsOf(crd)
	if len(defects) == 0 {
		return
	}
	reasons := make([]string, len(defects))
	for i, defect := range defects {
		reasons[i] = defect.String()
	}
	reasons = slices.Compact(reasons)
	message := fmt.Sprintf("the API server refuses the CRD %s: %s", m.ID.Name, strings.Join(reasons[:min(len(reasons), 3)], "; "))
	if len(reasons) > 3 {
		message += "; and " + phrase.Count(len(reasons)-3, "more problem")
	}
	g.add(invalidCRD, m.Locate(defects[0].Steps()...), m.ID.Name, message, "correct the CRD")
}
