package payload

import (
	"cmp"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/ids"
)

// Names are what a payload's annotations and a [Target] may refer to, each in
// order. They come from the payload where it has them, so that a new release
// needs no new purser.
type Names struct {
	// Profiles are those that the payload has FeatureGate manifests for, or else
	// those that its manifests name.
	Profiles    []string
	FeatureSets []string
	// Gates are those that its FeatureGate manifests list, on or off.
	Gates []string
	// Capabilities come from its ClusterVersion CRDs.
	Capabilities []string
}

// Names returns the payload's names. The caller must not change them.
func (p *Payload) Names() Names { return p.orEmpty().names.Names }

type vocabulary struct {
	Names
	// namedProfiles and namedGates also have those that only an annotation names.
	namedProfiles, namedGates []string
	capabilitySets            []string
	gateLists                 []gateList
	capabilityLists           []capabilityList
	// firstFeatureSets has the first feature-set annotation in each file of manifests/.
	firstFeatureSets map[string]string
}

// gateList is a FeatureGate manifest that gives one feature set's gates.
type gateList struct {
	*Manifest
	featureSets []string
	gates       map[string]bool
}

// capabilityList is what one variant of the ClusterVersion CRD allows.
type capabilityList struct {
	featureSets, capabilities []string
}

func (p *Payload) learnNames() {
	v := &p.names
	v.firstFeatureSets = map[string]string{}
	for _, f := range p.files {
		for _, m := range f.manifests {
			v.learnConditions(m)
			if err := v.learnContent(m); err != nil {
				p.problems = append(p.problems, unreadable(m.Pos, err))
			}
		}
	}
	if !p.cvo.ReadsGates() {
		v.FeatureSets = nil // only a CVO that is newer than purser can have others
	}
	v.FeatureSets = append(v.FeatureSets, p.cvo.FeatureSets()...)
	if v.Capabilities == nil {
		v.Capabilities = p.cvo.Capabilities(asStrings(configv1.KnownClusterVersionCapabilities))
	}
	if v.capabilitySets == nil {
		v.capabilitySets = asStrings(slices.Collect(maps.Keys(configv1.ClusterVersionCapabilitySets)))
	}
	if v.Profiles == nil {
		v.Profiles = slices.Clone(v.namedProfiles)
	}
	v.namedProfiles = append(v.namedProfiles, v.Profiles...)
	v.namedGates = append(v.namedGates, v.Gates...)
	for _, list := range []*[]string{&v.Profiles, &v.FeatureSets, &v.Gates, &v.Capabilities, &v.namedProfiles, &v.namedGates, &v.capabilitySets} {
		slices.Sort(*list)
		*list = slices.Clip(slices.Compact(*list))
	}
}

func (v *vocabulary) learnConditions(m *Manifest) {
	if m.Own && v.firstFeatureSets[m.File] == "" {
		v.firstFeatureSets[m.File] = m.Annotations[annotation.FeatureSetKey]
	}
	v.namedProfiles = append(v.namedProfiles, annotation.Profiles(m.Manifest, "true")...)
	v.namedGates = append(v.namedGates, m.conditions().DecidingGates()...)
}

func (v *vocabulary) learnContent(m *Manifest) error {
	switch {
	case annotation.IsFeatureGate(m.ID):
		return v.learnGates(m)
	case ids.IsCRD(m.ID) && m.ID.Name == "clusterversions.config.openshift.io":
		return v.learnCapabilities(m)
	}
	return nil
}

func (v *vocabulary) learnGates(m *Manifest) error {
	profiles := annotation.Profiles(m.Manifest, annotation.ConfigOperatorOnly)
	if profiles == nil {
		return nil
	}
	var object featureGate
	if err := m.Decode(&object); err != nil {
		return err
	}
	list := gateList{Manifest: m, featureSets: m.conditions().FeatureSets, gates: map[string]bool{}}
	own := cmp.Or(object.Spec.FeatureSet, DefaultFeatureSet)
	if list.featureSets == nil { // before the annotation, only the spec told them apart
		list.featureSets = []string{own}
	}
	if len(object.Status.FeatureGates) > 0 {
		list.gates = object.Status.FeatureGates[0].gates()
	}
	v.gateLists = append(v.gateLists, list)
	v.Profiles = append(v.Profiles, profiles...)
	v.FeatureSets = append(v.FeatureSets, own)
	v.Gates = slices.AppendSeq(v.Gates, maps.Keys(list.gates))
	return nil
}

// enumSchema is as much of an OpenAPI schema as leads to a list of names.
type enumSchema struct {
	Enum []string `json:"enum"`
}

func (v *vocabulary) learnCapabilities(m *Manifest) error {
	type capabilities struct {
		Properties struct {
			Baseline   enumSchema `json:"baselineCapabilitySet"`
			Additional struct {
				Items enumSchema `json:"items"`
			} `json:"additionalEnabledCapabilities"`
		} `json:"properties"`
	}
	type spec struct {
		Properties struct {
			Capabilities capabilities `json:"capabilities"`
		} `json:"properties"`
	}
	type root struct {
		Properties struct {
			Spec spec `json:"spec"`
		} `json:"properties"`
	}
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct {
					Root root `json:"openAPIV3Schema"`
				} `json:"schema"`
			} `json:"versions"`
		} `json:"spec"`
	}
	if err := m.Decode(&crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		found := version.Schema.Root.Properties.Spec.Properties.Capabilities.Properties
		if names := found.Additional.Items.Enum; len(names) > 0 {
			v.capabilityLists = append(v.capabilityLists, capabilityList{m.conditions().FeatureSets, names})
			v.Capabilities = append(v.Capabilities, names...)
		}
		v.capabilitySets = append(v.capabilitySets, found.Baseline.Enum...)
	}
	return nil
}

// capabilitiesOf returns the capabilities that a feature set has, before gates.
func (v *vocabulary) capabilitiesOf(featureSet string) []string {
	var names []string
	for _, list := range v.capabilityLists {
		if list.featureSets == nil || slices.Contains(list.featureSets, featureSet) {
			names = append(names, list.capabilities...)
		}
	}
	if names == nil {
		return v.Capabilities
	}
	// Where we know the gates behind a capability, they decide and not the variant.
	for _, name := range v.Capabilities {
		if annotation.GatesBehind(name) != nil {
			names = append(names, name)
		}
	}
	return names
}

func asStrings[S ~string](names []S) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = string(name)
	}
	return out
}
