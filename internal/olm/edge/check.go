package edge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/phrase"
	"github.com/purser/purser/manifest"
)

// Cluster is what is known of the clusters that take an edge. The zero value is any cluster that installed the old
// bundle. Where a field shows that a problem is certain, the problem is an error and not a warning.
type Cluster struct {
	// OLMs has those that take the edge. Empty means both.
	OLMs []catalog.OLM
	// InstallModes has the modes that the operator is used in; see [InstallModes]. Empty means any.
	InstallModes []string
	// CRDs has the live CRDs by name, with status.storedVersions. Each takes the place of the old bundle's.
	CRDs map[string]*apiextensionsv1.CustomResourceDefinition

	// storedBy names an earlier bundle that stored a version of a CRD. It is nil if the history is not known.
	storedBy func(crd, version string) string
	// everStored has the versions of each CRD to ask storedBy about, besides those that the old bundle lists.
	everStored map[string][]string
	schemas    schemaCache
}

// InstallModes returns the modes that an operator in namespace needs in order to watch the targets: those of its
// OperatorGroup, or its ClusterExtension's watchNamespace. No target, or an empty one, means all namespaces.
func InstallModes(namespace string, targets []string) []string {
	own := slices.Contains(targets, namespace)
	switch {
	case len(targets) == 0 || slices.Contains(targets, ""):
		return []string{fbc.AllNamespaces}
	case len(targets) == 1 && own:
		return []string{fbc.OwnNamespace}
	case len(targets) == 1:
		return []string{fbc.SingleNamespace}
	case own:
		return []string{fbc.MultiNamespace, fbc.OwnNamespace}
	}
	return []string{fbc.MultiNamespace}
}

// Check returns what can go wrong in upgrading from one bundle to the other, located in the new one. An error fails
// on every such cluster, and a warning on some. It compares only what both show; see [Bundle.Complete].
func Check(from, to *Bundle, on Cluster) []diag.Finding {
	var found []diag.Finding
	for _, p := range compare(from, to, on) {
		found = append(found, p.finding([]string{from.Name}, to.Name))
	}
	diag.Sort(found)
	return found
}

// problem is a finding that does not yet name the edge, so that the edges into one bundle can share it.
type problem struct {
	severity diag.Severity
	rule     string
	pos      diag.Pos
	subject  string // the object concerned
	effect   string // continues "the upgrade from A to B "
	details  []string
	remedy   string
}

func (p *problem) finding(from []string, to string) diag.Finding {
	f := diag.Finding{Rule: p.rule, Severity: p.severity, Pos: p.pos, Remedy: p.remedy}
	f.Message = fmt.Sprintf("the upgrade from %s to %q %s", phrase.Few(phrase.Quoted(from), 3), to, p.effect)
	if len(p.details) > 0 {
		const most = 5
		f.Message += ": " + strings.Join(p.details[:min(len(p.details), most)], "; ")
		if len(p.details) > most {
			f.Message += fmt.Sprintf("; and %d more", len(p.details)-most)
		}
	}
	for _, name := range from {
		f.Objects = append(f.Objects, name+" -> "+to+": "+p.subject)
	}
	f.Object = f.Objects[0]
	if len(from) == 1 {
		f.Objects = nil
	}
	return f
}

// comparison is the work on one edge.
type comparison struct {
	from, to *Bundle
	on       Cluster
	// olmv0 and olmv1 report that a cluster can have the old bundle from that OLM, and take the edge.
	olmv0, olmv1 bool
	problems     []*problem
}

func compare(from, to *Bundle, on Cluster) []*problem {
	takes := func(olm catalog.OLM) bool { return len(on.OLMs) == 0 || slices.Contains(on.OLMs, olm) }
	c := comparison{from: from, to: to, on: on, olmv0: takes(catalog.OLMv0), olmv1: takes(catalog.OLMv1)}
	c.olmv1 = c.olmv1 && (c.live() && !c.olmv0 || from.mayRunUnderOLMv1())
	if !c.olmv0 && !c.olmv1 {
		return nil
	}
	c.checkPackage()
	c.checkSelectors()
	c.checkImmutableFields()
	c.checkInstallModes()
	c.checkCRDs()
	c.checkOLMv1()
	return c.problems
}

// live reports whether the edge is judged for one real cluster.
func (c *comparison) live() bool { return c.on.CRDs != nil || len(c.on.InstallModes) > 0 }

// certainty is the severity of what OLMv1 always refuses.
func (c *comparison) certainty() diag.Severity {
	if c.live() && !c.olmv0 {
		return diag.Error
	}
	return diag.Warning
}

