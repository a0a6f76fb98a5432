package gate

import (
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/purser/purser/diag"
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
		g.checkMetadata(m)
		if m.ID.Kind == render.KindCRD {
			g.checkCRD(m)
		}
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

// firstOf words the first of errors that come in no fixed order.
func firstOf(errs field.ErrorList) string {
	texts := make([]string, len(errs))
	for i, err := range errs {
		texts[i] = err.Error()
	}
	// The server's explanation ends with examples and a regular expression.
	text, _, _ := strings.Cut(slices.Min(texts), " (e.g.")
	return text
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
	path := field.NewPath("metadata")
	for key, errs := range map[string]field.ErrorList{
		"labels":      metavalidation.ValidateLabels(object.Metadata.Labels, path.Child("labels")),
		"annotations": apivalidation.ValidateAnnotations(object.Metadata.Annotations, path.Child("annotations")),
	} {
		if len(errs) > 0 {
			g.add(invalidObject, m.Locate("metadata", key), key, firstOf(errs), "correct the "+key)
		}
	}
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
		g.add(invalidObject, m.Locate("metadata", "name"), "name", fmt.Sprintf("%q is not a valid name for a %s", m.ID.Name, m.ID.Kind),
			"use only lowercase letters, digits and hyphens")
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
