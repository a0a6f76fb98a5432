package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/blang/semver/v4"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/rule"
)

// The rules of package edge that mean something else to an administrator than to an author.
const (
	selectorChanged      = "selector-changed"
	storedVersionDropped = "stored-version-dropped"
	installModeLost      = "install-mode-lost"
	schemaChanged        = "crd-schema-changed"
)

// kubernetesTooOld marks a finding of our own among those of package edge.
const kubernetesTooOld = "kubernetes-too-old"

// upgradeChecker judges the hops of operators' paths.
type upgradeChecker struct {
	*checker
	crds  sync.Map // a name to a function that decodes the live CRD once
	edges sync.Map // an edgeKey to its findings, since many namespaces have the same operator
}

type edgeKey struct {
	from, to *edge.Bundle
	olm      catalog.OLM
	modes    string
}

// journey is what the checks make of one operator's path.
type journey struct {
	findings []diag.Finding
	failure  *failure
	gaps
}

// failure is the hop at which a path ends, by its index.
type failure struct {
	hop    int
	remedy string
}

// checkUpgrades applies the edge checks to every path, and asks whether OLMv1 could install each Subscription's operator.
func (c *checker) checkUpgrades(ctx context.Context, scenarios []*scenario, planned []*operator) error {
	operators, sinks := slices.Clone(planned), slices.Repeat([]*rule.Findings{&c.findings}, len(planned))
	for _, s := range slices.Backward(scenarios) {
		own := slices.Clone(s.operators)
		for _, r := range s.namespaces {
			own = append(own, r.dependencies...)
		}
		operators = slices.Concat(own, operators)
		sinks = slices.Concat(slices.Repeat([]*rule.Findings{&s.findings}, len(own)), sinks)
	}
	var wanted []hop
	for _, op := range operators {
		wanted = append(wanted, op.path...)
		if op.olm == catalog.OLMv1 && len(op.path) > 0 {
			wanted = append(wanted, op.listed)
		}
	}
	subscriptions := c.today.operators[:len(c.state.Subscriptions)]
	for _, op := range subscriptions {
		wanted = append(wanted, op.listed)
	}
	var err error
	if c.manifests, err = readManifests(ctx, wanted, c.Images); err != nil {
		return err
	}
	for i, verdict := range parallel.Map(subscriptions, c.olmv1Verdict) {
		subscriptions[i].olmv1 = verdict
	}
	u := &upgradeChecker{checker: c}
	var lacks gaps
	reported := map[string]bool{}
	for i, j := range parallel.Map(operators, u.follow) {
		operators[i].failure = j.failure
		if j.failure != nil {
			operators[i].judge(UpgradeFails)
		}
		for _, f := range j.findings {
			if !reported[f.Object] {
				reported[f.Object] = true
				sinks[i].Report(upgradeFails, f)
			}
		}
		lacks.add(j.gaps)
	}
	c.reportGaps(lacks)
	return nil
}

// follow checks each hop, up to the first that fails.
func (u *upgradeChecker) follow(op *operator) (j journey) {
	if len(op.path) == 0 {
		return j
	}
	from := u.origin(op, &j)
	for i, h := range op.path {
		to := u.manifests[h.bundle]
		if to.Bundle == nil {
			j.partial, from = append(j.partial, h.bundle.Name), nil
			continue
		}
		if !to.Complete && (i > 0 || op.installed != nil) {
			j.partial = append(j.partial, h.bundle.Name)
		}
		fresh := i == 0 && op.installed == nil
		found := u.checkHop(op, cmp.Or(from, &edge.Bundle{}), to.Bundle, i)
		if f := u.checkKubernetesVersion(op, h, to.Bundle); f != nil {
			found = append(found, *f)
		}
		if op.olm == catalog.OLMv0 && to.MinKubeVersion != "" {
			j.limited = append(j.limited, to.Name)
		}
		for _, f := range found {
			f = forAdministrator(op, f, to.Name, from == nil, fresh)
			if f.Severity == diag.Error && j.failure == nil {
				j.failure = &failure{hop: i, remedy: f.Remedy}
			}
			if f.Severity != "" {
				j.findings = append(j.findings, f)
			}
		}
		if j.failure != nil {
			break
		}
		from = to.Bundle
	}
	return j
}

// origin describes what is installed. It returns nil if nothing is, or if that is not known.
func (u *upgradeChecker) origin(op *operator, j *journey) *edge.Bundle {
	if op.csv != nil {
		if installed, err := edge.FromCSV(op.csv.Manifest); err == nil {
			j.crds = u.absentCRDs(installed)
			return installed
		}
	}
	listed := u.manifests[op.listed.bundle].Bundle
	if op.installed != nil && (listed == nil || !listed.Complete) {
		j.partial = append(j.partial, op.installed.Name)
	}
	if listed != nil {
		j.crds = u.absentCRDs(listed)
	}
	return listed
}

func (u *upgradeChecker) absentCRDs(installed *edge.Bundle) []string {
	live := u.liveCRDs(installed)
	return slices.DeleteFunc(installed.CRDNames(), func(name string) bool { return live[name] != nil })
}

