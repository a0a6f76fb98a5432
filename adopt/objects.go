package adopt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/stored"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/text/phrase"
)

// population is what is known of the objects of a CRD that has some, or may have.
type population struct {
	live, next *crd.Schemas
	// sample is one of the objects. It is nil if they could not be listed, and err says why.
	sample *unstructured.Unstructured
	err    error
	census stored.Census
}

// planObjects reads the objects of each CRD whose versions or conversion change, and decides its storage version.
func (p *plan) planObjects(ctx context.Context) {
	changing := where(p.crds, func(e *entry) bool {
		if e.live == nil || p.checkOwnership(e, e.live) != nil {
			return false
		}
		return e.adopted.Conversion.Route == crd.Dropped || p.needsNewWebhook(e) ||
			!document.Equal(versionsOf(e.live), versionsOf(e.object))
	})
	parallel.Map(changing, func(e *entry) struct{} {
		p.readObjects(ctx, e)
		return struct{}{}
	})
}

func versionsOf(u *unstructured.Unstructured) any {
	versions, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "versions")
	return versions
}

// readObjects changes nothing but e.
func (p *plan) readObjects(ctx context.Context, e *entry) {
	live, liveErr := crd.SchemasOf(e.live)
	next, nextErr := crd.SchemasOf(e.object)
	if liveErr != nil || nextErr != nil {
		return // predict reports it
	}
	sample, err := p.reader.Sample(ctx, live)
	if sample == nil && err == nil {
		return
	}
	e.objects = &population{live: live, next: next, sample: sample, err: err}
	p.planStorage(ctx, e)
	if e.held != "" {
		for i := range next.Spec.Versions {
			next.Spec.Versions[i].Storage = next.Spec.Versions[i].Name == e.crd.Storage()
		}
	}
	change := stored.Change{Live: live, Next: next, Converted: e.adopted.Conversion.IsWebhook()}
	e.objects.census = p.reader.Survey(ctx, change, err)
}

// checkObjects reports what the CRD would do to its objects, and what could not be found out.
func (p *plan) checkObjects(e *entry) {
	census := &e.objects.census
	if pinned := census.Pinned; pinned.Count > 0 {
		versions := sorted(pinned.Reasons)
		p.findings.Report(ruleVersionInUse, e.subject().finding(
			fmt.Sprintf("it drops %s, which the managedFields of %s still name (%s), so server-side apply would fail on them",
				strings.Join(versions, " and "), share(pinned), examples(pinned)),
			"first run: "+migration(e.step.Name, versions...)))
	}
	switch err := census.PinnedErr; {
	case err == nil:
	case cannotList(err):
		p.unlisted(e, err)
	default:
		p.fail(ruleRequestFailed, e.subject().finding(
			fmt.Sprintf("it drops %s, and its objects could not be listed to see whether their managedFields allow that: %v",
				strings.Join(census.Dropped, " and "), err),
			"fix the cause, and "+remedyRerun), err)
	}
	for _, check := range census.Checks {
		p.reportCheck(e, check)
	}
	if e.objects.err != nil && cannotList(e.objects.err) {
		p.unlisted(e, e.objects.err)
	}
}

func (p *plan) reportCheck(e *entry, check *stored.Check) {
	if invalid := check.Invalid; invalid.Count > 0 {
		p.findings.Report(ruleObjectsInvalid, e.subject().finding(
			fmt.Sprintf("%s would be invalid in %s (%s): %s", share(invalid), check.Version, examples(invalid),
				some(invalid.Reasons)),
			"correct those objects first, or use a CRD that accepts them; otherwise updates of them can be refused"))
	}
	if pruned := check.Pruned; pruned.Count > 0 {
		p.findings.Report(ruleObjectsPruned, e.subject().finding(
			fmt.Sprintf("%s would lose fields in %s (%s): %s", share(pruned), check.Version, examples(pruned),
				some(pruned.Reasons)),
			"save those values first, or use a CRD that keeps the fields"))
	}
	switch err := check.Err; {
	case errors.Is(err, stored.ErrNotServed):
		p.shared.add(e.subject(), refusal{withSeverity(ruleObjectsUnchecked, diag.Note),
			fmt.Sprintf("its objects were not checked against the schema of %s, which the live CRD does not serve", check.Version),
			""})
	case cannotList(err):
		p.unlisted(e, err)
	case err != nil:
		p.shared.add(e.subject(), refusal{ruleObjectsUnchecked,
			fmt.Sprintf("its objects were not checked against the schema of %s: %v", check.Version, err),
			"fix the cause, and plan again"})
	case check.HasCEL:
		p.shared.add(e.subject(), refusal{withSeverity(ruleObjectsUnchecked, diag.Note),
			"its objects were checked against the new schema, except for its CEL rules (x-kubernetes-validations)", ""})
	}
}

// cannotList recognizes the errors that another try would meet again, and that must not stop an adoption.
func cannotList(err error) bool {
	return lacksPermission(err) || errors.Is(err, stored.ErrNotServed) || apierrors.IsNotFound(err)
}

func (p *plan) unlisted(e *entry, err error) {
	why, remedy := "the live CRD does not serve its objects", ""
	if lacksPermission(err) {
		why = "there is no permission to list its objects"
		remedy = "to have them checked, grant get and list on them in all namespaces"
	}
	p.shared.add(e.subject(), refusal{withSeverity(ruleObjectsUnchecked, diag.Note),
		why + ", so some are assumed to exist, none was checked against the new schema, and a dropped version is " +
			"judged by status.storedVersions alone", remedy})
}

// share gives "3 of 312 objects".
func share(t stored.Tally) string {
	return fmt.Sprintf("%d of %s", t.Count, phrase.Count(t.Total, "object"))
}

func examples(t stored.Tally) string {
	list := strings.Join(t.Names, ", ")
	if more := t.Count - len(t.Names); more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return list
}
