package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/olm/request"
)

// extensionAt is a ClusterExtension at one point of a route.
type extensionAt struct {
	scenario *scenario
	ext      *cluster.Extension
	req      catalog.Request
	passed   []passage
	// sources are the catalogs that it selects, except for the missing ones, which were not given.
	sources []catalog.Source
	missing []CatalogID
}

func (s *scenario) extensionAt(ext *cluster.Extension, req catalog.Request) (*extensionAt, error) {
	p := &extensionAt{scenario: s, ext: ext, req: req}
	catalogs := s.state.ClusterCatalogs
	if !s.state.Knows(cluster.ClusterCatalogs) {
		for _, id := range slices.SortedFunc(maps.Keys(s.sources), compareIDs) {
			if id.Namespace == "" {
				catalogs = append(catalogs, &cluster.ClusterCatalog{Object: *id.object()})
			}
		}
	}
	selects, err := request.Selector(ext.Spec.Source.Catalog)
	if err != nil {
		return p, err
	}
	for _, c := range catalogs {
		switch id := (CatalogID{Name: c.Name}); {
		case !available(c) || !selects(c.Name, c.Labels) && s.state.Knows(cluster.ClusterCatalogs):
		case s.sources[id] == nil:
			p.missing = append(p.missing, id)
		default:
			p.sources = append(p.sources, catalog.Source{Name: c.Name, Priority: c.Spec.Priority, Catalog: s.sources[id].content.Catalog})
		}
	}
	return p, nil
}

// known reports whether the catalogs that were not given cannot matter, as one of a higher priority has the answer.
func (p *extensionAt) known() bool {
	if len(p.missing) == 0 {
		return len(p.sources) > 0 || p.scenario.state.Knows(cluster.ClusterCatalogs)
	}
	res, err := catalog.Resolve(p.req, p.sources...)
	if err != nil || res.Source == "" || res.Next.Deprecation != "" {
		return false
	}
	winner := p.sources[slices.IndexFunc(p.sources, func(s catalog.Source) bool { return s.Name == res.Source })]
	return !slices.ContainsFunc(p.scenario.state.ClusterCatalogs, func(c *cluster.ClusterCatalog) bool {
		return slices.Contains(p.missing, CatalogID{Name: c.Name}) && c.Spec.Priority >= winner.Priority
	})
}

func (s *scenario) resolveExtension(ext *cluster.Extension) *operator {
	gates := s.Gates
	// These fields exist only under the gate.
	filter, status := ext.Spec.Source.Catalog, ext.Status.Install
	if filter != nil && filter.Release != nil || status != nil && status.Bundle.Release != nil {
		gates.BundleReleaseSupport = true
	}
	req, err := request.FromExtension(ext.API(), gates)
	op := &operator{object: &ext.Object, olm: catalog.OLMv1, pkg: req.Package, channels: req.Channels, installed: req.Installed}
	op.readInstallOptions(ext)
	start, selectorErr := s.extensionAt(ext, req)
	if err = cmp.Or(err, selectorErr, req.Validate()); err != nil {
		op.judge(Unresolved)
		s.findings.Report(unresolved, about(op.object, "", fmt.Sprintf("%s does not resolve: %v", op.object, err), "correct its spec"))
		return op
	}
	op.start = start
	if op.installed != nil {
		op.listed = start.find(op.installed.Name)
	}
	if !start.known() {
		op.judge(Unknown)
		for _, id := range start.missing {
			s.wanted[id] = append(s.wanted[id], op.object.String())
		}
		return op
	}
	res, err := catalog.Resolve(req, start.sources...)
	if err != nil {
		s.reportExtensionFailure(op, start, err)
	} else {
		s.followExtension(op, start, res)
	}
	if p := start.pkg(); p != nil {
		s.checkDeprecations(op, p)
		s.checkReleases(op, p)
	}
	return op
}

