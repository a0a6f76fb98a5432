package mirror

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/text/phrase"
)

// victims gathers the installations that one cause hits.
type victims struct {
	order []cause
	by    map[cause][]*installed
	count int
}

type cause struct {
	kind         causeKind
	pkg, channel string
	detail       string // for noPath the OLMs, and for unresolved the reason or the version that is lost
}

type causeKind int

const (
	bundleMissing causeKind = iota
	channelMissing
	packageMissing
	noPath
	aboveHead
	unresolved
)

func (v *victims) add(c cause, i *installed) {
	if v.by == nil {
		v.by = map[cause][]*installed{}
	}
	if v.by[c] == nil {
		v.order = append(v.order, c)
	}
	v.by[c] = append(v.by[c], i)
	v.count++
}

// finding returns one about the victims of a cause, and their names for its message.
func (v *victims) finding(c cause) (diag.Finding, string) {
	f := diag.Finding{Pos: v.by[c][0].pos, Object: strings.TrimSuffix(c.pkg+"/"+c.channel, "/")}
	first := v.by[c][0]
	oneOwner := !slices.ContainsFunc(v.by[c], func(i *installed) bool { return i.owner != first.owner || i.bundle == nil })
	var names []string
	seen := map[string]bool{}
	for _, i := range v.by[c] {
		name, object := i.owner, f.Object
		if i.bundle != nil {
			name, object = i.bundle.Name, f.Object+"/"+i.bundle.Name
		}
		if i.bundle != nil && !oneOwner {
			name += " (" + i.owner + ")"
		}
		if !seen[name] {
			names = append(names, name)
		}
		if !seen[object] {
			f.Objects = append(f.Objects, object)
		}
		seen[name], seen[object] = true, true
	}
	if oneOwner {
		return f, phrase.Few(names, 4) + " (" + first.owner + ")"
	}
	return f, phrase.Few(names, 4)
}

func olmNames(olms []catalog.OLM) string {
	if len(olms) == 1 {
		return olms[0].String()
	}
	return "either OLM"
}

// reportInstalled warns of the installations that the source itself fails.
func (p *planner) reportInstalled(mirror *catalog.Catalog) {
	kept := p.asMirror(mirror)
	var hit victims
	for _, i := range p.installed.list {
		before := hit.count
		if i.bundle != nil && !i.listed && !i.previous {
			hit.add(cause{kind: bundleMissing, pkg: i.pkg.Name}, i)
		}
		for _, channel := range i.channels {
			g := kept.Content.Graph(i.pkg.Name, channel)
			if g == nil {
				hit.add(cause{kind: channelMissing, pkg: i.pkg.Name, channel: channel}, i)
			} else if olms := g.StrandedUnder(i.bundle); len(olms) > 0 {
				hit.add(cause{noPath, i.pkg.Name, channel, olmNames(olms)}, i)
			}
		}
		if _, err := i.resolveIn(p.installed.source); err != nil && hit.count == before {
			hit.add(cause{kind: unresolved, pkg: i.pkg.Name, detail: err.Error()}, i)
		}
	}
	for _, c := range hit.order {
		broken := strandedInstall
		if c.kind == bundleMissing {
			broken = notInSource
		}
		p.found.Report(broken, p.sourceFailure(c, &hit))
	}
	p.reportBlocked(kept, func(pkg string) diag.Pos {
		return cmp.Or(p.plan(pkg).request.Pos, p.source.Content.Package(pkg).Pos)
	}, func(string) bool { return false })
}

// sourceFailure is the warning for installations that no filter of the source can serve.
func (p *planner) sourceFailure(c cause, hit *victims) diag.Finding {
	f, names := hit.finding(c)
	f.Severity = diag.Warning
	switch c.kind {
	case bundleMissing:
		f.Message = fmt.Sprintf("this catalog lacks %s, so the mirror will not hold the images that are running", names)
		f.Remedy = "keep those images in the registry until the operator has upgraded"
	case channelMissing:
		f.Message = fmt.Sprintf("the source has no channel %q of package %q, which strands %s", c.channel, c.pkg, names)
		f.Remedy = "before clusters get this mirror, request one of these channels and move them to it: " +
			phrase.Few(lookup.ChannelNames(p.source.Content.Package(c.pkg)), 8)
	case unresolved:
		f.Message = fmt.Sprintf("even the source has no bundle for %s: %s", names, c.detail)
		f.Remedy = `change what it asks for; "purser catalog resolve" shows why each bundle is passed over`
	default:
		f.Message = fmt.Sprintf("under %s, even the source has no path to the head of channel %q from %s", c.detail, c.channel, names)
		f.Remedy = `ask the catalog's publisher for an edge; "purser catalog resolve" shows where other channels lead`
	}
	return f
}
