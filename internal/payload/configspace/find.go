package configspace

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/payload"
)

// Find returns the smallest configuration that meets all demands, or nil. Size
// is the number of settings that differ from their defaults.
func (s *Space) Find(demands ...Demand) *payload.Target {
	if s.preferred != nil {
		if found := s.preferred.Find(demands...); found != nil {
			return found
		}
	}
	var best *payload.Target
	for _, b := range s.bases {
		if best != nil && size(b.target) >= size(*best) {
			continue
		}
		if found := s.within(b, demands); found != nil && (best == nil || size(*found) < size(*best)) {
			best = found
		}
	}
	return best
}

func size(t payload.Target) int {
	n := len(t.FeatureGates) + len(t.Capabilities)
	for _, changed := range []bool{t.Profile != payload.DefaultProfile, t.FeatureSet != payload.DefaultFeatureSet, t.BaselineCapabilities != ""} {
		if changed {
			n++
		}
	}
	return n
}

func newBase(t payload.Target) base {
	return base{target: t, key: fmt.Sprintf("%#v", t), freeGates: t.FeatureSet == payload.CustomFeatureSet && t.ReportedGates == nil}
}

// within searches one base.
func (s *Space) within(b base, demands []Demand) *payload.Target {
	all := candidate{base: b}
	var needed []string
	anyUnwanted := false
	for _, d := range demands {
		d.release.backtracks = 0
		// The base alone settles every rule but these two.
		possible := d.selects(all.cluster(d), payload.RuleFeatureGates, payload.RuleCapabilities)
		if !possible && d.wanted {
			return nil
		}
		if possible && s.gatesUnknown(all.cluster(d), d) {
			if !d.perhaps {
				return nil
			}
			continue
		}
		if possible {
			all.demands = append(all.demands, d)
			anyUnwanted = anyUnwanted || !d.wanted
		}
		if d.wanted && !d.everyCapability {
			needed = append(needed, d.release.conditions[d.manifest].Capabilities...)
		}
		if possible && !d.wanted && b.target.Profile != payload.HostedProfile {
			needed = append(needed, d.release.alwaysEnabled(d.manifest)...)
		}
	}
	if found, _ := all.search(nil); found != nil || s.fixedCapabilities || !anyUnwanted {
		return found
	}
	// A capability only ever adds manifests, so no choice of them does better
	// than enabling just those that the wanted manifests need.
	slices.Sort(needed)
	fewest := all
	fewest.few, fewest.capabilities = true, slices.Compact(needed)
	found, _ := fewest.search(nil)
	return found
}

// gatesUnknown reports that a gate bears on the demand, and that nothing says whether the cluster has it on.
func (s *Space) gatesUnknown(c *payload.Cluster, d Demand) bool {
	t := c.Target
	if c.GatesFrom != nil || t.ReportedGates != nil || t.FeatureSet == payload.CustomFeatureSet ||
		t.FeatureSet == payload.DefaultFeatureSet && !s.guessNothing {
		return false
	}
	return slices.ContainsFunc(d.release.conditions[d.manifest].DecidingGates(), func(gate string) bool {
		_, pinned := t.FeatureGates[gate]
		return !pinned
	})
}

// alwaysEnabled returns those of m's capabilities that no standalone cluster has off.
func (r *Release) alwaysEnabled(m *payload.Manifest) []string {
	return slices.DeleteFunc(r.CVO.AlwaysEnabled(), func(name string) bool { return !slices.Contains(r.conditions[m].Capabilities, name) })
}

// candidate is a base with some gates switched on, and its capabilities either
// left as they are or cut to a few.
type candidate struct {
	base
	demands      []Demand
	gatesOn      []string
	few          bool
	capabilities []string
}

// MaxBacktracks bounds the choices of gates that one search may take back.
const MaxBacktracks = 2000

