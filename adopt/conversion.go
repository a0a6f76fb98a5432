package adopt

import (
	"fmt"
	"slices"

	"github.com/purser/purser/adopt/internal/crd"
)

// checkConversions warns of the conversion webhooks that may not work. A dry
// run calls none. One cause mostly affects many CRDs, and is reported once.
func (p *plan) checkConversions() {
	affected := map[refusal][]*entry{}
	var causes []refusal
	for _, e := range where(p.crds, func(e *entry) bool { return e.step.Action != Skip }) {
		for _, cause := range p.conversionRisks(e) {
			if affected[cause] == nil {
				causes = append(causes, cause)
			}
			affected[cause] = append(affected[cause], e)
		}
	}
	for _, cause := range causes {
		entries := affected[cause]
		p.findings.Report(cause.rule, subject{entries[0].pos, some(names(entries))}.finding(cause.message, cause.remedy))
	}
}

func (p *plan) conversionRisks(e *entry) []refusal {
	choice, live := &e.adopted.Conversion, p.cluster.crd(e.step.Name)
	endpoint := choice.Endpoint()
	switch choice.Route {
	case crd.NoWebhook:
		return nil
	case crd.Overruled:
		asked := e.crd.Spec.Conversion.Endpoint()
		return []refusal{{ruleConversionKept,
			fmt.Sprintf("the conversion webhook remains %s, because the input's %s looks like a placeholder: %s",
				endpoint, asked, p.whyUnavailable(asked)),
			"deploy your conversion webhook first, or set the conversion Service explicitly" + p.hint("ConversionService")}}
	case crd.Inherited:
		if !slices.ContainsFunc(e.crd.Served(), func(v string) bool { return !slices.Contains(live.Served(), v) }) {
			return nil
		}
		return []refusal{{ruleConversionKept,
			fmt.Sprintf("a version is added, but the conversion webhook remains %s, which may not support it", endpoint),
			"set the conversion Service to a webhook that converts every version" + p.hint("ConversionService")}}
	case crd.Asked, crd.Redirected:
	}
	var risks []refusal
	if reason := p.whyUnavailable(endpoint); endpoint.URL == "" && reason != "" && p.engine != nil {
		risks = append(risks, refusal{ruleConversionDown,
			fmt.Sprintf("the conversion webhook at %s may be unavailable: %s", endpoint, reason),
			"start the webhook: until it answers, objects can be read only in the version that they are stored in"})
	}
	if endpoint.URL == "" && endpoint.CABundle == "" && len(choice.Injectors) == 0 {
		risks = append(risks, refusal{ruleConversionCA,
			fmt.Sprintf("there is no caBundle for %s, and no annotation requests its injection", endpoint),
			"have the webhook's operator write spec.conversion.webhook.clientConfig.caBundle, or put a caBundle or " +
				"an injection annotation in the input"})
	}
	return risks
}

// whyUnavailable says why an endpoint may not answer, if there is a reason to think so.
func (p *plan) whyUnavailable(endpoint *crd.Endpoint) string {
	switch backend := p.cluster.backends[endpoint.Service.Key()]; {
	case endpoint.URL != "":
		return "it has no caBundle"
	case backend.Err != nil:
		return backend.Err.Error()
	case !backend.Exists:
		return "the Service does not exist"
	case !backend.Ready:
		return "the Service has no ready endpoint"
	}
	return ""
}
