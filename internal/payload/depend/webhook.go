package depend

import (
	"bytes"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/purser/purser/internal/payload/ids"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// webhook is an admission or conversion webhook whose failure fails the request.
type webhook struct {
	service manifest.ID
	// calledFor reports whether the server is certain to call it when the manifest's object is created.
	calledFor func(*payload.Manifest) bool
}

func serviceOf(config admissionv1.WebhookClientConfig) manifest.ID {
	return manifest.ID{Kind: "Service", Namespace: config.Service.Namespace, Name: config.Service.Name}
}

func (x *Index) addWebhooks(m *payload.Manifest) {
	var hooks []webhook
	switch {
	case m.ID.Group == admissionv1.GroupName && strings.HasSuffix(m.ID.Kind, "WebhookConfiguration"):
		hooks = x.admissionWebhooks(m)
	case ids.IsCRD(m.ID) && bytes.Contains(m.JSON(), []byte(`"Webhook"`)): // far quicker than decoding each CRD
		hooks = x.conversionWebhook(m)
	}
	if hooks != nil {
		x.webhooks[m], x.hooked = hooks, append(x.hooked, m)
	}
}

func (x *Index) admissionWebhooks(m *payload.Manifest) []webhook {
	var configuration admissionv1.ValidatingWebhookConfiguration // a mutating one has these fields too
	_ = m.Decode(&configuration)
	var hooks []webhook
	for _, hook := range configuration.Webhooks {
		if hook.ClientConfig.Service == nil || hook.FailurePolicy != nil && *hook.FailurePolicy == admissionv1.Ignore {
			continue
		}
		narrowed := hook.MatchConditions != nil || !selectsAll(hook.NamespaceSelector) || !selectsAll(hook.ObjectSelector)
		hooks = append(hooks, webhook{serviceOf(hook.ClientConfig), func(object *payload.Manifest) bool {
			return !narrowed && object.ID.Group != admissionv1.GroupName &&
				slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool { return x.matches(rule, object) })
		}})
	}
	return hooks
}

func selectsAll(selector *metav1.LabelSelector) bool { return selector.Size() == 0 }

func has[S ~string](list []S, value S) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*") || slices.Contains(list, "*/*")
}

func (x *Index) matches(rule admissionv1.RuleWithOperations, m *payload.Manifest) bool {
	if !has(rule.Operations, admissionv1.Create) || !has(rule.APIGroups, m.ID.Group) || !has(rule.APIVersions, m.Version()) {
		return false
	}
	guessed, _ := meta.UnsafeGuessKindToResource(kinds.GVKOf(m)) // right for the built-in kinds
	resource := guessed.Resource
	if crds := x.crds.Of(m); crds != nil {
		resource, _, _ = strings.Cut(crds[0].Manifest.ID.Name, ".")
	}
	scope := admissionv1.ClusterScope
	if x.crds.Identity(m).Namespace != "" {
		scope = admissionv1.NamespacedScope
	}
	return has(rule.Resources, resource) && (rule.Scope == nil || has([]admissionv1.ScopeType{*rule.Scope}, scope))
}

func (x *Index) conversionWebhook(m *payload.Manifest) []webhook {
	var crd struct {
		Spec struct {
			Versions []struct {
				Name    string `json:"name"`
				Storage bool   `json:"storage"`
			} `json:"versions"`
			Conversion struct {
				Strategy string `json:"strategy"`
				Webhook  struct {
					ClientConfig admissionv1.WebhookClientConfig `json:"clientConfig"`
				} `json:"webhook"`
			} `json:"conversion"`
		} `json:"spec"`
	}
	_ = m.Decode(&crd)
	conversion := crd.Spec.Conversion
	if conversion.Strategy != "Webhook" || conversion.Webhook.ClientConfig.Service == nil || len(crd.Spec.Versions) < 2 {
		return nil
	}
	var converted []string
	for _, version := range crd.Spec.Versions {
		if !version.Storage {
			converted = append(converted, version.Name)
		}
	}
	return []webhook{{serviceOf(conversion.Webhook.ClientConfig), func(object *payload.Manifest) bool {
		crds := x.crds.Of(object)
		return crds != nil && crds[0].Manifest.ID == m.ID && slices.Contains(converted, object.Version())
	}}}
}

// webhookWaits returns the backends of m's own webhooks, and of those that are called for it.
func (x *Index) webhookWaits(m *payload.Manifest) []Wait {
	var waits []Wait
	for _, hook := range x.webhooks[m] {
		for _, w := range x.backend(hook.service, Backend) {
			w.Doubtful = true // nothing may call it in the meantime
			waits = append(waits, w)
		}
	}
	for _, owner := range x.hooked {
		for _, hook := range x.webhooks[owner] {
			if !hook.calledFor(m) {
				continue
			}
			for _, w := range x.backend(hook.service, Admission) {
				waits = append(waits, w.through(owner, false))
			}
		}
	}
	return waits
}

// backend returns a Service, the workloads whose pods it selects and, for [Admission], what those need to start.
func (x *Index) backend(service manifest.ID, reason Reason) []Wait {
	waits := []Wait{{Needed: service, Reason: reason}}
	for _, m := range x.providers[service] {
		var fields struct {
			Spec struct {
				Selector labels.Set `json:"selector"`
			} `json:"spec"`
		}
		if _ = m.Decode(&fields); len(fields.Spec.Selector) == 0 {
			continue
		}
		selector := labels.SelectorFromValidatedSet(fields.Spec.Selector)
		servers := keep(x.workloadsIn[service.Namespace], func(server *payload.Manifest) bool {
			return selector.Matches(labels.Set(x.pod(server).Labels))
		})
		several := !isOneObject(servers)
		for _, server := range servers {
			waits = append(waits, Wait{Needed: server.ID, Reason: reason, Via: []*payload.Manifest{m}, Doubtful: several})
			if reason != Admission {
				continue
			}
			for _, w := range x.podWaits(server) {
				if w.Reason != Permission {
					w = w.through(server, several).through(m, false)
					w.Reason = Admission
					waits = append(waits, w)
				}
			}
		}
	}
	return waits
}
