package rehearsal

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/purser/purser/internal/payload/configspace"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/depend"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/rollout"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// script is what one configuration gets. before is nil for an install.
type script struct {
	target        payload.Target
	before, after *side
}

// side is one release as one cluster gets it.
type side struct {
	*payload.Selection
	version string
	cvo     cvo.Version
	old     bool
	hosted  bool
	// bootstrap has what a hosted cluster gets before its CVO starts.
	bootstrap    []*payload.Manifest
	bootstrapErr error

	// What follows is made by prepare.
	crds  kinds.Definitions
	index *depend.Index
	steps map[*payload.Manifest]rollout.Step
	// copies has the manifests for each object, deletion markers too.
	copies map[manifest.ID][]*payload.Manifest
}

func isMinorUpdate(before, after *Release) bool {
	from, to := cvo.Of(before.Version), cvo.Of(after.Version)
	return from.Known() && to.Known() && from != to
}

// newScripts selects for each configuration, so that one which cannot be selected for ends the run before it begins.
func newScripts(before, after *Release, opts Options) ([]*script, error) {
	targets := []payload.Target{opts.Target}
	if opts.All {
		targets = allTargets(before, after, opts.Target)
	}
	var scripts []*script
	for _, target := range targets {
		s, err := newScript(before, after, target)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(s.after.Included, func(m *payload.Manifest) bool { return m.File != cvo.CleanupFile }) {
			scripts = append(scripts, s)
		}
	}
	switch {
	case len(targets) == 0:
		return nil, errors.New("no cluster with this profile and feature set can take the update")
	case len(scripts) == 0:
		return nil, errors.New("the cluster gets none of the manifests, so there is nothing to rehearse; `purser payload explain` says why")
	}
	return scripts, nil
}

func allTargets(before, after *Release, narrow payload.Target) []payload.Target {
	profiles := slices.DeleteFunc(slices.Clone(configspace.Profiles(after.Payload)), configspace.MakesNoCluster)
	targets := configspace.New(configspace.NewRelease(after.Payload, profiles), profiles, narrow).Bases()
	for i, t := range targets {
		targets[i].Hosted = t.Profile == payload.HostedProfile
	}
	return slices.DeleteFunc(targets, func(t payload.Target) bool {
		return before != nil && (before.Validate(asOf(before, t)) != nil || isMinorUpdate(before, after) && !cvo.TakesMinorUpdates(t.FeatureSet))
	})
}

// asOf returns t without the gates and capabilities that only a later release than old knows.
func asOf(old *Release, t payload.Target) payload.Target {
	t.ImplicitCapabilities, t.Capabilities = slices.Concat(t.ImplicitCapabilities, t.Capabilities), nil
	t.FeatureGates = maps.Clone(t.FeatureGates)
	maps.DeleteFunc(t.FeatureGates, func(gate string, on bool) bool {
		return old.Validate(payload.Target{FeatureGates: map[string]bool{gate: on}}) != nil
	})
	t.ReleaseImage = "release.invalid/old:rehearsal"
	return t
}

func newScript(before, after *Release, target payload.Target) (s *script, err error) {
	s = &script{target: target}
	target.ReleaseImage = cmp.Or(target.ReleaseImage, "release.invalid/new:rehearsal")
	if s.after, err = newSide(after, target); err != nil || before == nil {
		return s, err
	}
	if s.before, err = newSide(before, asOf(before, target)); err != nil {
		return nil, fmt.Errorf("old release: %w", err)
	}
	s.before.old = true
	if implicit := s.after.Implicit(s.before.Included); len(implicit) > 0 {
		target.ImplicitCapabilities = slices.Concat(target.ImplicitCapabilities, implicit)
		s.after, err = newSide(after, target)
	}
	return s, err
}

func newSide(release *Release, target payload.Target) (*side, error) {
	selection, err := release.Select(target)
	if err != nil {
		return nil, err
	}
	s := &side{Selection: selection, version: release.Version, cvo: cvo.Of(release.ReleaseVersion)}
	s.hosted = selection.Cluster.Target.Profile == payload.HostedProfile
	if s.hosted && slices.ContainsFunc(selection.All, func(m *payload.Manifest) bool { return m.Own }) {
		bootstrap, err := rollout.NewBootstrap(release.Files, selection, s.cvo, rollout.ClusterVersion{})
		if s.bootstrapErr = err; err == nil {
			s.bootstrap = bootstrap.Manifests
		}
	}
	return s, nil
}

// manifests returns all that reaches the cluster, each once.
func (s *side) manifests() []*payload.Manifest {
	only := slices.DeleteFunc(slices.Clone(s.bootstrap), func(m *payload.Manifest) bool { return s.Cluster.Includes(m) })
	return slices.Concat(only, s.Included)
}

func (s *side) prepare() {
	manifests := s.manifests()
	s.crds, s.steps = kinds.Define(manifests), rollout.Steps(manifests, s.Selection, s.cvo)
	// Which Deployment is an operator's does not depend on whether this cluster runs it.
	s.index = depend.NewIndex(s.All, s.crds)
	s.copies = map[manifest.ID][]*payload.Manifest{}
	for _, m := range manifests {
		if _, applied := s.steps[m]; applied {
			s.copies[s.crds.Identity(m)] = append(s.copies[s.crds.Identity(m)], m)
		}
	}
}

// providers returns the manifests that create an object on this cluster.
func (s *side) providers(id manifest.ID) []*payload.Manifest {
	return slices.DeleteFunc(slices.Clone(s.copies[id]), (*payload.Manifest).Deletes)
}

// waits returns what m waits for on this cluster.
func (s *side) waits(m *payload.Manifest) []depend.Wait {
	return slices.DeleteFunc(slices.Clone(s.index.Waits(m)), func(w depend.Wait) bool {
		return slices.ContainsFunc(w.Via, func(via *payload.Manifest) bool { return s.steps[via].Object.Desired == nil })
	})
}
