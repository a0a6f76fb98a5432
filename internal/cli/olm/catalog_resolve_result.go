package olm

import (
	"fmt"
	"io"
	"strings"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/resolution"
	"github.com/purser/purser/internal/report"
)

// resolveResult is what "catalog resolve" prints. It has either Next or Error.
type resolveResult struct {
	Package   string `json:"package"`
	Installed string `json:"installed,omitempty"`

	Next    string   `json:"next,omitempty"`
	Version string   `json:"version,omitempty"`
	Release string   `json:"release,omitempty"`
	Image   string   `json:"image,omitempty"`
	Source  string   `json:"source,omitempty"`
	Path    []string `json:"path"`
	Blocked string   `json:"blocked,omitempty"`

	// These are set with --dependencies.
	Dependencies []resolution.Dependency `json:"dependencies,omitzero"`
	PassedOver   []string                `json:"passedOver,omitempty"`

	Error  string          `json:"error,omitempty"`
	Reason catalog.Failure `json:"reason,omitempty"`
	Losers []resolveLoser  `json:"losers,omitempty"`
}

type resolveLoser struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Reason string `json:"reason"`
}

func newResolveResult(req catalog.Request, res *catalog.Resolution, failure *catalog.ResolveError, explain bool) resolveResult {
	result := resolveResult{Package: req.Package, Path: []string{}}
	if req.Installed != nil {
		result.Installed = req.Installed.Name
	}
	if failure != nil {
		result.Error, result.Reason = failure.Message, failure.Failure
		res = &catalog.Resolution{Path: failure.Route, Losers: failure.Losers}
	} else {
		result.Next, result.Image, result.Source = res.Next.Name, res.Next.Image, res.Source
		if res.Next.Err == nil {
			result.Version, result.Release = res.Next.Version.Base().String(), res.Next.Version.Release.String()
		}
	}
	for _, b := range res.Path {
		result.Path = append(result.Path, b.Name)
	}
	if res.Blocked != nil {
		result.Blocked = res.Blocked.Error()
	}
	if explain {
		for _, l := range res.Losers {
			result.Losers = append(result.Losers, resolveLoser{l.Bundle.Name, l.Source, l.Reason})
		}
	}
	return result
}

func (r *resolveResult) addDependencies(along *resolution.Along) {
	if along != nil {
		r.Dependencies, r.PassedOver = append([]resolution.Dependency{}, along.Dependencies...), along.PassedOver
	}
}

// writeText leaves an error to stderr.
func (r resolveResult) writeText(w io.Writer, manySources bool) error {
	var b strings.Builder
	line := func(label, text string) {
		if text != "" {
			b.WriteString(label + ": " + report.Clean(text) + "\n")
		}
	}
	switch {
	case r.Error != "":
	case len(r.Path) == 0:
		line("next", r.Next+" (installed, and stays)")
	default:
		line("next", r.Next)
		line("path", strings.TrimPrefix(r.Installed+" -> "+strings.Join(r.Path, " -> "), " -> "))
		line("then fails", r.Blocked)
	}
	if manySources {
		line("from", r.Source)
	}
	for _, text := range r.PassedOver {
		line("passed over", text)
	}
	for _, d := range r.Dependencies {
		from := "channel " + d.Channel
		if manySources {
			from += " of " + d.Source
		}
		line("with", fmt.Sprintf("%s (%s), as %s requires %s", strings.Join(d.Path, " -> "), from, d.RequiredBy, d.Requirement))
	}
	if len(r.Losers) > 0 && b.Len() > 0 {
		b.WriteByte('\n')
	}
	if _, err := io.WriteString(w, b.String()); err != nil || len(r.Losers) == 0 {
		return err
	}
	table := report.Table{Header: []string{"bundle", "why not"}}
	for _, l := range r.Losers {
		if manySources {
			l.Name += " in " + l.Source
		}
		table.Add(l.Name, l.Reason)
	}
	return table.WriteText(w)
}
