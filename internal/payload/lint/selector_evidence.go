package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/workload"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// ties are the signs that a selector was meant to match a candidate, the surest first.
var ties = []func(*definitions, *payload.Manifest, selectable) bool{
	(*definitions).sharesCertificate, (*definitions).hasNearLabels, (*definitions).isNamedAfter,
	(*definitions).repeatsSelector, (*definitions).isOnlyWayToPort,
}

// missedBy finds what the selector of m, which matches nothing in its namespaces, was meant to match.
func (d *definitions) missedBy(m *payload.Manifest, inScope, elsewhere []selectable) (clue, bool) {
	for _, tied := range ties {
		for _, c := range inScope {
			if tied(d, m, c) {
				return clue{
					text:   fmt.Sprintf("it seems to be meant for %s, which has %s", ids.Short(c.ID), c.describeLabels()),
					remedy: "make the selector and the labels agree", seen: []*payload.Manifest{c.Manifest},
				}, true
			}
		}
	}
	// A component may ship one policy to the namespaces of both its operator and its operand.
	if len(elsewhere) > 0 && m.ID.Kind != "NetworkPolicy" {
		return clue{
			text:   fmt.Sprintf("it would match %s, which is in another namespace", ids.Short(elsewhere[0].ID)),
			remedy: "correct the namespace", seen: []*payload.Manifest{elsewhere[0].Manifest},
		}, true
	}
	return d.lackingService(m)
}

// lackingService finds a workload that a ServiceMonitor is meant for, and that no Service leads to.
func (d *definitions) lackingService(m *payload.Manifest) (clue, bool) {
	s := d.facts[m].selector
	if s.of != "Service" {
		return clue{}, false
	}
	for _, namespace := range s.namespaces {
		for _, c := range d.selectables[scope{of: "pod", namespace: namespace}] {
			if (s.Matches(c.labels) || d.isNamedAfter(m, c)) && d.servicesOf(c.Manifest) == nil {
				return clue{
					text:   fmt.Sprintf("it seems to be meant for %s, which has no Service", ids.Short(c.ID)),
					remedy: "ship a Service with these labels, unless the operator creates it", seen: []*payload.Manifest{c.Manifest},
				}, true
			}
		}
	}
	return clue{}, false
}

// servicesOf returns the Services that select the pods of a workload.
func (d *definitions) servicesOf(w *payload.Manifest) []*payload.Manifest {
	var services []*payload.Manifest
	for _, c := range d.selectables[scope{of: "Service", namespace: w.ID.Namespace}] {
		if s := d.facts[c.Manifest].selector; s != nil && s.Matches(labels.Set(d.facts[w].pod.Labels)) {
			services = append(services, c.Manifest)
		}
	}
	return services
}

// sharesCertificate reports a monitor that expects the certificate of the Service, or a Service whose certificate the pod mounts.
func (d *definitions) sharesCertificate(m *payload.Manifest, c selectable) bool {
	if pod := d.facts[c.Manifest].pod; pod != nil {
		return slices.ContainsFunc(d.facts[m].defines, func(secret manifest.ID) bool { return mountsSecret(pod, secret.Name) })
	}
	return slices.ContainsFunc(d.facts[m].selector.servers, func(server field) bool { return server.value == hostOf(c) })
}

func mountsSecret(pod *workload.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil && v.Secret.SecretName == name })
}

func (d *definitions) hasNearLabels(m *payload.Manifest, c selectable) bool {
	return nearlyMatches(d.facts[m].selector.pairs, c.labels)
}

// isNamedAfter reports that m has the name of c, or takes that name for the value of its one label.
func (d *definitions) isNamedAfter(m *payload.Manifest, c selectable) bool {
	pairs := d.facts[m].selector.pairs
	if len(pairs) == 1 && slices.Contains(slices.Collect(maps.Values(pairs)), c.ID.Name) && c.ID.Kind != "Service" {
		return true
	}
	return m.ID.Kind != "NetworkPolicy" && (m.ID.Name == c.ID.Name || m.ID.Name == c.ID.Name+"-metrics")
}

// repeatsSelector reports a monitor that takes the labels of a Service's pods for those of the Service.
func (d *definitions) repeatsSelector(m *payload.Manifest, c selectable) bool {
	s, service := d.facts[m].selector, d.facts[c.Manifest].selector
	return s.of == "Service" && service != nil && labels.Equals(service.pairs, s.pairs)
}

// isOnlyWayToPort reports a Service for a port that the component's only workload declares, and that no other Service leads to.
func (d *definitions) isOnlyWayToPort(m *payload.Manifest, c selectable) bool {
	if m.ID.Kind != "Service" || d.componentOf(m) != d.componentOf(c.Manifest) || !d.isOnlyWorkload(c.Manifest) {
		return false
	}
	s, declared := d.facts[m].selector, false
	for _, container := range d.facts[c.Manifest].pod.Containers() {
		declared = declared || slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool {
			return slices.Contains(s.numbers, port.ContainerPort) ||
				slices.ContainsFunc(s.ports, func(named field) bool { return named.value == port.Name })
		})
	}
	return declared && d.servicesOf(c.Manifest) == nil
}

// nearlyMatches reports that each wanted label is there, has a slip or a usual prefix in its value, or has its value under another key.
func nearlyMatches(wanted, have labels.Set) bool {
	values := slices.Collect(maps.Values(have))
	bare := func(value string) string {
		return strings.TrimPrefix(strings.TrimPrefix(value, "cluster-"), "openshift-")
	}
	for key, value := range wanted {
		_, slipped := suggest.Slip(value, []string{have[key]})
		_, keySlipped := suggest.Slip(key, slices.Collect(maps.Keys(have)))
		// Flags such as "true" are the value of many unrelated keys.
		elsewhere := slices.Contains(values, value) && (keySlipped || !slices.Contains([]string{"", "true", "false"}, value))
		if !slipped && !elsewhere && (!have.Has(key) || bare(have[key]) != bare(value)) {
			return false
		}
	}
	return len(wanted) > 0 && !labels.SelectorFromSet(wanted).Matches(have)
}
