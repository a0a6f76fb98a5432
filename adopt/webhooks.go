package adopt

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/adopt/internal/webhook"
	"github.com/purser/purser/internal/apply"
)

func (p *plan) planWebhooks(ctx context.Context) (err error) {
	inputs := p.bundle.webhooks()
	live := make([]*unstructured.Unstructured, len(inputs))
	if p.engine != nil {
		refs := make([]apply.Ref, len(inputs))
		for i, in := range inputs {
			refs[i] = apply.RefOf(in.object)
		}
		live, err = p.engine.Read(ctx, refs)
		if err != nil {
			return err
		}
	}
	scope := p.scope()
	for i, in := range inputs {
		e := p.newEntry(in, live[i])
		e.write.Adjust = func(desired, live *unstructured.Unstructured) error {
			p.annotate(e, desired, live)
			_, err := scope.Edit(desired, live)
			return err
		}
		e.scoped, err = scope.Edit(in.object.DeepCopy(), live[i])
		if err != nil {
			return err
		}
		p.webhooks = append(p.webhooks, e)
	}
	return nil
}

// scope covers the live Cluster API CRDs too, so that a run with fewer CRDs
// does not widen a webhook again. It holds without CCAPIO, which may come later.
func (p *plan) scope() *webhook.Scope {
	scope := &webhook.Scope{Namespace: p.namespaceSelector, Object: p.objectSelector}
	for _, in := range p.bundle.crds() {
		scope.Resources = append(scope.Resources, in.crd)
	}
	for i := range p.cluster.crds {
		if live := &p.cluster.crds[i]; isClusterAPI(live.object) {
			scope.Resources = append(scope.Resources, &live.CRD)
		}
	}
	return scope
}

func (p *plan) evaluateWebhooks(e *entry) {
	configuration, _ := webhook.Of(e.object) // planWebhooks has read it
	if slices.ContainsFunc(configuration.Webhooks, func(w webhook.Webhook) bool { return w.ClientConfig.HasPlaceholder() }) {
		p.reportPlaceholder(e)
	}
	var idle []string
	for _, w := range e.scoped {
		if w.MatchesNothing() {
			idle = append(idle, w.Name)
		}
		if e.writes() {
			description := fmt.Sprintf("limit %s to namespaces with %s", w.Name, metav1.FormatLabelSelector(&w.Namespace))
			if w.Object.Size() > 0 {
				description += " and objects with " + metav1.FormatLabelSelector(&w.Object)
			}
			e.change(description)
		}
	}
	e.describeFields()
	if len(idle) > 0 {
		p.findings.Report(ruleWebhookIdle, e.subject().finding(
			"once narrowed, the namespace selector matches nothing in "+some(idle),
			"select your own namespaces in the input; openshift-cluster-api is always left out"))
	}
}
