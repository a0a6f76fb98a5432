package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/payload"
)

// selector is a reference by labels, to pods or to Services.
type selector struct {
	path kinds.Path
	// of is "pod" or "Service".
	of string
	// namespaces is nil for all of them.
	namespaces []string
	labels.Selector
	// pairs has the part of the selector that asks for exact values.
	pairs labels.Set
	// ports has the names of the ports that the manifest expects, and servers the host names in their certificates.
	ports, servers []field
	// numbers has the ports that a Service sends to by number.
	numbers []int32
}

type field struct {
	path  kinds.Path
	value string
}

const monitoringGroup = "monitoring.coreos.com"

// selectorOf returns nil for a manifest that has none, or is malformed.
func selectorOf(m *payload.Manifest) *selector {
	s := &selector{path: kinds.Path{"spec", "selector"}, of: "pod", namespaces: []string{m.ID.Namespace}}
	var written *metav1.LabelSelector
	switch (kinds.GroupKind{Group: m.ID.Group, Kind: m.ID.Kind}) {
	case kinds.GroupKind{Kind: "Service"}:
		written = s.readService(m)
	case kinds.GroupKind{Group: monitoringGroup, Kind: "ServiceMonitor"}:
		s.of = "Service"
		written = s.readSpec(m)
	case kinds.GroupKind{Group: monitoringGroup, Kind: "PodMonitor"}, kinds.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"},
		kinds.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}:
		written = s.readSpec(m)
	}
	parsed, err := metav1.LabelSelectorAsSelector(written)
	if written == nil || err != nil || parsed.Empty() {
		return nil
	}
	s.Selector, s.pairs = parsed, written.MatchLabels
	return s
}

func (s *selector) readService(m *payload.Manifest) *metav1.LabelSelector {
	spec := serviceSpec(m)
	for i, port := range spec.Ports {
		if port.TargetPort.Type == intstr.String && port.TargetPort.StrVal != "" {
			s.ports = append(s.ports, field{kinds.Path{"spec", "ports", strconv.Itoa(i), "targetPort"}, port.TargetPort.StrVal})
		} else {
			s.numbers = append(s.numbers, cmp.Or(port.TargetPort.IntVal, port.Port))
		}
	}
	return &metav1.LabelSelector{MatchLabels: spec.Selector}
}

func serviceSpec(m *payload.Manifest) corev1.ServiceSpec {
	var service corev1.Service
	if m.Decode(&service) != nil {
		return corev1.ServiceSpec{}
	}
	return service.Spec
}

// readSpec reads a monitor or a policy.
func (s *selector) readSpec(m *payload.Manifest) *metav1.LabelSelector {
	var object struct {
		Spec struct {
			Selector    *metav1.LabelSelector `json:"selector"`
			PodSelector *metav1.LabelSelector `json:"podSelector"`
			Namespaces  struct {
				Any   bool     `json:"any"`
				Names []string `json:"matchNames"`
			} `json:"namespaceSelector"`
			Endpoints []struct {
				Port string `json:"port"`
				TLS  struct {
					ServerName string `json:"serverName"`
					Unverified bool   `json:"insecureSkipVerify"`
				} `json:"tlsConfig"`
			} `json:"endpoints"`
		} `json:"spec"`
	}
	if m.Decode(&object) != nil {
		return nil
	}
	spec := object.Spec
	if spec.Namespaces.Any {
		s.namespaces = nil
	} else if len(spec.Namespaces.Names) > 0 {
		s.namespaces = spec.Namespaces.Names
	}
	for i, endpoint := range spec.Endpoints {
		at := kinds.Path{"spec", "endpoints", strconv.Itoa(i)}
		if endpoint.Port != "" {
			s.ports = append(s.ports, field{at.Child("port"), endpoint.Port})
		}
		if name := strings.TrimSuffix(endpoint.TLS.ServerName, ".cluster.local"); strings.HasSuffix(name, ".svc") && !endpoint.TLS.Unverified {
			s.servers = append(s.servers, field{at.Child("tlsConfig").Child("serverName"), name})
		}
	}
	if m.ID.Kind == "NetworkPolicy" {
		s.path = kinds.Path{"spec", "podSelector"}
		return spec.PodSelector
	}
	return spec.Selector
}

// selectable is a workload's pod, or a Service.
type selectable struct {
	*payload.Manifest
	labels labels.Set
	ports  []string
}

func (s selectable) describeLabels() string {
	what := "labels"
	if s.ID.Kind != "Service" {
		what = "pod labels"
	}
	if len(s.labels) == 0 {
		return "no " + what
	}
	return fmt.Sprintf("the %s {%s}", what, s.labels)
}

