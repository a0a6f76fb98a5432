// Package gate decides whether a registry+v1 bundle may be published: whether opm can render it, OLMv0 can unpack
// and install it, and OLMv1 can too.
//
// Start with [Validate].
package gate

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/check"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/edge"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/internal/rule"
)

// Options say where the bundle must run. The zero value is OLMv0, on whichever versions suit the bundle.
type Options struct {
	OLMv1     bool
	OpenShift openshift.Version
}

type gate struct {
	*bundle.Bundle
	opts  Options
	found rule.Findings
	// minKubeMinor is N of a spec.minKubeVersion 1.N, or zero.
	minKubeMinor uint64
}

// Validate reports the problems of the bundle at the root of fsys, in order of location.
func Validate(fsys fs.FS, opts Options) []diag.Finding {
	b, found := bundle.Validate(fsys)
	g := gate{Bundle: b, opts: opts, found: found}
	g.checkAnnotations()
	g.checkDependencies()
	if b.CSV != nil {
		g.checkUnpacking(fsys)
		g.checkCSV()
		g.checkManifests()
		g.checkProperties()
		g.checkOLMv1()
	}
	diag.Sort(g.found)
	return g.found
}

// add reports a problem. key tells it from the others of its rule in the same file.
func (g *gate) add(r diag.Rule, pos diag.Pos, key, message, remedy string) *diag.Finding {
	return g.found.Add(r, pos, pos.File+"#"+key, message, remedy)
}

func (g *gate) report(pos diag.Pos, p check.Problem) *diag.Finding {
	return g.add(p.Rule, pos, p.Key, p.Message, p.Remedy)
}

// failsAt reports whether an error has been found at pos.
func (g *gate) failsAt(pos diag.Pos) bool {
	return slices.ContainsFunc(g.found, func(f diag.Finding) bool { return f.Severity == diag.Error && f.Pos == pos })
}

// underOLMv1 is the severity of what only OLMv1 refuses.
func (g *gate) underOLMv1() diag.Severity {
	if g.opts.OLMv1 {
		return diag.Error
	}
	return diag.Note
}

// checkOLMv1 comes last, as it leaves out what is an error anyway.
func (g *gate) checkOLMv1() {
	described, err := edge.FromBundle(g.Bundle)
	refusals := bundle.LocatedErrors(g.CSV.Pos.File, err)
	if err == nil {
		refusals = described.OLMv1Refusals(render.Options{})
	}
	for _, refusal := range slices.DeleteFunc(refusals, func(e *diag.PosError) bool { return g.failsAt(e.Pos) }) {
		reason, remedy := refusal.Err.Error(), "change this if the operator is to be installed as a ClusterExtension"
		key, _, _ := strings.Cut(reason, ",")
		if mode, ok := errors.AsType[*render.InstallModeError](refusal); ok {
			reason, remedy = "it does not support the install mode "+mode.Wanted, "support "+mode.Wanted
			if slices.Contains(mode.Supported, fbc.OwnNamespace) || slices.Contains(mode.Supported, fbc.SingleNamespace) {
				remedy += ", or tell users to set watchNamespace, which needs the feature gate SingleOwnNamespaceInstallSupport"
			}
		}
		g.add(check.As(g.underOLMv1(), olmv1Refuses), refusal.Pos, key, "OLMv1 refuses the bundle: "+reason, remedy)
	}
}
