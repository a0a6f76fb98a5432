package gate

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/manifest"
)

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
			"the name has "+strconv.Itoa(len(g.Name))+" characters, but OLM uses it as a label value, which may have 63",
			"shorten the name")
	}
	var csv check.CSV
	if !g.decode(check.InvalidCSV, g.CSV, &csv) {
		var shown fbc.CSV
		if json.Unmarshal(g.CSV.JSON(), &shown, fbc.Loose) == nil {
			g.checkSummary(new(shown.Summary()))
		}
		return
	}
	g.checkSummary(csv.Summary())
	g.checkEdges(csv.Spec.Replaces, csv.Spec.Skips)
	g.checkRelatedImages(csv.Spec.RelatedImages)
	g.checkRuntime(&csv)
}

func (g *gate) checkRuntime(csv *check.CSV) {
	if csv.Spec.Install == nil {
		g.add(check.InvalidCSV, g.inSpec("install"), "install", "spec.install is missing",
			"add strategy: deployment, and the operator's Deployment under spec.deployments")
	}
	var shipped check.Shipped
	holders := map[string]*manifest.Manifest{"": g.CSV}
	for _, m := range g.Manifests {
		if !g.Embeds(m) {
			continue
		}
		shipped.Add(m.ID.Kind, m.JSON())
		if m.ID.Kind == render.KindCRD && holders[m.ID.Name] == nil {
			holders[m.ID.Name] = m
		}
	}
	for _, p := range slices.Concat(csv.Runtime(&shipped), csv.ContainerImages()) {
		g.report(holders[p.CRD].Locate(p.Path...), p)
	}
}

func (g *gate) checkSummary(csv *fbc.CSVMetadata) {
	for _, p := range check.Summary(csv) {
		g.report(g.CSV.Locate(p.Path...), p)
	}
	if csv.DisplayName == "" {
		g.add(check.InvalidCSV, g.inSpec("displayName"), "displayName", "spec.displayName is missing",
			"add the operator's name for people")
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

func (g *gate) checkEdges(replaces string, skips []string) {
	switch {
	case replaces == "":
	case replaces == g.Name:
		g.add(invalidEdge, g.inSpec("replaces"), "replaces", "spec.replaces names the bundle itself",
			"name the bundle before this one")
	case len(validation.IsDNS1123Subdomain(replaces))+len(validation.IsValidLabelValue(replaces)) > 0:
		g.add(invalidEdge, g.inSpec("replaces"), "replaces",
			fmt.Sprintf("spec.replaces %q cannot be the name of a ClusterServiceVersion", replaces), "name the bundle before this one")
	}
	if i := slices.Index(skips, g.Name); i >= 0 {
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
	} else if fbc.IsEmptyRange(text) {
		g.add(check.As(diag.Warning, invalidEdge), g.CSV.Locate("metadata", "annotations", check.SkipRange), check.SkipRange,
			fmt.Sprintf("no version can meet the annotation %s %q", check.SkipRange, text), "correct the range")
	}
}

func (g *gate) checkRelatedImages(images []fbc.RelatedImage) {
	for i, related := range images {
		if p := check.Image(fmt.Sprintf("the related image %q", related.Name), related.Image); p != nil {
			g.report(g.inSpec("relatedImages", i), *p)
		}
	}
}