func (op *operator) readInstallOptions(ext *cluster.Extension) {
	var inline struct {
		WatchNamespace string `json:"watchNamespace"`
	}
	if config := ext.Spec.Config; config == nil || config.Inline == nil || json.Unmarshal(config.Inline.Raw, &inline) == nil {
		op.modes = edge.InstallModes(ext.Spec.Namespace, []string{inline.WatchNamespace})
	}
	if install := ext.Spec.Install; install != nil && install.Preflight != nil && install.Preflight.CRDUpgradeSafety != nil {
		op.skipsCRDSafety = install.Preflight.CRDUpgradeSafety.Enforcement == olmv1.CRDUpgradeSafetyEnforcementNone
	}
}

func (s *scenario) reportExtensionFailure(op *operator, start *extensionAt, err error) {
	rule, remedy := unresolved, `change its version or channels; "purser catalog resolve --explain" shows what is on offer`
	if failure, ok := errors.AsType[*catalog.ResolveError](err); ok {
		switch failure.Failure {
		case catalog.UnknownPackage:
			rule, remedy = packageGone, "add or select a ClusterCatalog that has the package; an installed operator keeps running"
		case catalog.UnknownChannel:
			rule, remedy = channelGone, cmp.Or(s.changeOfChannel(op), "set its channels to one that the catalog has")
		case catalog.Ambiguous:
			remedy = "give one of the ClusterCatalogs a higher priority, or select one by label"
		case catalog.HasDependencies:
			remedy = "pin a version that has no dependencies, or install the operator with OLMv0"
		case catalog.NotASuccessor:
			if standing, _ := start.standing(); standing == stranded {
				s.reportStranded(op, start)
				return
			}
		}
	}
	op.judge(Unresolved)
	s.findings.Report(rule, about(op.object, "", fmt.Sprintf("%s does not resolve: %v", op.object, err), remedy))
}

func (s *scenario) followExtension(op *operator, start *extensionAt, res *catalog.Resolution) {
	end := start
	for _, b := range res.Path {
		end = end.at(b)
		op.path = append(op.path, end.arrival())
	}
	_, fails := errors.AsType[*catalog.ResolveError](res.Blocked)
	switch {
	case fails:
		op.judge(Unresolved)
		s.findings.Report(unresolved, about(op.object, "",
			fmt.Sprintf("%s stops resolving once it has %s: %v", op.object, end.bundle().Name, res.Blocked),
			"set its version to "+end.bundle().Version.Base().String()))
	case res.Blocked != nil:
		op.endless = true
		op.judge(NeverSettles)
		s.findings.Report(neverSettles, about(op.object, "", fmt.Sprintf("for %s, %v", op.object, res.Blocked),
			"pin a version, and ask the catalog's publisher to remove the edge that leads back"))
	case len(start.sources) == 0:
		op.judge(Stranded)
		s.findings.Report(catalogGone, about(op.object, "",
			op.object.String()+" selects no available ClusterCatalog, so it gets no upgrades",
			"restore the ClusterCatalog, or correct spec.source.catalog.selector")).Severity = diag.Warning
	default:
		s.reportPin(op, end)
		s.reportStranded(op, end)
	}
}

func (s *scenario) reportPin(op *operator, end *extensionAt) {
	if end.req.Version == "" {
		return
	}
	if further, _ := end.unpinned().upgrades(); len(further) > 0 {
		op.judge(HeldBack)
		s.findings.Report(heldBack, about(op.object, "",
			fmt.Sprintf("%s is held back at %s by its version %q; without that it would go on to %s", op.object, end.bundle().Name,
				end.req.Version, further[len(further)-1].bundle().Name),
			"widen spec.source.catalog.version when you want the upgrade")).Severity = diag.Note
	}
}

func (p *extensionAt) at(b *catalog.Bundle) *extensionAt {
	moved := *p
	moved.req.Installed = b
	var arrival hop
	for _, source := range p.sources {
		if slices.Contains(source.Catalog.Package(b.Package).Releases(b.Version), b) {
			arrival = p.scenario.hop(b, p.scenario.sources[CatalogID{Name: source.Name}])
		}
	}
	moved.passed = append(slices.Clip(p.passed), passage{p.ext.Name, arrival})
	return &moved
}

