package payload

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/text/spelling"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/manifest"
)

var errNilInput = errors.New("the target or its configuration is nil")

// featureGate is the part of a FeatureGate that selection uses.
type featureGate struct {
	Spec struct {
		FeatureSet string `json:"featureSet"`
		Custom     struct {
			Enabled  []string `json:"enabled"`
			Disabled []string `json:"disabled"`
		} `json:"customNoUpgrade"`
	} `json:"spec"`
	Status struct {
		FeatureGates []gateStatus `json:"featureGates"`
	} `json:"status"`
}

type gateStatus struct {
	Version  string      `json:"version"`
	Enabled  []namedGate `json:"enabled"`
	Disabled []namedGate `json:"disabled"`
}

type namedGate struct {
	Name string `json:"name"`
}

func (s gateStatus) gates() map[string]bool {
	gates := map[string]bool{}
	for _, gate := range s.Disabled {
		gates[gate.Name] = false
	}
	for _, gate := range s.Enabled {
		gates[gate.Name] = true
	}
	return gates
}

// UseFeatureGate takes the feature set and the gates from a FeatureGate, for a
// payload of the given version. The gates are those of the status entry for that
// version, or of one with no version. A FeatureGate with no such entry describes
// a cluster before it moves to the payload, so the payload's own gates stay in force.
func (t *Target) UseFeatureGate(m *manifest.Manifest, version string) error {
	if t == nil || m == nil {
		return errNilInput
	}
	var object featureGate
	if err := m.Decode(&object); err != nil {
		return err
	}
	t.FeatureSet, t.ReportedGates = cmp.Or(object.Spec.FeatureSet, DefaultFeatureSet), nil
	entries := object.Status.FeatureGates
	at := slices.IndexFunc(entries, func(s gateStatus) bool { return s.Version == version })
	if at < 0 && len(entries) == 1 && (entries[0].Version == "" || version == "") {
		at = 0
	}
	switch {
	case at >= 0:
		t.ReportedGates = entries[at].gates()
	case version == "" && len(entries) > 1:
		return diag.Errorf(m.Locate("status", "featureGates"), "the FeatureGate lists gates for %d versions, and the source has no version to choose by", len(entries))
	case t.FeatureSet == CustomFeatureSet:
		// The payload has no gates for this set, so the newest reported are the best base.
		if len(entries) > 0 {
			t.ReportedGates = entries[0].gates()
		}
		t.customise(object.Spec.Custom.Enabled, object.Spec.Custom.Disabled)
	}
	return nil
}

func (t *Target) customise(enabled, disabled []string) {
	if t.ReportedGates == nil {
		t.ReportedGates = map[string]bool{}
	}
	for _, gate := range enabled {
		t.ReportedGates[gate] = true
	}
	for _, gate := range disabled {
		t.ReportedGates[gate] = false
	}
}

type capabilitySpec struct {
	Baseline   string   `json:"baselineCapabilitySet,case:ignore"`
	Additional []string `json:"additionalEnabledCapabilities,case:ignore"`
}

func (t *Target) useCapabilities(spec capabilitySpec) {
	t.BaselineCapabilities, t.Capabilities = cmp.Or(spec.Baseline, "vCurrent"), spec.Additional
}

// UseClusterVersion takes the capabilities and overrides from a ClusterVersion.
// The capabilities that its status shows as enabled stay enabled.
func (t *Target) UseClusterVersion(m *manifest.Manifest) error {
	if t == nil || m == nil {
		return errNilInput
	}
	var object struct {
		Spec struct {
			Capabilities capabilitySpec `json:"capabilities"`
			Overrides    []Override     `json:"overrides"`
		} `json:"spec"`
		Status struct {
			Capabilities struct {
				Enabled []string `json:"enabledCapabilities"`
			} `json:"capabilities"`
		} `json:"status"`
	}
	if err := m.Decode(&object); err != nil {
		return err
	}
	t.useCapabilities(object.Spec.Capabilities)
	t.ImplicitCapabilities, t.Overrides = object.Status.Capabilities.Enabled, object.Spec.Overrides
	return nil
}

// UseInstallConfig takes the feature set, gates and capabilities from the
// installer's install-config.yaml, which is called name in errors. Under
// CustomNoUpgrade it may name gates that the payload does not list.
func (t *Target) UseInstallConfig(name string, r io.Reader) error {
	if t == nil || r == nil {
		return errNilInput
	}
	doc, err := document.One(name, r)
	if err != nil {
		return err
	}
	// The installer ignores the case of keys.
	var config struct {
		Kind         string         `json:"kind"`
		FeatureSet   string         `json:"featureSet,case:ignore"`
		FeatureGates []string       `json:"featureGates,case:ignore"`
		Capabilities capabilitySpec `json:"capabilities,case:ignore"`
	}
	if err := doc.Decode(&config); err != nil {
		return err
	}
	if config.Kind != "" && config.Kind != "InstallConfig" {
		return diag.Errorf(doc.Locate("kind"), "this is a %s, not an install config", config.Kind)
	}
	if err := spelling.InstallConfig.Check(doc); err != nil {
		return err
	}
	t.FeatureSet, t.ReportedGates = cmp.Or(config.FeatureSet, DefaultFeatureSet), nil
	t.useCapabilities(config.Capabilities)
	for i, item := range config.FeatureGates {
		gate, value, _ := strings.Cut(item, "=")
		enabled, err := strconv.ParseBool(value)
		if err != nil {
			return diag.Errorf(doc.Locate("featureGates", strconv.Itoa(i)), "%q is not NAME=true or NAME=false", item)
		}
		if t.FeatureGates == nil {
			t.FeatureGates = map[string]bool{}
		}
		t.FeatureGates[gate] = enabled
		t.installGates = append(slices.Clip(t.installGates), gate)
	}
	return nil
}

// trustInstallGates treats an install config's custom gates as reported by the cluster, so that
// only likely typos are refused: it may name Kubernetes gates that no payload lists.
func (p *Payload) trustInstallGates(t Target) Target {
	if t.installGates == nil || t.FeatureSet != CustomFeatureSet || p.names.Gates == nil {
		return t
	}
	reported := map[string]bool{}
	maps.Copy(reported, t.ReportedGates)
	for _, gate := range t.installGates {
		if enabled, set := t.FeatureGates[gate]; set && !suggest.IsTypo(gate, p.names.Gates) {
			reported[gate] = enabled
			t.ReportedGates = reported
		}
	}
	return t
}
