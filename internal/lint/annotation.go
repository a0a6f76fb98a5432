package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/condition"
	"github.com/purser/purser/internal/suggest"
	"github.com/purser/purser/payload"
)

var badAnnotation = rule[*pass]{
	diag.Rule{ID: "bad-annotation", Severity: diag.Error,
		Doc: "An annotation does not do what it seems to. It is an error where it excludes the manifest or fails its " +
			"apply: an unknown capability, feature set or gate, a space in a list that the CVO does not trim, a bad " +
			"`delete` value. It is a warning where the CVO ignores it, as with a look-alike key. Gates are checked only " +
			"if the payload lists them in FeatureGate manifests."},
	func(p *pass) {
		keys := lookAlikes{}
		for _, m := range p.Manifests {
			for _, key := range slices.Sorted(maps.Keys(m.Annotations)) {
				for _, fault := range slices.Concat(p.valueFaults(m, key), keys.faults(m, key)) {
					p.reportOn(m, diag.Finding{
						Severity: fault.severity, Pos: locateAnnotation(m, key), Object: m.ID.String() + " " + key,
						Message: fmt.Sprintf("%s: %s", m.ID, fault.message), Remedy: fault.remedy,
					})
				}
			}
			p.reportMisplaced(m)
		}
	},
}

type annotationFault struct {
	severity        diag.Severity
	message, remedy string
}

func oneFault(severity diag.Severity, remedy, format string, args ...any) []annotationFault {
	return []annotationFault{{severity, fmt.Sprintf(format, args...), remedy}}
}

// valueFaults judges the value of an annotation that the CVO reads.
func (p *pass) valueFaults(m *payload.Manifest, key string) []annotationFault {
	value, conditions := m.Annotations[key], p.Conditions(m)
	isBoolean := value == "true" || value == "false"
	switch {
	case key == condition.FeatureSetKey:
		return listFaults("feature set", ",", conditions.FeatureSets, p.Names().FeatureSets)
	case key == condition.CapabilityKey:
		return listFaults("capability", "+", conditions.Capabilities, p.Names().Capabilities)
	case key == condition.FeatureGateKey:
		return p.gateFaults(conditions.Gates)
	case key == condition.MajorVersionKey && conditions.Majors.Err != nil:
		return oneFault(diag.Error, `list versions as "4,5" or "-4", on a CRD or FeatureGate only`, "%s excludes it everywhere: %v", key, conditions.Majors.Err)
	case key == condition.DeleteKey && m.ID.Kind == "ClusterOperator":
		return oneFault(diag.Warning, "have the operator remove its own ClusterOperator", "the CVO ignores %s on a ClusterOperator", key)
	case key == condition.DeleteKey && value != "true":
		return oneFault(diag.Error, `write "true", or remove the annotation`, "%s is %q, which fails the manifest's apply", key, value)
	case key == condition.CreateOnlyKey && !m.CreateOnly() && !strings.EqualFold(value, "false"):
		return oneFault(diag.Warning, `write "true"`, "%s is %q, so the object is overwritten like any other", key, value)
	case strings.HasPrefix(key, condition.ExcludePrefix) && !isBoolean:
		return oneFault(diag.Warning, `write exactly "true"`, "%s is %q, which excludes nothing", key, value)
	case strings.HasPrefix(key, condition.ProfilePrefix) && value != "true" && !strings.HasPrefix(strings.ToLower(value), "false"):
		return oneFault(diag.Error, `write exactly "true", or "false" if that is meant`, "%s is %q, which excludes it from that profile", key, value)
	}
	return nil
}

// listFaults judges a list that the CVO splits at separator and does not trim.
func listFaults(what, separator string, items, known []string) []annotationFault {
	var faults []annotationFault
	for _, item := range items {
		if slices.Contains(known, item) {
			continue
		}
		fault := annotationFault{diag.Error, fmt.Sprintf("the unknown %s %q excludes it everywhere%s", what, item, suggest.Hint(item, known)),
			"use one of " + strings.Join(known, ", ")}
		if nearest, ok := suggest.Nearest(item, known); ok {
			fault.remedy = "write " + nearest
		}
		if slices.Contains(known, strings.TrimSpace(item)) {
			fault.message = fmt.Sprintf("the CVO does not trim spaces, so the %s %q is unknown and excludes it everywhere", what, item)
			fault.remedy = "remove the spaces around " + strings.TrimSpace(item)
		} else if strings.ContainsAny(strings.TrimSpace(item), ",+; ") {
			fault.remedy = fmt.Sprintf("join the names with %q and no spaces", separator)
		}
		faults = append(faults, fault)
	}
	return faults
}

func (p *pass) gateFaults(gates []condition.Gate) []annotationFault {
	names := p.Names()
	var faults []annotationFault
	for _, gate := range gates {
		isSet := slices.Contains(names.FeatureSets, gate.Name)
		if _, known := slices.BinarySearch(names.Gates, gate.Name); known || names.Gates == nil && !isSet && !strings.ContainsAny(gate.Name, " +=;!") {
			continue
		}
		fault := annotationFault{diag.Error, "is always off, which excludes it", "name gates that the payload's FeatureGate manifests list, as A,-B"}
		if !gate.Enabled {
			fault.severity, fault.message = diag.Warning, "is always off, so the condition does nothing"
		}
		fault.message = fmt.Sprintf("the unknown feature gate %q %s%s", gate.Name, fault.message, suggest.Hint(gate.Name, names.Gates))
		if isSet {
			fault.remedy = gate.Name + " is a feature set; use " + condition.FeatureSetKey
		}
		faults = append(faults, fault)
	}
	return faults
}
