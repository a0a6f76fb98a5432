package rehearsal

import (
	"context"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/internal/apply"
)

// callout names what in an object makes the API server call another server, or is empty. A Service
// leads to an address as soon as it has endpoints or an external name, so it is treated like a URL.
func callout(u *unstructured.Unstructured) string {
	switch gvk := u.GroupVersionKind(); {
	case gvk.Group == "admissionregistration.k8s.io" && strings.HasSuffix(gvk.Kind, "WebhookConfiguration"):
		return "webhook"
	case gvk.Group == "apiregistration.k8s.io":
		return "APIService"
	case gvk.Group == "apiextensions.k8s.io":
		if strategy, _, _ := unstructured.NestedString(u.Object, "spec", "conversion", "strategy"); strategy == "Webhook" {
			return "conversion"
		}
	}
	return ""
}

// sync is the only way by which a manifest reaches the server. What would call out is only validated, by a
// dry run. A CRD is then written without its conversion, and anything else is not written at all.
func (p *phase) sync(ctx context.Context, o apply.Object) apply.Result {
	kind := callout(o.Desired)
	if kind == "" {
		return p.engine.Sync(ctx, o)
	}
	if planned := p.engine.Plan(ctx, []apply.Object{o}).Results[0]; !planned.Done() {
		return planned
	}
	if kind != "conversion" {
		return apply.Result{Ref: apply.RefOf(o.Desired), Action: apply.Skipped}
	}
	crd := maps.Clone(o.Desired.Object)
	spec := maps.Clone(crd["spec"].(map[string]any)) // callout has looked into it
	delete(spec, "conversion")
	crd["spec"] = spec
	o.Desired = &unstructured.Unstructured{Object: crd}
	return p.engine.Sync(ctx, o)
}
