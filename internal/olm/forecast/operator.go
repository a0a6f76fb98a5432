package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/internal/olm/lookup"
)

// operator is a Subscription or a ClusterExtension in one scenario.
type operator struct {
	object   *cluster.Object
	olm      catalog.OLM
	pkg      string
	channels []string
	// installed is nil if nothing is. listed is the same bundle in a catalog, if one has it.
	installed *catalog.Bundle
	listed    hop
	csv       *cluster.CSV
	// modes are the install modes in use, and watched the one namespace that the operator is limited to, if any.
	modes   []string
	watched string
	// skipsCRDSafety is set for a ClusterExtension that has turned that check off.
	skipsCRDSafety bool

	path []hop
	// failure is that of the first hop that fails, if any. endless is set if path is not all of the upgrades.
	failure *failure
	endless bool
	start   position

	verdict Verdict
	// sticky is the worst verdict that no change of catalog lifts.
	sticky Verdict
	olmv1  *OLMv1Verdict
}

// hop is a bundle that an operator gets.
type hop struct {
	bundle *catalog.Bundle
	source *Source
	// updated reports that the cluster has been updated by then.
	updated bool
}

func (op *operator) judge(v Verdict) { op.verdict = worse(op.verdict, v) }

func (op *operator) judgeForGood(v Verdict) {
	op.judge(v)
	op.sticky = worse(op.sticky, v)
}

// end returns the last bundle that the operator gets, or the installed one. It may be nil.
func (op *operator) end() *catalog.Bundle {
	path := op.path
	if op.failure != nil {
		path = path[:op.failure.hop]
	}
	if len(path) == 0 {
		return op.installed
	}
	return path[len(path)-1].bundle
}

func (op *operator) row() Operator {
	row := Operator{Kind: op.object.Kind, Namespace: op.object.Namespace, Name: op.object.Name, Package: op.pkg,
		Channel: strings.Join(op.channels, ","), Prospect: Prospect{Path: []string{}}}
	for _, h := range op.path {
		row.Path = append(row.Path, h.bundle.Name)
	}
	if op.installed != nil {
		row.Installed = op.installed.Name
	}
	if end := op.end(); end != nil && !op.endless && op.verdict != Unknown {
		row.End = end.Name
	}
	row.Verdict = worse(op.verdict, UpToDate)
	switch {
	case len(op.path) == 0:
	case op.installed == nil:
		row.Next, row.Verdict = row.Path[0], worse(row.Verdict, Installs)
	default:
		row.Next, row.Verdict = row.Path[0], worse(row.Verdict, Upgrades)
	}
	return row
}

// checkDeprecations reports the catalog's messages about the package, the channels and the installed bundle.
func (s *scenario) checkDeprecations(op *operator, p *catalog.Package) {
	if p == nil {
		return
	}
	report := func(what, message, remedy string) {
		if message == "" {
			return
		}
		s.findings.Report(deprecated, about(op.object, what,
			fmt.Sprintf("%s uses %s, which is deprecated: %s", op.object, what, strings.Join(strings.Fields(message), " ")), remedy))
	}
	lasting := p.Deprecation != ""
	report("package "+p.Name, p.Deprecation, "plan to replace the operator, as the publisher's message says")
	for _, name := range op.channels {
		if c := p.Channel(name); c != nil {
			lasting = lasting || c.Deprecation != ""
			report("channel "+name, c.Deprecation, "move to a channel that is not deprecated")
		}
	}
	for i, b := range slices.CompactFunc([]*catalog.Bundle{op.installed, op.end()}, sameName) {
		if b == nil || p.Bundle(b.Name) == nil {
			continue
		}
		message := p.Bundle(b.Name).Deprecation
		remedy := "let it upgrade to " + op.end().Name
		if i > 0 || sameName(b, op.end()) {
			lasting, remedy = lasting || message != "", "move to a channel or version that is not deprecated"
		}
		report(b.Name, message, remedy)
	}
	if lasting {
		op.judge(Deprecated)
	}
}

func sameName(a, b *catalog.Bundle) bool { return a == b || a != nil && b != nil && a.Name == b.Name }

// checkReleases reports a re-release of the installed version, which usually carries a security fix.
func (s *scenario) checkReleases(op *operator, p *catalog.Package) {
	if op.installed == nil || op.installed.Err != nil {
		return
	}
	installed := op.installed
	if op.listed.bundle != nil {
		installed = op.listed.bundle
	}
	var higher *catalog.Bundle
	var channels []string
	for _, b := range slices.Backward(p.Releases(installed.Version)) {
		if channels = lookup.ChannelsWith(p, b); len(channels) > 0 && b.Version.Compare(installed.Version) > 0 {
			higher = b
			break
		}
	}
	if higher == nil {
		return
	}
	f := about(op.object, "", fmt.Sprintf("%s is a higher release of the installed %s", higher.Name, installed.Name), "")
	switch end := op.end(); {
	case len(op.path) > 0 && end.Version.Compare(higher.Version) >= 0:
		f.Severity, f.Remedy = diag.Note, "let the operator upgrade to "+end.Name
	case op.verdict == Unknown || op.verdict == Unresolved:
		f.Remedy = "deal with the other findings about this operator, and check again"
	case len(op.channels) > 0 && !slices.ContainsFunc(op.channels, func(name string) bool { return slices.Contains(channels, name) }):
		f.Message += ", but only in channel " + strings.Join(channels, " and ")
		f.Remedy = "move to that channel, or ask the catalog's publisher to add the release to " + op.channels[0]
	default:
		f.Message += ", and the operator does not get it"
		f.Remedy = "ask the catalog's publisher for an edge from " + installed.Name
		if op.olm == catalog.OLMv1 {
			f.Remedy = "turn on the feature gate BundleReleaseSupport, and pin no release"
		}
	}
	s.findings.Report(higherRelease, f)
}

// reportStranded reports an operator whose upgrades end at p, below the newest bundle on offer.
func (s *scenario) reportStranded(op *operator, p position) {
	standing, newest := p.standing()
	if p.bundle() == nil || standing != stranded && standing != ahead {
		return
	}
	f := about(op.object, "", fmt.Sprintf("%s is stranded at %s: no upgrade leads from there to %s, the newest in %s",
		op.object, p.bundle().Name, newest.Name, p.setting()),
		"ask the catalog's publisher for an upgrade edge, or reinstall the operator if its publisher supports that jump")
	if standing == ahead {
		f.Severity, f.Remedy = diag.Note, "check that this is the intended catalog and channel"
		f.Message = fmt.Sprintf("%s has %s, which is newer than %s, the newest in %s; it gets no upgrades until the catalog catches up",
			op.object, p.bundle().Name, newest.Name, p.setting())
	} else {
		op.judge(Stranded)
		if way := findRoute(p, healthy); way != nil {
			f.Remedy = way.String()
		}
		f.Remedy = cmp.Or(s.prevention(op), f.Remedy)
	}
	s.findings.Report(strandedOperator, f)
}

// prevention words a route in today's catalogs after which the next ones serve the operator. It may be empty.
func (s *scenario) prevention(op *operator) string {
	if s != s.next {
		return ""
	}
	way := findRoute(op.start.in(s.today), func(p position) bool { return healthy(p.in(s)) })
	if way == nil || len(way.legs) == 0 {
		return ""
	}
	return "before the catalog changes, " + way.String()
}
