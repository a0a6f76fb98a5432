package mirror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
)

// checkInstalled reports what oc-mirror takes away from the installations, and warns of what the source lacks already.
func (c *check) checkInstalled() {
	var lost, already victims
	failed := map[string]bool{}
	for _, i := range c.installed.list {
		if c.refused(i.pkg.Name) {
			continue
		}
		before := lost.count + already.count
		served := slices.ContainsFunc(i.channels, func(name string) bool { return c.mirror.Content.Graph(i.pkg.Name, name) != nil })
		for _, channel := range i.channels {
			source, kept := c.source.Content.Graph(i.pkg.Name, channel), c.mirror.Content.Graph(i.pkg.Name, channel)
			switch {
			case source == nil:
				already.add(cause{kind: channelMissing, pkg: i.pkg.Name, channel: channel}, i)
			case c.packages[i.pkg.Name] == nil:
				lost.add(cause{kind: packageMissing, pkg: i.pkg.Name}, i)
			case kept == nil && i.implied && !i.previous && served: // it may well follow the channel that is kept
			case kept == nil && i.implied && i.bundle == nil: // it takes what any channel offers
			case kept == nil:
				lost.add(cause{kind: channelMissing, pkg: i.pkg.Name, channel: channel}, i)
			default:
				judgePath(i, channel, source, kept, &lost, &already)
			}
		}
		if lost.count+already.count == before {
			c.judgeRequest(i, &lost, &already)
		}
	}
	for _, cause := range lost.order {
		failed[cause.pkg] = true
		c.reportLost(cause, &lost)
	}
	for _, cause := range already.order {
		failed[cause.pkg] = true
		f := c.sourceFailure(cause, &already)
		f.Pos = c.posOf(cause)
		c.found.Report(strandedInstall, f)
	}
	for _, f := range c.found {
		if f.Rule == missingDependency.ID { // it is the cause of whatever is blocked
			pkg, _, _ := strings.Cut(f.Object, "/")
			failed[pkg] = true
		}
	}
	c.reportBlocked(c.mirror, func(pkg string) diag.Pos { return c.posOf(cause{pkg: pkg}) },
		func(pkg string) bool { return failed[pkg] || c.refused(pkg) })
}

func judgePath(i *installed, channel string, source, kept *catalog.Graph, lost, already *victims) {
	head := kept.Head()
	if i.bundle == nil || head == nil || head.Bundle == nil { // an invalid channel has its own finding
		return
	}
	under := kept.StrandedUnder(i.bundle)
	anyway := source.StrandedUnder(i.bundle)
	newly := slices.DeleteFunc(slices.Clone(under), func(olm catalog.OLM) bool { return slices.Contains(anyway, olm) })
	switch {
	case len(newly) > 0 && i.bundle.Err == nil && i.bundle.Version.Compare(head.Bundle.Version) > 0:
		lost.add(cause{kind: aboveHead, pkg: i.pkg.Name, channel: channel}, i)
	case len(newly) > 0:
		lost.add(cause{noPath, i.pkg.Name, channel, olmNames(newly)}, i)
	case len(under) > 0:
		already.add(cause{noPath, i.pkg.Name, channel, olmNames(under)}, i)
	}
}

// judgeRequest finds an installation to which the mirror offers nothing, whatever paths it has to the head.
func (c *check) judgeRequest(i *installed, lost, already *victims) {
	if _, err := i.resolveIn(c.mirror.Content.Catalog); err == nil {
		return
	}
	if slices.ContainsFunc(c.packages[i.pkg.Name].Channels, func(kept *catalog.Channel) bool { return len(kept.Entries) == 0 }) {
		return // the invalid result has its own finding
	}
	path, err := i.resolveIn(c.installed.source)
	if err != nil {
		already.add(cause{kind: unresolved, pkg: i.pkg.Name, detail: err.Error()}, i)
		return
	}
	wanted := i.bundle
	if len(path) > 0 {
		wanted = path[0]
	}
	lost.add(cause{kind: unresolved, pkg: i.pkg.Name, channel: i.channels[0], detail: wanted.Version.Base().String()}, i)
}

func (c *check) posOf(cause cause) diag.Pos {
	if pkg := c.packages[cause.pkg]; pkg != nil {
		return posOf(pkg, cause.channel)
	}
	return c.entry.Pos
}

func (c *check) reportLost(cause cause, lost *victims) {
	f, names := lost.finding(cause)
	f.Pos = c.posOf(cause)
	switch cause.kind {
	case packageMissing:
		f.Message = fmt.Sprintf("the configuration leaves out package %q, which strands %s", cause.pkg, names)
		f.Remedy = "add the package, or " + useFilter
		if c.elsewhere(cause.pkg) {
			f.Severity, f.Message = diag.Warning, f.Message+", unless it comes from another catalog of the configuration"
		}
	case channelMissing:
		f.Message = fmt.Sprintf("oc-mirror leaves out or empties channel %q of package %q, which strands %s", cause.channel, cause.pkg, names)
		f.Remedy = "keep the channel, or " + useFilter
	case unresolved:
		f.Message = fmt.Sprintf("oc-mirror keeps no bundle of package %q that is acceptable to %s", cause.pkg, names)
		f.Remedy = fmt.Sprintf("keep version %s, or %s", cause.detail, useFilter)
	case aboveHead:
		f.Severity = diag.Warning
		f.Message = fmt.Sprintf("oc-mirror ends channel %q of package %q below %s, which gets no upgrade", cause.channel, cause.pkg, names)
		f.Remedy = "raise maxVersion"
	default:
		f.Message = fmt.Sprintf("under %s, oc-mirror leaves no path to the head of channel %q from %s", cause.detail, cause.channel, names)
		oldest := slices.MinFunc(lost.by[cause], func(a, b *installed) int { return a.bundle.Version.Compare(b.bundle.Version) }).bundle
		f.Remedy = useFilter
		if oldest.Err == nil {
			f.Remedy = fmt.Sprintf("set minVersion to %s and check again, or %s", oldest.Version.Base(), useFilter)
		}
	}
	c.found.Report(strandedInstall, f)
}
