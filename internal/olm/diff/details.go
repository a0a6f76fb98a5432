package diff

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/requirement"
)

// Detail is a change to the edges, deprecation, dependencies or version limits of one thing in a package.
// With neither Channel nor Bundle, that is the package itself.
type Detail struct {
	Channel string `json:"channel,omitempty"`
	Bundle  string `json:"bundle,omitempty"`
	// ComparedWith is set for a new bundle, and names the one below it.
	ComparedWith string   `json:"comparedWith,omitempty"`
	Added        []string `json:"added,omitempty"`
	Removed      []string `json:"removed,omitempty"`
}

func (d Detail) String() string {
	subject := "the package"
	switch {
	case d.Bundle != "" && d.Channel != "":
		subject = d.Bundle + " in " + d.Channel
	case d.Bundle != "":
		subject = d.Bundle
	case d.Channel != "":
		subject = "channel " + d.Channel
	}
	if d.ComparedWith != "" {
		subject += ", compared with " + d.ComparedWith
	}
	var changes []string
	if len(d.Added) > 0 {
		changes = append(changes, "added "+strings.Join(d.Added, ", "))
	}
	if len(d.Removed) > 0 {
		changes = append(changes, "removed "+strings.Join(d.Removed, ", "))
	}
	return subject + ": " + strings.Join(changes, "; ")
}

// appendDetail adds d to the list, if was and now differ.
func appendDetail(list []Detail, d Detail, was, now []string) []Detail {
	if slices.Equal(was, now) {
		return list
	}
	d.Added, d.Removed = without(now, was), without(was, now)
	if len(d.Added)+len(d.Removed) == 0 {
		return list
	}
	return append(list, d)
}

func without(items, others []string) []string {
	seen := make(map[string]bool, len(others))
	for _, item := range others {
		seen[item] = true
	}
	var rest []string
	for _, item := range items {
		if !seen[item] {
			rest, seen[item] = append(rest, item), true
		}
	}
	return rest
}

func (c *comparison) recordDetails() {
	p := c.changes
	p.Deprecations = appendDetail(nil, Detail{}, quoted(c.was.Deprecation), quoted(c.now.Deprecation))
	for _, now := range c.now.Channels {
		was := c.was.Channel(now.Name)
		if was == nil {
			was = &catalog.Channel{}
		}
		p.Deprecations = appendDetail(p.Deprecations, Detail{Channel: now.Name}, quoted(was.Deprecation), quoted(now.Deprecation))
		if p.Change != added {
			c.recordEdges(was, now)
		}
	}
	before := byName(c.was.Bundles)
	for i, now := range c.now.Bundles {
		d, was := Detail{Bundle: now.Name}, before[now.Name]
		p.Deprecations = appendDetail(p.Deprecations, d, deprecations(was), deprecations(now))
		if was == nil && i > 0 {
			was = c.now.Bundles[i-1]
			d.ComparedWith = was.Name
		}
		p.Dependencies = appendDetail(p.Dependencies, d, dependencies(was), dependencies(now))
		p.VersionLimits = appendDetail(p.VersionLimits, d, versionLimits(was), versionLimits(now))
	}
}

func (c *comparison) recordEdges(was, now *catalog.Channel) {
	p := c.changes
	before := map[string]*catalog.Entry{}
	for _, e := range was.Entries {
		before[e.Name] = e
	}
	var kept, listed []string
	for _, e := range now.Ascending() {
		listed = append(listed, e.Name)
		p.Edges = appendDetail(p.Edges, Detail{Channel: now.Name, Bundle: e.Name}, edges(before[e.Name]), edges(e))
	}
	for _, e := range was.Ascending() {
		kept = append(kept, e.Name)
	}
	p.Entries = appendDetail(p.Entries, Detail{Channel: now.Name}, kept, listed)
}

func edges(e *catalog.Entry) []string {
	if e == nil {
		return nil
	}
	var list []string
	if e.Replaces != "" {
		list = append(list, "replaces "+e.Replaces)
	}
	for _, name := range e.Skips {
		list = append(list, "skips "+name)
	}
	if e.SkipRange != "" {
		list = append(list, fmt.Sprintf("skipRange %q", e.SkipRange))
	}
	return list
}

func quoted(message string) []string {
	if message == "" {
		return nil
	}
	return []string{strconv.Quote(strings.TrimSpace(message))}
}

func deprecations(b *catalog.Bundle) []string {
	if b == nil {
		return nil
	}
	list := quoted(b.Deprecation)
	if isProhibited(b) {
		list = append(list, "the property "+fbc.TypeDeprecated)
	}
	return list
}

func isProhibited(b *catalog.Bundle) bool {
	for propertyType := range b.Properties() {
		if propertyType == fbc.TypeDeprecated {
			return true
		}
	}
	return false
}

func dependencies(b *catalog.Bundle) []string {
	declared := requirement.Parse(b.Properties())
	var list []string
	for _, r := range declared.Requires {
		list = append(list, r.String())
	}
	for _, err := range declared.Invalid {
		list = append(list, fmt.Sprintf("an invalid requirement (%v)", err))
	}
	return list
}

func versionLimits(b *catalog.Bundle) []string {
	var list []string
	for propertyType, value := range b.Properties() {
		if propertyType == fbc.TypeMaxOpenShiftVersion {
			list = append(list, propertyType+" "+string(bytes.Trim(value, `"`)))
		}
	}
	if b != nil && b.MinKubeVersion != "" {
		list = append(list, "minKubeVersion "+b.MinKubeVersion)
	}
	return list
}