// scope is the pods or the Services of a namespace or of a component.
type scope struct{ of, namespace, component string }

type selectables map[scope][]selectable

func (p *pass) selectables() selectables {
	all := selectables{}
	for _, m := range filter(p.Manifests, creates) {
		s, of := selectable{Manifest: m}, "pod"
		if pod := p.facts[m].pod; pod != nil && !pod.Malformed {
			s.labels = pod.Labels
			for _, c := range pod.Containers() {
				for _, port := range c.Ports {
					s.ports = append(s.ports, port.Name)
				}
			}
		} else if m.ID.Group == "" && m.ID.Kind == "Service" {
			s.labels, of = labelsOf(m), "Service"
			for _, port := range serviceSpec(m).Ports {
				s.ports = append(s.ports, port.Name)
			}
		} else {
			continue
		}
		for _, key := range []scope{{of: of, namespace: m.ID.Namespace}, {of: of, component: "of " + p.componentOf(m)}} {
			all[key] = append(all[key], s)
		}
	}
	return all
}

func (s *selector) matching(candidates []selectable) []selectable {
	return slices.DeleteFunc(slices.Clone(candidates), func(c selectable) bool { return !s.Matches(c.labels) })
}

// checkSelectors returns the gaps: the selectors that match something, but not on every cluster that gets them.
func (p *pass) checkSelectors(found *causes, defined *definitions) []gap {
	var gaps []gap
	all := defined.selectables
	for _, m := range p.Manifests {
		s := p.facts[m].selector
		if s == nil || m.ID.Namespace == "" {
			continue
		}
		own := all[scope{of: s.of, component: "of " + p.componentOf(m)}]
		var inScope []selectable
		for _, namespace := range s.namespaces {
			inScope = append(inScope, all[scope{of: s.of, namespace: namespace}]...)
		}
		if s.namespaces == nil {
			inScope = own
		}
		if selected := s.matching(inScope); len(selected) > 0 {
			p.checkSelected(found, m, selected, defined)
			gaps = append(gaps, p.selectorGaps(m, selected)...)
		} else if c, ok := defined.missedBy(m, inScope, s.matching(own)); ok {
			p.addAt(found, m, s.path, s.of+" labels", fmt.Sprintf("the selector {%s} matches no %s in the payload; %s", s.Selector, s.of, c.text), c)
		}
	}
	return gaps
}

func (p *pass) selectorGaps(m *payload.Manifest, selected []selectable) []gap {
	if m.ID.Kind != "Service" && m.ID.Group != monitoringGroup {
		return nil // a policy for no pod does no harm
	}
	g := gap{user: m, needed: selected[0].ID}
	for _, c := range selected {
		g.providers = append(g.providers, c.Manifest)
	}
	// HyperShift runs many operators itself, and leaves their Services and monitors unused.
	return p.gapAmong(func(profile string) bool { return !isHosted(profile) }, g)
}

func hostOf(service selectable) string { return service.ID.Name + "." + service.ID.Namespace + ".svc" }

// checkSelected looks for the ports and server names that m expects among what it selects.
func (p *pass) checkSelected(found *causes, m *payload.Manifest, selected []selectable, defined *definitions) {
	s := p.facts[m].selector
	var ports, hosts []string
	var seen []*payload.Manifest
	for _, c := range selected {
		ports, hosts, seen = append(ports, c.ports...), append(hosts, hostOf(c)), append(seen, c.Manifest)
	}
	hasPort := func(port field) bool { return slices.Contains(ports, port.value) }
	isUnknown := func(server field) bool {
		name, namespace, _ := strings.Cut(strings.TrimSuffix(server.value, ".svc"), ".")
		return !defined.has(coreID("Service", namespace, name))
	}
	if !slices.ContainsFunc(s.ports, hasPort) && slices.ContainsFunc(s.servers, isUnknown) {
		return // the monitor is for a Service that an operator makes with the same labels
	}
	for _, port := range s.ports {
		if !hasPort(port) {
			p.addAt(found, m, port.path, "port "+port.value,
				fmt.Sprintf("it names the port %q, which %s does not have%s", port.value, ids.Short(seen[0].ID), suggest.Hint(port.value, ports)),
				clue{remedy: "use the same name for the port in both", seen: seen})
		}
	}
	for _, server := range s.servers {
		if !slices.Contains(hosts, server.value) {
			p.addAt(found, m, server.path, "server "+server.value,
				fmt.Sprintf("it expects a certificate for %s, but selects %s, so Prometheus cannot verify the server", server.value, ids.Short(seen[0].ID)),
				clue{remedy: "write the name of the Service whose serving certificate the pods use, such as " + hosts[0], seen: seen})
		}
	}
}
