package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/stored"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/crdcheck"
)

// checkConversions warns of the conversion webhooks that may not work. A dry run calls none.
func (p *plan) checkConversions() {
	for _, e := range where(p.crds, func(e *entry) bool { return e.step.Action != Skip && !p.keeps(e.live) }) {
		for _, cause := range p.conversionRisks(e) {
			p.shared.add(e.subject(), cause)
		}
		if e.crd.Spec.Conversion.Endpoint().HasPlaceholder() {
			p.reportPlaceholder(e)
		}
	}
}

func (p *plan) reportPlaceholder(e *entry) {
	p.shared.add(e.subject(), refusal{rulePlaceholder,
		"a caBundle in the input is not a certificate, and is left out as a placeholder",
		"remove it from the input, or put the certificate of the webhook's CA there"})
}

// needsNewWebhook reports whether a CRD with several stored versions gets a webhook that it did not have.
func (p *plan) needsNewWebhook(e *entry) bool {
	live, route := p.cluster.crd(e.step.Name), e.adopted.Conversion.Route
	return len(live.Status.StoredVersions) > 1 && (route == crd.Redirected || route == crd.Asked && !live.Spec.Conversion.IsWebhook())
}

// proveWebhooks calls the new webhooks that stored objects now depend on. One that awaits its caBundle cannot answer yet.
func (p *plan) proveWebhooks(ctx context.Context) {
	pending := where(p.crds, func(e *entry) bool {
		return e.step.Written && e.objects != nil && e.objects.sample != nil && p.needsNewWebhook(e) &&
			e.adopted.Conversion.Endpoint().CABundle != ""
	})
	if len(pending) == 0 {
		return
	}
	ctx, cancel := p.begin(ctx, "trying the new conversion webhook: %s", some(names(pending)))
	defer cancel()
	failed, ok := p.tryWebhooks(ctx, pending, func(e *entry) []string { return e.crd.Served() })
	for _, e := range pending {
		if ok && failed[e] != nil && conversionFailed(failed[e]) {
			p.findings.Report(ruleConversionNeeded, e.subject().finding(
				"it is applied, but its objects can no longer be listed, because "+silence(&e.adopted.Conversion, failed[e].Error()),
				"start the webhook, or apply the CRD with its earlier conversion"))
		}
	}
}

// strands says why a webhook that is new to a CRD with several stored versions would not answer, if it is known not to.
// Objects in all but one of those versions then fail every list.
func (p *plan) strands(e *entry) string {
	endpoint := e.adopted.Conversion.Endpoint()
	if !p.needsNewWebhook(e) || endpoint.URL != "" || p.cluster.backends[endpoint.Service.Key()].Err != nil {
		return ""
	}
	return p.whyUnavailable(endpoint)
}

// checkStranded refuses a webhook under which objects that can be read now could not be.
func (p *plan) checkStranded(e *entry) {
	if why := p.strands(e); why != "" && e.objects.sample != nil {
		live := p.cluster.crd(e.step.Name)
		p.findings.Report(ruleConversionNeeded, e.subject().finding(
			fmt.Sprintf("objects may be stored as %s, and could no longer be listed, because %s",
				strings.Join(live.Status.StoredVersions, " or "), silence(&e.adopted.Conversion, why)),
			"start the webhook first, or run: "+migration(e.step.Name, live.Unmigrated(live.Storage())...)))
	}
}

// checkDrop reports the fields that objects lose once no webhook converts them.
func (p *plan) checkDrop(e *entry) {
	next := e.objects.next
	storage := *stored.Version(next, e.crd.Storage())
	var unmigrated, lostAtRest, lostInUse []string
	for _, version := range next.Spec.Versions {
		lost := crdcheck.LostFields(version, storage)
		if len(lost) > 0 && slices.Contains(e.objects.live.Status.StoredVersions, version.Name) {
			unmigrated, lostAtRest = append(unmigrated, version.Name), append(lostAtRest, lost...)
		}
		if version.Served {
			lostInUse = slices.Concat(lostInUse, lost, crdcheck.LostFields(storage, version))
		}
	}
	switch {
	case len(unmigrated) > 0:
		p.findings.Report(ruleConversionNeeded, e.subject().finding(
			fmt.Sprintf("objects may still be stored as %s, and without the conversion webhook they lose %s",
				strings.Join(unmigrated, " or "), some(sorted(lostAtRest))),
			"while the webhook still works, run: "+migration(e.step.Name, unmigrated...)))
	case len(lostInUse) > 0:
		p.findings.Report(withSeverity(ruleConversionNeeded, diag.Warning), e.subject().finding(
			fmt.Sprintf("its served versions differ, so without the conversion webhook a write in another version than %s "+
				"can lose %s", storage.Name, some(sorted(lostInUse))),
			"keep the webhook, or serve only "+storage.Name))
	}
}

func (p *plan) conversionRisks(e *entry) []refusal {
	choice, live := &e.adopted.Conversion, p.cluster.crd(e.step.Name)
	endpoint := choice.Endpoint()
	switch choice.Route {
	case crd.NoWebhook, crd.Dropped:
		return nil
	case crd.Overruled:
		asked := e.crd.Spec.Conversion.Endpoint()
		return []refusal{{ruleConversionKept,
			fmt.Sprintf("the conversion webhook remains %s, because the input's %s looks like a placeholder: %s",
				endpoint, asked, p.whyUnavailable(asked)),
			"deploy your conversion webhook first, or set the conversion Service explicitly" + p.hint("ConversionService")}}
	case crd.Inherited:
		return []refusal{p.inheritedConversion(e, &live.CRD)}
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

// inheritedConversion describes a live webhook that stays although the input has none.
func (p *plan) inheritedConversion(e *entry, live *crd.CRD) refusal {
	endpoint := e.adopted.Conversion.Endpoint()
	drop := "drop the conversion" + p.hint("DropConversion")
	message := fmt.Sprintf("the conversion webhook remains %s, although the input has none", endpoint)
	switch {
	case slices.ContainsFunc(e.crd.Served(), func(v string) bool { return !slices.Contains(live.Served(), v) }):
		return refusal{ruleConversionKept,
			fmt.Sprintf("a version is added, but the conversion webhook remains %s, which may not support it", endpoint),
			"set the conversion Service to a webhook that converts every version" + p.hint("ConversionService") +
				"; or, if the versions need no webhook, " + drop}
	case len(e.crd.Spec.Versions) == 1 || e.crd.Spec.Conversion.Strategy == "None":
		return refusal{ruleConversionKept, message, "if the webhook is retired, " + drop}
	}
	// Generated CRDs with several versions leave it to the installer to add the webhook that they need.
	return refusal{withSeverity(ruleConversionKept, diag.Note), message, "if the webhook is retired, " + drop}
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
