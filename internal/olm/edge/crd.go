package edge

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/manifest"
)

// crd is what is known of a CRD. Only the name is always known.
type crd struct {
	name, kind string
	scope      apiextensionsv1.ResourceScope
	versions   []string
	storage    string
	// Schemas are most of a bundle, so they are decoded only when two differ.
	manifest *manifest.Manifest
	live     *apiextensionsv1.CustomResourceDefinition
}

func readCRD(m *manifest.Manifest) (*crd, error) {
	id, err := crdcheck.Identify(m.Decode)
	if err != nil {
		return nil, err
	}
	c := &crd{name: m.ID.Name, kind: id.Names.Kind, scope: id.Scope, manifest: m}
	for _, v := range id.Versions {
		c.addVersion(v.Name, v.Storage)
	}
	if m.Version() == "v1beta1" {
		c.scope = cmp.Or(c.scope, apiextensionsv1.NamespaceScoped)
		if len(c.versions) == 0 && id.LegacyVersion != "" {
			c.addVersion(id.LegacyVersion, true)
		}
	}
	return c, nil
}

func liveCRD(live *apiextensionsv1.CustomResourceDefinition) *crd {
	c := &crd{name: live.Name, kind: live.Spec.Names.Kind, scope: live.Spec.Scope, live: live}
	for _, v := range live.Spec.Versions {
		c.addVersion(v.Name, v.Storage)
	}
	return c
}

func (c *crd) addVersion(name string, storage bool) {
	c.versions = append(c.versions, name)
	if storage {
		c.storage = name
	}
}

// decode returns nil if the schemas are not known.
func (c *crd) decode() (*apiextensionsv1.CustomResourceDefinition, error) {
	if c.manifest == nil {
		return c.live, nil
	}
	return crdcheck.Decode(c.manifest.Version(), c.manifest.JSON())
}

// schemaCache holds the decoded CRDs of a bundle into which many edges lead. It may be nil.
type schemaCache map[*crd]*apiextensionsv1.CustomResourceDefinition

func (cache schemaCache) decode(c *crd) (*apiextensionsv1.CustomResourceDefinition, error) {
	if decoded := cache[c]; decoded != nil {
		return decoded, nil
	}
	decoded, err := c.decode()
	if err == nil && cache != nil {
		cache[c] = decoded
	}
	return decoded, err
}

func (c *crd) groupKind() [2]string {
	_, group, _ := strings.Cut(c.name, ".")
	return [2]string{group, c.kind}
}

// ships reports whether b may have the CRD. A summary names only those that the CSV owns.
func (b *Bundle) ships(c *crd) bool {
	return !b.summarized || b.crds[c.name] != nil || b.provided[c.groupKind()] != nil
}

func (c *comparison) checkCRDs() {
	for _, name := range slices.Sorted(maps.Keys(c.to.crds)) {
		was, now := c.from.crds[name], c.to.crds[name]
		if live := c.on.CRDs[name]; live != nil {
			was = liveCRD(live)
		}
		if was == nil { // OLMv0 leaves a CRD on the cluster, so it may be there from an earlier bundle
			c.checkStoredVersions(&crd{name: name}, now)
			continue
		}
		before := len(c.problems)
		c.checkIdentity(was, now)
		c.checkStoredVersions(was, now)
		// What the server refuses anyway makes the schema beside the point.
		if !slices.ContainsFunc(c.problems[before:], func(p *problem) bool { return p.severity == diag.Error }) {
			c.checkSchema(was, now)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.from.crds)) {
		if c.to.ships(c.from.crds[name]) {
			continue
		}
		p := c.add(crdDropped, c.to.inSpec("customresourcedefinitions"), "CRD "+name,
			"drops the CRD "+name+", which OLMv1 deletes with all of its objects",
			"keep shipping the CRD, marked as deprecated, until its objects are no longer needed")
		if !c.olmv1 || len(c.to.refusalsInAnyMode()) > 0 {
			p.severity, p.effect = diag.Note, "drops the CRD "+name+", which OLMv0 leaves on the cluster"
			p.remedy = "tell users to delete the CRD once they no longer need its objects"
		}
	}
}

func (c *comparison) checkIdentity(was, now *crd) {
	if was.scope == "" || now.scope == "" {
		return
	}
	const remedy = ", or ship the API as a CRD of another name"
	if was.scope != now.scope {
		c.add(scopeChanged, c.to.locate(now.manifest, "spec", "scope"), "CRD "+now.name,
			fmt.Sprintf("fails: the API server refuses to change the scope of the CRD %s from %s to %s",
				now.name, was.scope, now.scope),
			"restore the scope"+remedy)
	}
	if was.kind != now.kind {
		c.add(immutableChanged, c.to.locate(now.manifest, "spec", "names", "kind"), "CRD "+now.name,
			fmt.Sprintf("fails: the API server refuses to change the kind of the CRD %s from %s to %s",
				now.name, was.kind, now.kind),
			"restore the kind"+remedy)
	}
}

func (c *comparison) checkStoredVersions(was, now *crd) {
	if len(now.versions) == 0 {
		return
	}
	candidates := slices.Concat(was.versions, c.on.everStored[now.name])
	slices.Sort(candidates)
	kept := func(version string) bool { return slices.Contains(now.versions, version) }
	for _, version := range slices.DeleteFunc(slices.Compact(candidates), kept) {
		severity, effect := c.dropping(was, version, !slices.ContainsFunc(was.versions, kept))
		if severity == "" {
			continue
		}
		p := c.add(storedVersionDropped, c.to.locate(now.manifest, "spec", "versions"), "CRD "+now.name+" "+version, effect,
			"keep "+version+" in the CRD, with served: false if necessary, until the operator has migrated its objects "+
				"and removed it from status.storedVersions")
		p.severity = severity
		if was.live != nil {
			p.remedy = "before the upgrade, migrate the objects and remove the version from status.storedVersions, " +
				`as "purser crds migrate" does`
			if version == was.storage {
				p.remedy = "first upgrade to a bundle that keeps " + version + " and stores another version, then " +
					`run "purser crds migrate"`
			}
		}
		if now.manifest == nil || was.manifest == nil && was.live == nil && severity == diag.Error {
			p.severity, p.effect = lower(severity), effect+", judging by the olm.gvk properties"
		}
	}
}

