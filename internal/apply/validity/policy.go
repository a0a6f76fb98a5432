package validity

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"

	"github.com/purser/purser/manifest"
)

func (r *refusals) selector(at Path, selector *metav1.LabelSelector) {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		r.add(at, "is not a valid label selector")
	}
}

func (r *refusals) networkPolicy(m *manifest.Manifest) {
	var policy networkingv1.NetworkPolicy
	if m.Decode(&policy) != nil {
		return
	}
	at := Path{"spec"}
	r.selector(at.Child("podSelector"), &policy.Spec.PodSelector)
	for i, direction := range policy.Spec.PolicyTypes {
		r.oneOf(Item(at, "policyTypes", i), string(direction), "Ingress", "Egress")
	}
	for i, rule := range policy.Spec.Ingress {
		r.traffic(Item(at, "ingress", i), rule.Ports, "from", rule.From)
	}
	for i, rule := range policy.Spec.Egress {
		r.traffic(Item(at, "egress", i), rule.Ports, "to", rule.To)
	}
}

// traffic checks one rule of a NetworkPolicy, whose peers are in the field named list.
func (r *refusals) traffic(rule Path, ports []networkingv1.NetworkPolicyPort, list string, peers []networkingv1.NetworkPolicyPeer) {
	for i, port := range ports {
		at := Item(rule, "ports", i)
		r.oneOf(at.Child("protocol"), string(ptr.Deref(port.Protocol, "")), "TCP", "UDP", "SCTP")
		if port.Port != nil {
			r.portReference(at.Child("port"), *port.Port)
		}
	}
	for i, peer := range peers {
		at := Item(rule, list, i)
		r.selector(at.Child("podSelector"), peer.PodSelector)
		r.selector(at.Child("namespaceSelector"), peer.NamespaceSelector)
		if selects := peer.PodSelector != nil || peer.NamespaceSelector != nil; selects == (peer.IPBlock != nil) {
			r.add(at, "must have either selectors or an ipBlock")
		} else if !selects {
			if _, _, err := netutils.ParseCIDRSloppy(peer.IPBlock.CIDR); err != nil {
				r.add(at.Child("ipBlock").Child("cidr"), "must be an address with a prefix length, such as 10.0.0.0/8")
			}
		}
	}
}

func (r *refusals) disruptionBudget(m *manifest.Manifest) {
	var budget policyv1.PodDisruptionBudget
	if m.Decode(&budget) == nil && budget.Spec.MinAvailable != nil && budget.Spec.MaxUnavailable != nil {
		r.add(Path{"spec", "maxUnavailable"}, "must not be set together with minAvailable")
	}
}

func (r *refusals) webhooks(m *manifest.Manifest) {
	var configuration admissionv1.ValidatingWebhookConfiguration // a mutating one has these fields too
	if m.Decode(&configuration) != nil {
		return
	}
	for i, hook := range configuration.Webhooks {
		at := Item(nil, "webhooks", i)
		if strings.Count(hook.Name, ".") < 2 {
			r.add(at.Child("name"), "must be a domain name with at least three parts")
		}
		if len(hook.AdmissionReviewVersions) == 0 {
			r.add(at.Child("admissionReviewVersions"), "is required")
		}
		effects := string(ptr.Deref(hook.SideEffects, ""))
		r.require(at.Child("sideEffects"), effects)
		r.oneOf(at.Child("sideEffects"), effects, "None", "NoneOnDryRun")
		r.oneOf(at.Child("failurePolicy"), string(ptr.Deref(hook.FailurePolicy, "")), "Fail", "Ignore")
		at = at.Child("clientConfig")
		if service := hook.ClientConfig.Service; (service == nil) == (hook.ClientConfig.URL == nil) {
			r.add(at, "must have either a service or a url")
		} else if service != nil {
			r.require(at.Child("service").Child("name"), service.Name)
			r.require(at.Child("service").Child("namespace"), service.Namespace)
		}
	}
}
