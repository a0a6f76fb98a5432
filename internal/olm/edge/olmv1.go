package edge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/bundle/render"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/text/phrase"
)

// ErrDependencies is among the reasons of [Bundle.OLMv1Refusals] for a bundle that has any.
var ErrDependencies = errors.New("dependencies are not supported")

// OLMv1Refusals lists every reason why OLMv1 would not install the bundle with these options, whose zero value
// watches all namespaces. An install mode that the bundle lacks is a [*render.InstallModeError]. Unless the bundle
// is Complete, there may be more reasons.
func (b *Bundle) OLMv1Refusals(opts render.Options) []*diag.PosError {
	refusals := b.refusalsInAnyMode()
	if err := opts.CheckInstallModes(b.modes); err != nil && b.summarized {
		refusals = append(refusals, &diag.PosError{Pos: b.inSpec("installModes"), Err: err})
	}
	return refusals
}

func (b *Bundle) refusalsInAnyMode() []*diag.PosError {
	refusals := slices.Clone(b.refusals)
	if b.apiServices && !b.Complete {
		refusals = append(refusals, &diag.PosError{Pos: b.inSpec("apiservicedefinitions"), Err: render.ErrAPIServices})
	}
	if len(b.needs) > 0 {
		names := make([]string, len(b.needs))
		for i, n := range b.needs {
			names[i] = n.what
		}
		err := fmt.Errorf("%w, and the bundle requires %s", ErrDependencies, phrase.Few(names, 4))
		refusals = append(refusals, &diag.PosError{Pos: b.needs[0].pos, Err: err})
	}
	return refusals
}

// mayRunUnderOLMv1 reports whether any cluster can have the bundle from OLMv1, in whatever install mode.
func (b *Bundle) mayRunUnderOLMv1() bool {
	for _, c := range b.crds {
		if c.manifest != nil && c.manifest.Version() == "v1beta1" { // OLMv1 is younger than its removal
			return false
		}
	}
	usable := slices.ContainsFunc(b.modes, func(mode string) bool { return mode != fbc.MultiNamespace })
	return len(b.refusalsInAnyMode()) == 0 && (usable || !b.summarized)
}

// checkOLMv1 reports what OLMv1 refuses in the new bundle, as it judges an upgrade like an install.
func (c *comparison) checkOLMv1() {
	if !c.olmv1 {
		return
	}
	for _, refusal := range c.to.refusalsInAnyMode() {
		remedy := "keep the bundle within what OLMv1 supports, or tell its users to pin the version that they have"
		if errors.Is(refusal, ErrDependencies) {
			remedy = "let the operator check for its dependencies at run time, or tell OLMv1's users to pin the version that they have"
		}
		cause, _, _ := strings.Cut(refusal.Err.Error(), ",")
		c.add(olmv1Stops, refusal.Pos, cause, "fails under OLMv1: "+refusal.Err.Error(), remedy).severity = c.certainty()
	}
}
