package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/manifest"
)

// csvSpec has the fields of a CSV that [fbc.CSV] lacks. Some are here only because OLM fails to decode a
// value of the wrong type.
type csvSpec struct {
	Replaces      string             `json:"replaces"`
	Skips         []string           `json:"skips"`
	RelatedImages []fbc.RelatedImage `json:"relatedImages"`
	Install       struct {
		Strategy string `json:"strategy"`
		Spec     struct {
			Deployments        []deployment `json:"deployments"`
			Permissions        []permission `json:"permissions"`
			ClusterPermissions []permission `json:"clusterPermissions"`
		} `json:"spec"`
	} `json:"install"`
	Webhooks []webhook `json:"webhookdefinitions"`

	Icon []struct {
		Data      string `json:"base64data"`
		MediaType string `json:"mediatype"`
	} `json:"icon"`
	Labels      map[string]string     `json:"labels"`
	Annotations map[string]string     `json:"annotations"`
	Selector    *metav1.LabelSelector `json:"selector"`
	Cleanup     struct {
		Enabled bool `json:"enabled"`
	} `json:"cleanup"`
}

// decode reads a manifest as OLMv0 does, and reports under r what does not fit.
func (g *gate) decode(r diag.Rule, m *manifest.Manifest, into any) bool {
	err := document.Unmarshal(m.JSON(), into, m.Locate, fbc.Loose)
	for _, problem := range bundle.LocatedErrors(m.Pos.File, err) {
		if !g.failsAt(problem.Pos) {
			g.add(r, problem.Pos, "type", problem.Err.Error(), "correct the value")
		}
	}
	return err == nil
}

// inSpec locates a field of the CSV's spec. The steps are keys and list indexes.
func (g *gate) inSpec(steps ...any) diag.Pos {
	path := []string{"spec"}
	for _, step := range steps {
		path = append(path, fmt.Sprint(step))
	}
	return g.CSV.Locate(path...)
}

func (g *gate) checkCSV() {
	if g.CSV.APIVersion == "" {
		g.add(check.InvalidCSV, g.CSV.Pos, "apiVersion", "the ClusterServiceVersion has no apiVersion",
			"add apiVersion: operators.coreos.com/v1alpha1")
	}
	if len(g.Name) > validation.LabelValueMaxLength {
		g.add(check.InvalidCSV, g.CSV.Locate("metadata", "name"), "name",
			"the name has "+strconv.Itoa(len(g.Name))+" characters, but OLM uses it as a label value, which may have 63", "shorten the name")
	}
	var shown fbc.CSV
	var rest struct {
		Spec csvSpec `json:"spec"`
	}
	hasShown, hasRest := g.decode(check.InvalidCSV, g.CSV, &shown), g.decode(check.InvalidCSV, g.CSV, &rest)
	summary, spec := shown.Summary(), &rest.Spec
	if hasShown {
		g.checkSummary(&summary)
	}
	if hasRest {
		g.checkEdges(spec)
		g.checkInstall(spec)
		g.checkRelatedImages(spec)
	}
	if hasShown && hasRest {
		g.checkAPIServices(spec, &summary)
		g.checkWebhooks(spec, &summary)
	}
}

func (g *gate) checkSummary(csv *fbc.CSVMetadata) {
	for _, p := range check.Summary(csv) {
		g.report(g.CSV.Locate(p.Path...), p)
	}
	if csv.DisplayName == "" {
		g.add(check.InvalidCSV, g.inSpec("displayName"), "displayName", "spec.displayName is missing", "add the operator's name for people")
	}
	for i, crd := range csv.CRDs.Required {
		if crd.Version == "" || crd.Kind == "" {
			g.add(check.InvalidCSV, g.inSpec("customresourcedefinitions", "required", i), crd.Name,
				fmt.Sprintf("the required CRD %q lacks a version or a kind", crd.Name), "give it a name, a version and a kind")
		}
	}
	least, err := check.MinKubeVersion(csv.MinKubeVersion)
	if err != nil || least.Major != 1 {
		return
	}
	g.minKubeMinor = least.Minor
	if target := g.opts.OpenShift; target != (openshift.Version{}) && target.KubernetesMinor() < least.Minor {
		g.add(openShiftVersion, g.inSpec("minKubeVersion"), "minKubeVersion",
			fmt.Sprintf("spec.minKubeVersion is %s, but OpenShift %s has Kubernetes 1.%d, so the operator stays Pending",
				least, target, target.KubernetesMinor()),
			"lower it, or leave the bundle out of that version's catalog")
	}
}

func (g *gate) checkEdges(spec *csvSpec) {
	switch replaces := spec.Replaces; {
	case replaces == "":
	case replaces == g.Name:
		g.add(invalidEdge, g.inSpec("replaces"), "replaces", "spec.replaces names the bundle itself", "name the bundle before this one")
	case len(validation.IsDNS1123Subdomain(replaces))+len(validation.IsValidLabelValue(replaces)) > 0:
		g.add(invalidEdge, g.inSpec("replaces"), "replaces",
			fmt.Sprintf("spec.replaces %q cannot be the name of a ClusterServiceVersion", replaces), "name the bundle before this one")
	}
	if i := slices.Index(spec.Skips, g.Name); i >= 0 {
		g.add(invalidEdge, g.inSpec("skips", i), "skips", "spec.skips names the bundle itself", "remove the item")
	}
	text := g.CSV.Annotations[check.SkipRange]
	if text == "" {
		return
	}
	if _, err := fbc.ParseRange(text); err != nil {
		g.add(invalidEdge, g.CSV.Locate("metadata", "annotations", check.SkipRange), check.SkipRange,
			fmt.Sprintf("the annotation %s %q does not parse: %v", check.SkipRange, text, err),
			`write the range with whole versions and no "v", as in ">=1.2.0 <2.0.0"`)
	}
}

func (g *gate) checkRelatedImages(spec *csvSpec) {
	for i, related := range spec.RelatedImages {
		if p := check.Image(fmt.Sprintf("the related image %q", related.Name), related.Image); p != nil {
			g.report(g.inSpec("relatedImages", i), *p)
		}
	}
}

func (g *gate) checkAPIServices(spec *csvSpec, csv *fbc.CSVMetadata) {
	for list, apis := range map[string][]fbc.APIService{"owned": csv.APIServices.Owned, "required": csv.APIServices.Required} {
		for i, api := range apis {
			name := strings.Trim(api.Version+"."+api.Group, ".")
			switch {
			case api.Group == "" || api.Version == "" || api.Kind == "":
				g.add(check.InvalidCSV, g.inSpec("apiservicedefinitions", list, i), name,
					fmt.Sprintf("the API service %q lacks a group, a version or a kind", name), "give it all three")
			case list == "owned" && !spec.hasDeployment(api.DeploymentName):
				g.add(check.InvalidCSV, g.inSpec("apiservicedefinitions", list, i), name,
					fmt.Sprintf("the API service %q is served by the unknown Deployment %q", name, api.DeploymentName),
					"set deploymentName to one of spec.install.spec.deployments")
			}
		}
	}
}
