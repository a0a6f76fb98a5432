package payload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/text/suggest"
)

// platforms are the types that an Infrastructure or a HostedCluster can have.
var platforms = []string{
	"AWS", "Agent", "AlibabaCloud", "Azure", "BareMetal", "EquinixMetal", "External", "GCP", "IBMCloud", "KubeVirt",
	"Libvirt", "None", "Nutanix", "OpenStack", "PowerVS", "VSphere", "oVirt",
}

// withHostedDefaults fills in what [Target.Hosted] stands for.
func (t Target) withHostedDefaults() Target {
	if t.Hosted {
		t.Profile = cmp.Or(t.Profile, HostedProfile)
		t.ExcludeID = cmp.Or(t.ExcludeID, HostedExcludeID)
		t.ExternalControlPlane = true
	}
	return t
}

func (t Target) validateHosted() error {
	var errs []error
	if t.Hosted && t.Profile != "" && t.Profile != HostedProfile {
		errs = append(errs, fmt.Errorf("a hosted cluster has the profile %s, not %s", HostedProfile, t.Profile))
	}
	known := slices.ContainsFunc(platforms, func(name string) bool { return strings.EqualFold(name, t.Platform) })
	if t.Platform != "" && !known {
		errs = append(errs, suggest.Unknown("platform", t.Platform, platforms))
	}
	return errors.Join(errs...)
}

// removesFile reports whether HyperShift deletes the file before the cluster's CVO starts.
func (c *Cluster) removesFile(name string, own bool) bool {
	switch {
	case !c.Target.ExternalControlPlane:
		return false
	case own:
		return c.payload.cvo.HostedRemovesOwn(name, c.payload.names.firstFeatureSets[name], c.Target.FeatureSet)
	}
	return c.removedFiles[name]
}

func (c *Cluster) judgeHosted(m *Manifest) (bool, reason) {
	if c.removesFile(m.File, m.Own) {
		return false, because("HyperShift removes this file before the hosted CVO starts")
	}
	return true, because("HyperShift keeps this file")
}

// withHostedMarkers adds HyperShift's deletion markers at their position in the CVO's order.
func (p *Payload) withHostedMarkers(all []*Manifest, platform string) []*Manifest {
	var text bytes.Buffer
	for _, m := range p.cvo.HostedMarkers(platform) {
		fmt.Fprintf(&text, "---\napiVersion: %s/v1\nkind: %s\nmetadata:\n  name: %s\n", m.Group, m.Kind, m.Name)
		if m.Namespace != "" {
			fmt.Fprintf(&text, "  namespace: %s\n", m.Namespace)
		}
		fmt.Fprintf(&text, "  annotations: {%s: 'true', %s: 'true'}\n", annotation.ProfilePrefix+HostedProfile, annotation.DeleteKey)
	}
	cleanup := &file{path: path.Join("(HyperShift)", cvo.CleanupFile), name: cvo.CleanupFile}
	markers, _ := cleanup.parse(&text) // the text is our own
	at := slices.IndexFunc(all, func(m *Manifest) bool {
		// A component's file that keeps its own name is at level 50.
		return !m.Own && (m.File > cvo.CleanupFile || m.Level == "50")
	})
	if at < 0 {
		at = len(all)
	}
	return slices.Insert(all, at, markers...)
}