func (c *comparison) add(r diag.Rule, pos diag.Pos, subject, effect, remedy string) *problem {
	p := &problem{severity: r.Severity, rule: r.ID, pos: pos, subject: subject, effect: effect, remedy: remedy}
	c.problems = append(c.problems, p)
	return p
}

func (c *comparison) checkPackage() {
	if was, now := c.from.pkg, c.to.pkg; was != "" && now != "" && was != now {
		c.add(packageChanged, diag.Pos{File: "metadata"}, "package",
			fmt.Sprintf("is not offered: the package changes from %q to %q, and edges stay within one package", was, now),
			"keep the package's name, or tell users to uninstall the old operator and install the new one")
	}
}

func (c *comparison) checkSelectors() {
	if c.from.csv == nil || c.to.csv == nil {
		return
	}
	selectors := map[string]*metav1.LabelSelector{}
	for _, d := range c.from.csv.Spec.Install.Spec.Deployments {
		selectors[d.Name] = d.Spec.Selector
	}
	for i, d := range c.to.csv.Spec.Install.Spec.Deployments {
		was, now := selectors[d.Name], d.Spec.Selector
		// A Deployment with no selector is the bundle's own problem.
		if was == nil || now == nil || equality.Semantic.DeepEqual(was, now) {
			continue
		}
		c.add(selectorChanged, c.to.inSpec("install", "spec", "deployments", strconv.Itoa(i), "spec", "selector"),
			"Deployment "+d.Name,
			fmt.Sprintf("fails: the API server refuses to change the selector of the Deployment %s from %q to %q",
				d.Name, metav1.FormatLabelSelector(was), metav1.FormatLabelSelector(now)),
			"restore the selector, or give the Deployment a new name so that OLM creates it and deletes the old one")
	}
}

// immutable has the fields that cannot change in the other kinds that a bundle may ship.
type immutable struct {
	RoleRef struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	} `json:"roleRef"`
	Value int64  `json:"value"`
	Type  string `json:"type"`
}

// immutableField returns the name and value of m's field that cannot change, if it has one.
func immutableField(m *manifest.Manifest) (field, value string) {
	var fields immutable
	switch m.ID.Kind {
	case "RoleBinding", "ClusterRoleBinding":
		if m.Decode(&fields) == nil {
			return "roleRef", fields.RoleRef.Kind + " " + fields.RoleRef.Name
		}
	case "Secret":
		if m.ID.Group == "" && m.Decode(&fields) == nil {
			return "type", cmp.Or(fields.Type, "Opaque")
		}
	case "PriorityClass":
		if m.Decode(&fields) == nil {
			return "value", strconv.FormatInt(fields.Value, 10)
		}
	}
	return "", ""
}

func (c *comparison) checkImmutableFields() {
	// OLM chooses the namespace, so it is no part of an object's identity.
	name := func(m *manifest.Manifest) string { return m.ID.Kind + " " + m.ID.Name }
	before := map[string]string{}
	for _, m := range c.from.others {
		_, before[name(m)] = immutableField(m)
	}
	for _, m := range c.to.others {
		if field, now := immutableField(m); field != "" && before[name(m)] != "" && before[name(m)] != now {
			c.add(immutableChanged, c.to.locate(m, field), name(m),
				fmt.Sprintf("fails: the API server refuses to change the %s of the %s from %s to %s",
					field, name(m), before[name(m)], now),
				"restore the field, or give the "+m.ID.Kind+" a new name")
		}
	}
}

func (c *comparison) checkInstallModes() {
	if !c.to.summarized {
		return
	}
	used := c.from.modes
	if len(c.on.InstallModes) > 0 {
		used = c.on.InstallModes
	}
	lost := slices.DeleteFunc(slices.Clone(used), func(mode string) bool {
		return slices.Contains(c.to.modes, mode) || mode == fbc.MultiNamespace && !c.olmv0
	})
	if len(lost) == 0 {
		return
	}
	slices.Sort(lost)
	lost = slices.Compact(lost)
	modes := strings.Join(lost, " or ")
	p := c.add(installModeLost, c.to.inSpec("installModes"), "install modes "+strings.Join(lost, ","),
		"fails where the operator is installed in the mode "+modes+", which is no longer supported",
		"keep supporting the mode, or publish the bundle in a new channel and tell users to change their OperatorGroup first")
	if len(c.on.InstallModes) > 0 {
		p.severity = diag.Error
		p.effect = "fails: the operator is installed in the mode " + modes + ", which the new bundle does not support"
		p.remedy = "before the upgrade, change the namespaces that the operator watches to suit " + strings.Join(c.to.modes, " or ")
	}
}
