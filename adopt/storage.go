package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/purser/purser/adopt/internal/crd"
	"github.com/purser/purser/adopt/internal/stored"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/crdcheck"
	"github.com/purser/purser/internal/parallel"
	"github.com/purser/purser/internal/rule"
)

// planStorage decides when the storage version of a CRD with objects moves: with the
// first write, with a second one after the new webhook has converted an object, or not in this run.
func (p *plan) planStorage(ctx context.Context, e *entry) {
	live := p.cluster.crd(e.step.Name)
	from, to := live.Storage(), e.crd.Storage()
	old := stored.Version(e.objects.next, from)
	if from == to || old == nil { // the server refuses a CRD without the live storage version
		return
	}
	choice := &e.adopted.Conversion
	switch {
	case !choice.IsWebhook():
		if lost := crdcheck.LostFields(*old, *stored.Version(e.objects.next, to)); len(lost) > 0 {
			e.held = fmt.Sprintf("there is no conversion webhook and %s lacks %s", to, some(lost))
		}
	case p.whySilent(choice) != "":
		e.held = silence(choice, p.whySilent(choice))
	case e.objects.err != nil && conversionFailed(e.objects.err):
		e.held = silence(&crd.ConversionChoice{Conversion: live.Spec.Conversion}, e.objects.err.Error())
	case e.objects.sample == nil || !slices.Contains(e.crd.Served(), to):
		// Nothing can be read through the webhook, and nothing speaks against it.
	case choice.Continues(&live.Spec.Conversion) && slices.Contains(live.Served(), to):
		if err := p.convert(ctx, e, to); err != nil {
			e.held = silence(choice, err.Error())
		}
	default:
		e.onTrial = true
	}
	if e.held != "" || e.onTrial {
		p.setInput(e, e.wanted.storing(from))
	}
}

// whySilent says why a webhook cannot answer, if that is known without calling it.
func (p *plan) whySilent(choice *crd.ConversionChoice) string {
	endpoint := choice.Endpoint()
	switch {
	case endpoint.URL != "":
		return ""
	case p.cluster.backends[endpoint.Service.Key()].Err == nil && p.whyUnavailable(endpoint) != "":
		return p.whyUnavailable(endpoint)
	case endpoint.CABundle == "" && len(choice.Injectors) == 0:
		return "it has no caBundle"
	}
	return ""
}

func silence(choice *crd.ConversionChoice, why string) string {
	return fmt.Sprintf("the conversion webhook at %s does not answer (%s)", choice.Endpoint(), why)
}

// convert reads an object in the version that it was listed in and in others, one of which takes the webhook.
// It gets the object, as a list may come from the server's cache. Without that permission it finds no problem.
func (p *plan) convert(ctx context.Context, e *entry, versions ...string) error {
	ref := apply.RefOf(e.objects.sample)
	if listed := e.objects.sample.GroupVersionKind().Version; slices.Contains(e.crd.Served(), listed) {
		versions = append(versions, listed)
	}
	for _, version := range versions {
		ref.APIVersion = e.crd.Spec.Group + "/" + version
		object, err := p.engine.Get(ctx, ref)
		switch {
		case lacksPermission(err):
			return nil
		case err != nil:
			return err
		case object == nil:
			return errors.New("the object to try it on has been deleted")
		}
	}
	return nil
}

func conversionFailed(err error) bool {
	return strings.Contains(err.Error(), "conversion webhook for ")
}

// storing returns a copy of a CRD with another storage version.
func (in *input) storing(version string) *input {
	view := *in.crd
	view.Spec.Versions = slices.Clone(view.Spec.Versions)
	for i := range view.Spec.Versions {
		view.Spec.Versions[i].Storage = view.Spec.Versions[i].Name == version
	}
	object := in.object.DeepCopy()
	crd.SetStorage(object, version)
	return &input{pos: in.pos, object: object, crd: &view}
}

// serving returns a copy of a CRD that serves version.
func (in *input) serving(version string) *input {
	out := in.storing(in.crd.Storage())
	for i := range out.crd.Spec.Versions {
		out.crd.Spec.Versions[i].Served = out.crd.Spec.Versions[i].Served || out.crd.Spec.Versions[i].Name == version
	}
	crd.SetServed(out.object, version)
	return out
}

// serveDuringTrial keeps the live storage version served until the webhook has proved itself, since
// otherwise a failed trial would leave no version in which objects can be read. It reports whether a write changed.
func (p *plan) serveDuringTrial() bool {
	unserving := where(p.crds, func(e *entry) bool {
		from := e.crd.Storage()
		return e.onTrial && !slices.Contains(e.crd.Served(), from) && slices.Contains(p.cluster.crd(e.step.Name).Served(), from)
	})
	for _, e := range unserving {
		p.setInput(e, e.serving(e.crd.Storage()))
	}
	return len(unserving) > 0
}

// storage returns the storage version that the entry's CRD is to end up with.
func (e *entry) storage() string {
	if e.onTrial {
		return e.wanted.crd.Storage()
	}
	return e.crd.Storage()
}

