package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

var badAnnotation = checker[*pass]{
	diag.Rule{ID: "bad-annotation", Severity: diag.Error,
		Doc: "An annotation does not do what it seems to. It is an error where it excludes the manifest or fails its " +
			"apply: a capability, feature set or gate that this release does not know, a space in a list that the CVO " +
			"does not trim, a bad `delete` value. It is a warning where the CVO ignores it, as with a look-alike key or " +
			"one that only later versions read, and a note if a working annotation stands beside it. Gates are checked " +
			"only if the payload lists them in FeatureGate manifests."},
	func(p *pass) {
		var found causes
		for _, m := range p.Manifests {
			for _, fault := range slices.Concat(p.annotationFaults(m), misplaced(m)) {
				f, asked := p.about(m, diag.Finding{
					Severity: fault.severity, Pos: m.Locate("metadata", fault.section, fault.key),
					Object: m.ID.String() + " " + fault.key, Remedy: fault.remedy,
				})
				if asked {
					found.addAbout(f, m.ID.String(), fault.message)
				}
			}
		}
		found.reportTo(p.report)
	},
}

func (p *pass) annotationFaults(m *payload.Manifest) []annotationFault {
	var faults []annotationFault
	for _, key := range slices.Sorted(maps.Keys(m.Annotations)) {
		for _, fault := range slices.Concat(p.tooNew(m, key), p.valueFaults(m, key), p.lookAlikeFaults(m, key)) {
			fault.section, fault.key = "annotations", key
			faults = append(faults, fault)
		}
	}
	return faults
}

type annotationFault struct {
	severity        diag.Severity
	message, remedy string
	// section and key locate it within the metadata.
	section, key string
}

func oneFault(severity diag.Severity, remedy, format string, args ...any) []annotationFault {
	return []annotationFault{{severity: severity, message: fmt.Sprintf(format, args...), remedy: remedy}}
}

// valueFaults judges the value of an annotation that the CVO reads.
func (p *pass) valueFaults(m *payload.Manifest, key string) []annotationFault {
	value, conditions := m.Annotations[key], p.Conditions(m)
	isBoolean := value == "true" || value == "false"
	switch {
	case key == annotation.FeatureSetKey:
		return p.listFaults("feature set", ",", conditions.FeatureSets, p.Names().FeatureSets)
	case key == annotation.CapabilityKey:
		return p.listFaults("capability", "+", conditions.Capabilities, p.Names().Capabilities)
	case key == annotation.FeatureGateKey:
		return p.gateFaults(conditions.Gates)
	case key == annotation.MajorVersionKey && conditions.Majors.Err != nil:
		return oneFault(diag.Error, `list versions as "4,5" or "-4", on a CRD or FeatureGate only`, "%s excludes it everywhere: %v", key, conditions.Majors.Err)
	case key == annotation.DeleteKey && m.ID.Kind == "ClusterOperator":
		return oneFault(diag.Warning, "have the operator remove its own ClusterOperator", "the CVO ignores %s on a ClusterOperator", key)
	case key == annotation.DeleteKey && value != "true":
		return oneFault(diag.Error, `write "true", or remove the annotation`, "%s is %q, which fails the manifest's apply", key, value)
	case key == annotation.CreateOnlyKey && !m.CreateOnly() && !strings.EqualFold(value, "false"):
		return oneFault(diag.Warning, `write "true"`, "%s is %q, so the object is overwritten like any other", key, value)
	case strings.HasPrefix(key, annotation.ExcludePrefix) && !isBoolean:
		return oneFault(diag.Warning, `write exactly "true"`, "%s is %q, which excludes nothing", key, value)
	case strings.HasPrefix(key, annotation.ProfilePrefix) && value != "true" && !strings.HasPrefix(strings.ToLower(value), "false"):
		return oneFault(losesProfile(key), `write exactly "true", or "false" if that is meant`, "%s is %q, which excludes it from that profile", key, value)
	}
	return nil
}

// losesProfile is the severity of a mistake that leaves a manifest out of the profile of the given key.
func losesProfile(key string) diag.Severity {
	if makesNoCluster(strings.TrimPrefix(key, annotation.ProfilePrefix)) {
		return diag.Note
	}
	return diag.Error
}

// listFaults judges a list that the CVO splits at separator and does not trim.
func (p *pass) listFaults(what, separator string, items, known []string) []annotationFault {
	var faults []annotationFault
	for _, item := range items {
		if slices.Contains(known, item) {
			continue
		}
		fault := annotationFault{
			severity: diag.Error,
			message:  fmt.Sprintf("the unknown %s %q excludes it everywhere%s", what, item, suggest.Hint(item, known)),
			remedy:   "use one of " + strings.Join(known, ", "),
		}
		if nearest, ok := suggest.Nearest(item, known); ok {
			fault.remedy = "write " + nearest
		}
		if p.ofOtherVersions(item) {
			fault.message = fmt.Sprintf("the CVO of %s does not know the %s %q, which excludes it everywhere", p.CVO, what, item)
			fault.remedy = fmt.Sprintf("remove %s from the annotation in this release", item)
		} else if slices.Contains(known, strings.TrimSpace(item)) {
			fault.message = fmt.Sprintf("the CVO does not trim spaces, so the %s %q is unknown and excludes it everywhere", what, item)
			fault.remedy = "remove the spaces around " + strings.TrimSpace(item)
		} else if strings.ContainsAny(strings.TrimSpace(item), ",+; ") {
			fault.remedy = fmt.Sprintf("join the names with %q and no spaces", separator)
		}
		faults = append(faults, fault)
	}
	return faults
}

func (p *pass) gateFaults(gates []annotation.Gate) []annotationFault {
	names := p.Names()
	var faults []annotationFault
	for _, gate := range gates {
		isSet := slices.Contains(names.FeatureSets, gate.Name)
		if _, known := slices.BinarySearch(names.Gates, gate.Name); known || names.Gates == nil && !isSet && !strings.ContainsAny(gate.Name, " +=;!") {
			continue
		}
		fault := annotationFault{
			severity: diag.Error,
			message:  "is always off, which excludes it",
			remedy:   "name gates that the payload's FeatureGate manifests list, as A,-B",
		}
		if !gate.Enabled {
			fault.severity, fault.message = diag.Warning, "is always off, so the condition does nothing"
		}
		fault.message = fmt.Sprintf("the unknown feature gate %q %s%s", gate.Name, fault.message, suggest.Hint(gate.Name, names.Gates))
		if isSet {
			fault.remedy = gate.Name + " is a feature set; use " + annotation.FeatureSetKey
		}
		faults = append(faults, fault)
	}
	return faults
}