// checkHop compares the first hop with the live CRDs. By a later one the bundles before it have replaced those,
// and all that remains of them is their stored versions.
func (u *upgradeChecker) checkHop(op *operator, from, to *edge.Bundle, index int) []diag.Finding {
	on := edge.Cluster{OLMs: []catalog.OLM{op.olm}, InstallModes: op.modes, CRDs: u.liveCRDs(to)}
	if index == 0 {
		found := edge.Check(from, to, on)
		// A CSV has the truth about its Deployments, but only the catalog has the bundle's other manifests.
		if listed := u.manifests[op.listed.bundle].Bundle; listed != nil && listed != from && listed.Complete {
			for _, f := range edge.Check(listed, to, on) {
				if f.Rule != selectorChanged && !mentions(found, f) {
					found = append(found, f)
				}
			}
		}
		return found
	}
	key := edgeKey{from, to, op.olm, strings.Join(op.modes, ",")}
	if known, ok := u.edges.Load(key); ok {
		return slices.Clone(known.([]diag.Finding))
	}
	for name, crd := range on.CRDs {
		on.CRDs[name] = withoutSchemas(crd)
	}
	found := slices.DeleteFunc(edge.Check(from, to, on), func(f diag.Finding) bool { return f.Rule != storedVersionDropped })
	on.CRDs = map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, f := range edge.Check(from, to, on) {
		// Only a bundle between the installed one and from can have stored a version that neither check knows of.
		if !mentions(found, f) && (f.Severity != diag.Note || f.Rule == storedVersionDropped && index > 1) {
			found = append(found, f)
		}
	}
	u.edges.Store(key, found)
	return slices.Clone(found)
}

func mentions(found []diag.Finding, f diag.Finding) bool {
	return slices.ContainsFunc(found, func(other diag.Finding) bool { return other.Object == f.Object })
}

func withoutSchemas(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	bare := *crd
	bare.Spec.Versions = slices.Clone(crd.Spec.Versions)
	for i := range bare.Spec.Versions {
		bare.Spec.Versions[i].Schema = nil
	}
	return &bare
}

func (u *upgradeChecker) liveCRDs(b *edge.Bundle) map[string]*apiextensionsv1.CustomResourceDefinition {
	crds := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, name := range b.CRDNames() {
		decode, _ := u.crds.LoadOrStore(name, sync.OnceValues(func() (*apiextensionsv1.CustomResourceDefinition, error) {
			return u.state.CRD(name)
		}))
		if crd, err := decode.(func() (*apiextensionsv1.CustomResourceDefinition, error))(); crd != nil && err == nil {
			crds[name] = crd
		}
	}
	return crds
}

// checkKubernetesVersion compares minor versions, which is all that the OpenShift version gives.
func (u *upgradeChecker) checkKubernetesVersion(op *operator, h hop, to *edge.Bundle) *diag.Finding {
	version := u.version
	if h.updated {
		version = u.ToVersion
	}
	if op.olm != catalog.OLMv0 || to.MinKubeVersion == "" {
		return nil
	}
	f := &diag.Finding{Severity: diag.Error, Object: to.Name + ": minKubeVersion"}
	least, err := semver.Parse(strings.TrimPrefix(to.MinKubeVersion, "v"))
	switch {
	case err != nil:
		f.Message = fmt.Sprintf("%q stays Pending, as OLM cannot read its minKubeVersion %q", to.Name, to.MinKubeVersion)
		f.Remedy = "write it with three parts"
	case version != (openshift.Version{}) && least.Major == 1 && least.Minor > version.KubernetesMinor():
		f.Message = fmt.Sprintf("%q stays Pending, as it needs Kubernetes %s and OpenShift %s has 1.%d", to.Name, least, version,
			version.KubernetesMinor())
		f.Rule = kubernetesTooOld
		f.Remedy = "update the cluster first, and hold the operator back until then with installPlanApproval Manual"
	default:
		return nil
	}
	return f
}

// forAdministrator rewords a finding about an edge for the one cluster that takes it. It clears the
// severity of one that does not matter there.
func forAdministrator(op *operator, f diag.Finding, to string, noOrigin, fresh bool) diag.Finding {
	out := about(op.object, f.Object, f.Message, f.Remedy)
	out.Severity = f.Severity
	if noOrigin {
		what := "the upgrade to %q"
		if fresh {
			what = "the install of %q"
		}
		out.Message = strings.Replace(f.Message, fmt.Sprintf(`the upgrade from "" to %q`, to), fmt.Sprintf(what, to), 1)
	}
	hold := "set installPlanApproval to Manual"
	if op.olm == catalog.OLMv1 {
		hold = "pin the version"
	}
	switch {
	case f.Severity == diag.Note && f.Rule != storedVersionDropped:
		out.Severity = ""
	case f.Rule == installModeLost && fresh:
		out.Remedy = strings.TrimPrefix(f.Remedy, "before the upgrade, ")
	case f.Rule == installModeLost, f.Rule == kubernetesTooOld,
		f.Rule == storedVersionDropped && strings.Contains(f.Remedy, "purser crds migrate"):
	case f.Rule == storedVersionDropped:
		out.Remedy = hold + `, and before this upgrade run "purser crds migrate" on the CRD`
	case f.Rule == selectorChanged:
		out.Remedy = "when the upgrade fails, delete the Deployment, which OLM then recreates; the operator is down in between"
	case f.Rule == schemaChanged && op.olm == catalog.OLMv0:
		out.Remedy = "check that the existing custom resources fit the new schema; purser does not read them"
	case f.Rule == schemaChanged && strings.Contains(f.Message, "safety check") && op.skipsCRDSafety:
		out.Severity = ""
	case f.Rule == schemaChanged && strings.Contains(f.Message, "safety check"):
		out.Severity = diag.Error
		out.Remedy = "pin the version or, if the custom resources fit the new schema, set crdUpgradeSafety.enforcement to None"
	default:
		out.Remedy = hold + " to hold the upgrade, and ask the publisher to " + f.Remedy
	}
	return out
}