func (p *extensionAt) unpinned() *extensionAt {
	free := *p
	free.req.Version, free.req.Release = "", nil
	return &free
}

func (p *extensionAt) byPriority() []catalog.Source {
	return slices.SortedStableFunc(slices.Values(p.sources), func(a, b catalog.Source) int { return cmp.Compare(b.Priority, a.Priority) })
}

// find returns the bundle of that name from the best catalog that has it, or nothing.
func (p *extensionAt) find(name string) hop {
	for _, source := range p.byPriority() {
		if b := source.Catalog.Package(p.req.Package).Bundle(name); b != nil {
			return p.scenario.hop(b, p.scenario.sources[CatalogID{Name: source.Name}])
		}
	}
	return hop{}
}

func (p *extensionAt) pkg() *catalog.Package {
	for _, source := range p.byPriority() {
		if pkg := source.Catalog.Package(p.req.Package); pkg != nil {
			return pkg
		}
	}
	return nil
}

func (p *extensionAt) bundle() *catalog.Bundle { return p.req.Installed }
func (p *extensionAt) trail() []passage        { return p.passed }
func (p *extensionAt) automatic() bool         { return true }

// arrival is the upgrade that led here, if any.
func (p *extensionAt) arrival() hop {
	if len(p.passed) == 0 {
		return hop{}
	}
	return p.passed[len(p.passed)-1].hop
}

func (p *extensionAt) key() string {
	if p.bundle() == nil {
		return p.setting()
	}
	return p.setting() + " " + p.bundle().Name
}

func (p *extensionAt) limit() openshift.Max {
	listed := p.arrival()
	if listed.bundle == nil && p.req.Installed != nil {
		listed = p.find(p.req.Installed.Name)
	}
	limit := openshift.MaxVersion(listed.bundle.Properties())
	limit.Invalid = limit.InvalidForOLMv1
	return limit
}

func (p *extensionAt) setting() string {
	text := "package " + p.req.Package
	if len(p.req.Channels) > 0 {
		text = "channel " + strings.Join(p.req.Channels, " and ")
	}
	switch {
	case p.req.Version != "":
		return fmt.Sprintf("%s with version %q", text, p.req.Version)
	case p.ext.Spec.Source.Catalog.Version != "":
		return text + " with no version limit"
	}
	return text
}

func (p *extensionAt) in(s *scenario) position {
	moved, _ := s.extensionAt(p.ext, p.req) // the selector has been parsed before
	moved.passed = p.passed
	return moved
}

func (p *extensionAt) standing() (standing, *catalog.Bundle) {
	if !p.known() {
		return unjudged, nil
	}
	fresh := p.req
	fresh.Installed = nil
	newest, freshErr := catalog.Resolve(fresh, p.sources...)
	res, err := catalog.Resolve(p.req, p.sources...)
	end := p.req.Installed
	if err == nil && len(res.Path) > 0 {
		end = res.Path[len(res.Path)-1]
	}
	switch {
	case freshErr == nil && end != nil && end.Version.Base().Compare(newest.Next.Version.Base()) < 0:
		return stranded, newest.Next
	case err != nil || res.Blocked != nil:
		return broken, nil
	}
	return served, res.Next
}

func (p *extensionAt) upgrades() ([]position, bool) {
	res, err := catalog.Resolve(p.req, p.sources...)
	if err != nil {
		return nil, p.known()
	}
	stops := make([]position, len(res.Path))
	stop := p
	for i, b := range res.Path {
		stop = stop.at(b)
		stops[i] = stop
	}
	return stops, p.known()
}

func (p *extensionAt) alternatives() []alternative {
	var others []alternative
	add := func(channels ...string) {
		other := p.unpinned()
		other.req.Channels = channels
		edit := change{setting: other.setting()}
		if len(channels) == 1 {
			edit.channel = channels[0]
		}
		others = append(others, alternative{edit, other})
	}
	if p.req.Version != "" {
		add(p.req.Channels...)
	}
	if len(p.req.Channels) > 0 {
		for _, channel := range otherChannels(p.pkg(), p.req.Channels) {
			add(channel)
		}
	}
	return others
}
