// Package webhook narrows an adopter's admission webhooks, so that they leave
// the objects of the Cluster CAPI Operator (CCAPIO) alone. It talks to no
// cluster. Start with [Scope].
package webhook

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/marks"
)

// Configuration is what validating and mutating configurations have in common.
type Configuration struct {
	Metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Webhooks []Webhook `json:"webhooks"`
}

// Webhook is the part of one admission webhook that scoping concerns.
type Webhook struct {
	Name              string                           `json:"name"`
	ClientConfig      crd.Endpoint                     `json:"clientConfig"`
	Rules             []admissionv1.RuleWithOperations `json:"rules"`
	NamespaceSelector metav1.LabelSelector             `json:"namespaceSelector"`
	ObjectSelector    metav1.LabelSelector             `json:"objectSelector"`
}

// Of reads u, which may be nil.
func Of(u *unstructured.Unstructured) (Configuration, error) {
	var c Configuration
	if u == nil {
		return c, nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &c); err != nil {
		return c, fmt.Errorf("read %s %s: %w", u.GetKind(), u.GetName(), err)
	}
	return c, nil
}

// ServesCCAPIO reports whether one of the webhooks runs among CCAPIO's controllers.
func (c *Configuration) ServesCCAPIO() bool {
	return slices.ContainsFunc(c.Webhooks, func(w Webhook) bool {
		return w.ClientConfig.Service.Namespace == marks.CCAPIONamespace
	})
}

// Scope says which webhooks to narrow, and how far.
type Scope struct {
	// Resources are the CRDs whose objects may be CCAPIO's.
	Resources []*crd.CRD
	// Namespace and Object narrow the webhooks that match them further.
	Namespace, Object metav1.LabelSelector
}

// Scoped is a webhook that was narrowed.
type Scoped struct {
	Name              string
	Namespace, Object metav1.LabelSelector
}

// Edit turns u, a copy of an input configuration, into the object to apply
// over live, which may be nil. It returns the webhooks that it narrowed.
func (s *Scope) Edit(u, live *unstructured.Unstructured) ([]Scoped, error) {
	input, err := Of(u)
	if err != nil {
		return nil, err
	}
	current, err := Of(live)
	if err != nil {
		return nil, err
	}
	var scoped []Scoped
	list, _ := u.Object["webhooks"].([]any)
	for i, w := range input.Webhooks {
		fields, ok := list[i].(map[string]any)
		if !ok {
			continue // for the server to refuse
		}
		if config, ok := fields["clientConfig"].(map[string]any); ok {
			delete(config, "caBundle")
			if bundle := current.bundleFor(w); bundle != "" {
				config["caBundle"] = bundle
			}
		}
		narrowed, ok := s.narrow(w)
		if !ok {
			continue
		}
		scoped = append(scoped, narrowed)
		selectors := map[string]*metav1.LabelSelector{
			"namespaceSelector": &narrowed.Namespace, "objectSelector": &narrowed.Object,
		}
		for field, selector := range selectors {
			fields[field], err = runtime.DefaultUnstructuredConverter.ToUnstructured(selector)
			if err != nil {
				return nil, err
			}
		}
	}
	return scoped, nil
}

// bundleFor chooses between the bundle of w and that of the live webhook of the same name in c.
func (c *Configuration) bundleFor(w Webhook) string {
	var live string
	if i := slices.IndexFunc(c.Webhooks, func(l Webhook) bool { return l.Name == w.Name }); i >= 0 {
		live = c.Webhooks[i].ClientConfig.CABundle
	}
	injected := live != "" && len(crd.Injectors(c.Metadata.Annotations)) > 0
	if w.ClientConfig.HasCertificate() && !injected {
		return w.ClientConfig.CABundle
	}
	return live
}

func (s *Scope) narrow(w Webhook) (Scoped, bool) {
	matched := slices.DeleteFunc(slices.Clone(s.Resources), func(c *crd.CRD) bool {
		return !slices.ContainsFunc(w.Rules, func(r admissionv1.RuleWithOperations) bool { return canMatch(r.Rule, c) })
	})
	if len(matched) == 0 {
		return Scoped{}, false
	}
	scoped := Scoped{
		Name: w.Name,
		Namespace: and(w.NamespaceSelector,
			term("kubernetes.io/metadata.name", metav1.LabelSelectorOpNotIn, marks.CCAPIONamespace), s.Namespace),
		Object: and(w.ObjectSelector, s.Object),
	}
	// Whoever writes an object can label it out of an object selector, so there
	// is one only where a namespace selector has no effect.
	if slices.ContainsFunc(matched, func(c *crd.CRD) bool { return c.Spec.Scope == apiextensionsv1.ClusterScoped }) {
		scoped.Object = and(scoped.Object, term(marks.CCAPIOLabel, metav1.LabelSelectorOpDoesNotExist))
	}
	return scoped, true
}

// canMatch ignores versions: by default a rule for one version matches them all.
func canMatch(rule admissionv1.Rule, c *crd.CRD) bool {
	inGroup := slices.Contains(rule.APIGroups, "*") || slices.Contains(rule.APIGroups, c.Spec.Group)
	inScope := rule.Scope == nil || *rule.Scope == admissionv1.AllScopes || string(*rule.Scope) == string(c.Spec.Scope)
	return inGroup && inScope && slices.ContainsFunc(rule.Resources, func(pattern string) bool {
		resource, subresource, _ := strings.Cut(pattern, "/")
		return (resource == "*" || resource == c.Spec.Names.Plural) &&
			slices.Contains([]string{"", "*", "status", "scale"}, subresource)
	})
}