// lower turns an error into a warning.
func lower(severity diag.Severity) diag.Severity {
	if severity == diag.Error {
		return diag.Warning
	}
	return severity
}

// dropping says what follows from dropping a version of was. It returns no severity if that is harmless.
func (c *comparison) dropping(was *crd, version string, noneKept bool) (diag.Severity, string) {
	drops := fmt.Sprintf("the CRD %s drops the version %s", was.name, version)
	switch {
	case was.live != nil && (version == was.storage || slices.Contains(was.live.Status.StoredVersions, version)):
		return diag.Error, "fails: " + drops + ", which is in its status.storedVersions"
	case was.live != nil:
		return "", ""
	case version == was.storage:
		return diag.Error, "fails: " + drops + ", which the old bundle stores"
	case was.storage == "" && noneKept && len(was.versions) > 0 && version == slices.Min(was.versions):
		return diag.Error, "fails: " + drops + " and every other that the old bundle can store"
	case c.on.storedBy == nil:
		return diag.Note, "fails if an earlier bundle stored a version that is now gone: " + drops
	}
	if earlier := c.on.storedBy(was.name, version); earlier != "" {
		return diag.Warning, fmt.Sprintf("fails on clusters that once had %q: %s, which that bundle stored", earlier, drops)
	}
	return "", ""
}

func (c *comparison) checkSchema(was, now *crd) {
	if now.manifest == nil || was.manifest != nil && bytes.Equal(was.manifest.JSON(), now.manifest.JSON()) {
		return
	}
	pos, subject := c.to.locate(now.manifest), "CRD "+now.name
	before, beforeErr := was.decode()
	after, afterErr := c.on.schemas.decode(now)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		c.add(schemaChanged, pos, subject, fmt.Sprintf("may fail: the schemas of the CRD %s cannot be compared: %v", now.name, err),
			`run "purser bundle validate" on both bundles`)
		return
	}
	if before == nil {
		return
	}
	var details []string
	mayOffend, inFields := false, false
	for _, change := range crdcheck.Compare(before, after) {
		if change.Kind != crdcheck.StoredVersionDropped && change.Kind != crdcheck.ScopeChanged {
			details = append(details, change.String())
			mayOffend = mayOffend || c.olmv0 && olmv0Checks(change, before, after)
			inFields = inFields || change.Kind != crdcheck.ServedVersionRemoved
		}
	}
	if len(details) == 0 {
		c.checkUpstreamSafety(pos, before, after)
		return
	}
	p := c.add(schemaChanged, pos, subject, "", "leave the published versions as they are, and make the change in a new API version")
	p.details = details
	const offended = "under OLMv0 where an existing object no longer fits"
	changes := "the CRD " + now.name + " changes"
	switch {
	case !inFields:
		p.effect, p.remedy = "breaks clients, as "+changes, "keep serving the version, marked as deprecated, until no client uses it"
		if !c.olmv1 {
			p.severity = diag.Note
		}
	case c.olmv1 && mayOffend:
		p.effect = "fails OLMv1's CRD upgrade safety check, and fails " + offended + ", as " + changes
	case c.olmv1:
		p.effect = "fails OLMv1's CRD upgrade safety check, as " + changes
	case mayOffend:
		p.effect = "fails " + offended + ", as " + changes
	default:
		p.severity, p.effect = diag.Note, "works, but "+changes
	}
}

// checkUpstreamSafety notes what purser's own controller accepts, and upstream's does not.
func (c *comparison) checkUpstreamSafety(pos diag.Pos, before, after *apiextensionsv1.CustomResourceDefinition) {
	if !c.olmv1 {
		return
	}
	var details []string
	for _, change := range crdcheck.RefusedUpstream(before, after) {
		details = append(details, change.String())
	}
	if len(details) == 0 {
		return
	}
	p := c.add(schemaChanged, pos, "CRD "+after.Name,
		"may fail upstream OLMv1's CRD upgrade safety check, which is stricter than purser's, as the CRD "+after.Name+" changes",
		"test the upgrade under OLMv1; if only that check fails, users can set its enforcement to None for this upgrade")
	p.severity, p.details = diag.Note, details
}

// olmv0Checks reports whether OLMv0 refuses the change when an existing object offends. It validates the objects of
// each version that both CRDs serve, without CEL, and only warns if a webhook converts them.
func olmv0Checks(change crdcheck.Change, before, after *apiextensionsv1.CustomResourceDefinition) bool {
	serves := func(c *apiextensionsv1.CustomResourceDefinition) bool {
		return slices.ContainsFunc(c.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
			return v.Served && v.Name == change.Version
		})
	}
	converted := after.Spec.Conversion != nil && after.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
	if converted || !serves(before) || !serves(after) {
		return false
	}
	switch change.Kind {
	case crdcheck.TypeChanged, crdcheck.RequiredAdded, crdcheck.EnumNarrowed, crdcheck.LimitTightened:
		return true
	case crdcheck.ConstraintChanged:
		return strings.HasPrefix(change.Detail, "pattern ") || strings.HasPrefix(change.Detail, "format ")
	}
	return false
}