// search switches on gates, never one of off, until every demand is met. If that cannot be done,
// it returns the gates that are to blame, so that a choice among other gates is not tried again.
func (c candidate) search(off []string) (found *payload.Target, blamed []string) {
	var unmet *Demand
	var choices [][]string
	for i, d := range c.demands {
		if d.selects(c.cluster(d)) == d.wanted {
			continue
		}
		if !c.freeGates {
			return nil, nil
		}
		helpful, forced := c.helpfulGates(d, off)
		if len(helpful) == 0 {
			return nil, d.gates()
		}
		if forced {
			unmet, choices = &c.demands[i], [][]string{helpful}
			break
		}
		if unmet == nil || len(helpful) < len(choices) {
			unmet, choices = &c.demands[i], slices.Collect(slices.Chunk(helpful, 1))
		}
	}
	if unmet == nil {
		return new(c.target()), nil
	}
	blamed = unmet.gates()
	for i, gates := range choices {
		if i > 0 && !unmet.release.mayBacktrack(unmet.manifest) {
			return nil, nil
		}
		next := c
		next.gatesOn = slices.Concat(c.gatesOn, gates)
		found, below := next.search(slices.Concat(off, slices.Concat(choices[:i]...)))
		decided := slices.Concat(choices[:i+1]...)
		if found != nil || !slices.ContainsFunc(decided, func(gate string) bool { return slices.Contains(below, gate) }) {
			return found, below
		}
		blamed = append(blamed, below...)
	}
	slices.Sort(blamed)
	return nil, slices.Compact(blamed)
}

func (d Demand) gates() []string { return d.release.conditions[d.manifest].DecidingGates() }

func (r *Release) mayBacktrack(m *payload.Manifest) bool {
	r.backtracks++
	if r.backtracks > MaxBacktracks && r.Undecided == nil {
		r.Undecided = m
	}
	return r.Undecided == nil
}

// helpfulGates returns the gates, now off and free to change, that could meet an
// unmet demand: all of them if forced, and else at least one of them.
func (c candidate) helpfulGates(d Demand, off []string) (gates []string, forced bool) {
	cluster, conditions := c.cluster(d), d.release.conditions[d.manifest]
	add := func(gate string) {
		if _, pinned := c.base.target.FeatureGates[gate]; !pinned && !cluster.GateEnabled(gate) && !slices.Contains(off, gate) {
			gates = append(gates, gate)
		}
	}
	for _, gate := range conditions.Gates {
		if gate.Enabled == d.wanted {
			add(gate.Name)
		}
	}
	if !d.wanted || gates != nil {
		return gates, d.wanted
	}
	for _, capability := range conditions.Capabilities {
		if behind := annotation.GatesBehind(capability); !slices.ContainsFunc(behind, cluster.GateEnabled) {
			for _, gate := range behind {
				add(gate)
			}
		}
	}
	return gates, false
}

func (c candidate) target() payload.Target {
	t := c.base.target
	if c.gatesOn != nil {
		t.FeatureGates = map[string]bool{}
		maps.Copy(t.FeatureGates, c.base.target.FeatureGates)
		for _, gate := range c.gatesOn {
			t.FeatureGates[gate] = true
		}
	}
	if c.few {
		t.BaselineCapabilities, t.Capabilities = "None", c.capabilities
	}
	return t
}

// cluster resolves the candidate against the demand's release, once.
func (c candidate) cluster(d Demand) *payload.Cluster {
	key := c.key
	if c.gatesOn != nil {
		key += " gates " + strings.Join(c.gatesOn, ",")
	}
	if d.everyCapability {
		key += " every capability"
	} else if c.few {
		key += " only " + strings.Join(c.capabilities, "+")
	}
	if d.release.clusters[key] == nil {
		t := c.target()
		if d.everyCapability {
			t.BaselineCapabilities = ""
		}
		d.release.clusters[key] = d.release.Resolve(t)
	}
	return d.release.clusters[key]
}