// reportHold says why a storage version stays as it is.
func (p *plan) reportHold(e *entry) {
	from, to := e.crd.Storage(), e.wanted.crd.Storage()
	exist := "objects exist"
	if e.objects.sample == nil {
		exist = "objects may exist"
	}
	cause := refusal{withSeverity(ruleStorageHeld, diag.Warning),
		fmt.Sprintf("the storage version stays %s instead of moving to %s, because %s and %s", from, to, exist, e.held),
		fmt.Sprintf("once the conversion webhook answers, run again; until then, clients must use %s", from)}
	if !e.adopted.Conversion.IsWebhook() {
		cause.remedy = fmt.Sprintf("deploy a conversion webhook, and run again with its Service%s; until then, clients must "+
			"use %s, as a write in %s loses those fields", p.hint("ConversionService"), from, to)
	}
	switch {
	case !slices.Contains(e.crd.Served(), from):
		cause = refusal{ruleStorageHeld,
			fmt.Sprintf("it stops serving %s, in which objects are stored, although %s", from, e.held),
			fmt.Sprintf("keep serving %s until a conversion webhook answers and the objects are migrated", from)}
		e.step.Action = Refuse
	case !slices.Contains(e.wanted.crd.Served(), from):
		cause.rule, cause.message = ruleStorageHeld, from+" is still served, and "+cause.message
	}
	p.shared.add(e.subject(), cause)
}

const (
	// reloadTime is how long the API servers get to take up a CRD's new webhook. Until then the old one answers.
	reloadTime = time.Second
	// trials bounds the calls of a webhook whose caBundle may have yet to be injected, each after reloadTime.
	trials = 3
)

// moveStorage writes the CRDs on trial again, with the input's storage version, if their webhook converts an object.
func (p *plan) moveStorage(ctx context.Context) {
	pending := where(p.crds, func(e *entry) bool { return e.onTrial })
	if len(pending) == 0 {
		return
	}
	ctx, cancel := p.begin(ctx, "trying the conversion webhook before the storage version moves: %s", some(names(pending)))
	defer cancel()
	failed, ok := p.tryWebhooks(ctx, pending, func(e *entry) []string { return []string{e.storage()} })
	if !ok {
		return
	}
	var proven []*entry
	for _, e := range pending {
		if failed[e] == nil {
			proven = append(proven, e)
			continue
		}
		e.held = silence(&e.adopted.Conversion, failed[e].Error())
		p.abandonMove(e)
	}
	p.shared.flush(&p.findings)
	for _, e := range proven {
		p.setInput(e, e.wanted)
		e.write.Takeover = nil // the first write has removed the leftovers
	}
	written := where(proven, func(e *entry) bool { return e.step.Written })
	p.recordResults(proven, p.engine.Converge(ctx, writesOf(proven)))
	for _, e := range written {
		e.step.Written = true
	}
}

// tryWebhooks reads an object of each written CRD in the given versions, and returns the errors
// that last. If it is interrupted, it reports that and returns false.
func (p *plan) tryWebhooks(ctx context.Context, pending []*entry, versions func(*entry) []string) (map[*entry]error, bool) {
	failed := map[*entry]error{}
	for try := 0; try < trials && len(pending) > 0; try++ {
		select {
		case <-ctx.Done():
			p.explain(theCluster, fmt.Errorf("try the conversion webhook: %w", ctx.Err()))
			return nil, false
		case <-time.After(reloadTime):
		}
		for i, err := range parallel.Map(pending, func(e *entry) error { return p.convert(ctx, e, versions(e)...) }) {
			failed[pending[i]] = err
		}
		pending = where(pending, func(e *entry) bool { return failed[e] != nil })
	}
	return failed, true
}

// abandonMove takes back what the plan said of a move whose trial has failed.
func (p *plan) abandonMove(e *entry) {
	e.onTrial = false
	e.step.Changes = slices.DeleteFunc(e.step.Changes, func(c Change) bool { return strings.HasPrefix(c.Description, movePrefix) })
	p.findings = slices.DeleteFunc(p.findings,
		func(f diag.Finding) bool { return f.Rule == ruleMigration.ID && f.Object == e.step.Name })
	checkMigration(&p.findings, e.subject(), &p.cluster.crd(e.step.Name).CRD, e.storage())
	p.reportHold(e)
}

const movePrefix = "store objects as "

func (e *entry) describeStorage(live *crd.CRD) {
	storage := e.storage()
	if e.held != "" {
		e.change("keep storing objects as " + storage)
	}
	if storage == live.Storage() {
		return
	}
	description := fmt.Sprintf("%s%s instead of %s", movePrefix, storage, live.Storage())
	if e.onTrial {
		description += ", if the webhook converts an object"
	}
	// The version joins status.storedVersions, and cannot be dropped again without a migration.
	e.step.Changes = append(e.step.Changes, Change{description, !slices.Contains(live.Status.StoredVersions, storage)})
}

// checkMigration reports the versions other than storage that objects may be stored in.
func checkMigration(found *rule.Findings, about subject, live *crd.CRD, storage string) {
	if old := live.Unmigrated(storage); len(old) > 0 {
		found.Report(ruleMigration, about.finding(
			fmt.Sprintf("objects may still be stored as %s, which cannot be dropped until they are migrated to %s",
				strings.Join(old, " or "), storage),
			"once "+storage+" is the storage version and conversion works, run: "+migration(live.Name(), old...)))
	}
}

// migration is the command after which versions can be dropped.
// The server, or checkCRD, has made sure that all the names are plain words.
func migration(name string, versions ...string) string {
	return fmt.Sprintf("purser crds migrate %s --retire %s", name, strings.Join(versions, ","))
}
