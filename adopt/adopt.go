// Package adopt installs Cluster API CRDs on a cluster that may already have
// them from OpenShift's Cluster CAPI Operator (CCAPIO), all or nothing.
//
// CCAPIO stops managing a CRD when its name is added to the unmanaged list of the
// ClusterAPI object. That change, the signal, cannot be undone, so [Run] first tries
// every write as a dry run and predicts what CCAPIO will require. It then
// signals, waits for the acknowledgement, tries everything again, applies, and
// reads back. A run that is interrupted is finished by the next one, and a run
// with nothing to do writes nothing.
//
// Make a [Bundle] of the objects, then call [Plan] or [Run]. [Inspect] tells
// the state of a cluster.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/purser/purser/adopt/internal/ccapio"
	"github.com/purser/purser/adopt/internal/stored"
	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
)

var (
	errNoContext = errors.New("the context is nil")
	errNoConfig  = errors.New("the REST config is nil")
)

// Plan reports what [Run] would do and writes nothing. Its results are those
// of Run. With a nil config it asks no server, and plans for an empty cluster.
func Plan(ctx context.Context, config *rest.Config, bundle *Bundle, options Options) (*Report, error) {
	p, err := firstPlan(ctx, config, bundle, options)
	if err != nil {
		return nil, err
	}
	return p.conclude()
}

// Run adopts or installs the bundle.
//
// The report is nil only if the work could not be started: the options are
// invalid, or the cluster could not be read. Otherwise the error is nil if and
// only if the adoption is complete, and the report's findings say what refused
// or stopped it, and whether CRDs are now permanently unmanaged.
//
// The error wraps the cause of each such finding, for [errors.Is] and [errors.As].
// Of several API errors, apierrors.IsForbidden and the like test the first.
func Run(ctx context.Context, config *rest.Config, bundle *Bundle, options Options) (*Report, error) {
	if config == nil {
		return nil, errNoConfig
	}
	p, err := firstPlan(ctx, config, bundle, options)
	if err != nil {
		return nil, err
	}
	p = p.handOver(ctx)
	if !p.failed() {
		p.install(ctx)
	}
	p.signalFirst, p.signalLast = nil, nil // the report has only what was really signalled
	return p.conclude()
}

// adoption is what stays the same from one plan of a run to the next.
type adoption struct {
	settings
	bundle *Bundle
	engine *apply.Engine  // nil when planning without a cluster
	reader *stored.Reader // likewise
	// signalled holds the names that this run has added to the unmanaged list.
	signalled []string
	// causes holds the error behind a finding, by the finding's message.
	causes map[string]error
}

func firstPlan(ctx context.Context, config *rest.Config, bundle *Bundle, options Options) (*plan, error) {
	if ctx == nil {
		return nil, errNoContext
	}
	settings, err := options.resolve(bundle)
	a := &adoption{settings: settings, bundle: bundle, causes: map[string]error{}}
	if err == nil && config != nil {
		a.engine, err = newEngine(config, settings.Manager)
	}
	if err == nil && config != nil {
		a.reader, err = stored.NewReader(config)
	}
	if err != nil {
		return nil, err
	}
	p, err := a.plan(ctx)
	if !lacksPermission(err) {
		return p, err
	}
	// A missing permission to read is a refusal like one to write, with the same remedy.
	p = &plan{adoption: a, cluster: &survey{}}
	p.explain(theCluster, err)
	return p, nil
}

// attempts tolerates about five seconds of errors. More would only delay the
// report, since a rerun picks up where this one stopped.
const attempts = 12

func newEngine(config *rest.Config, manager string) (*apply.Engine, error) {
	permanent := func(err error) bool { return checkerIsDown(err) || conversionFailed(err) }
	return apply.New(config, apply.Options{FieldManager: manager, Attempts: attempts, Permanent: permanent})
}

func checkerIsDown(err error) bool {
	return strings.Contains(err.Error(), fmt.Sprintf("failed calling webhook %q", ccapio.Checker))
}

// conclude turns the plan, however far it was carried out, into the results of a call.
func (p *plan) conclude() (*Report, error) {
	failed := p.failed()
	report := p.report()
	if !failed {
		return report, nil
	}
	var errs []error
	for _, f := range report.Findings {
		if p.fails(f) || f.Rule == ruleUnmanaged.ID {
			errs = append(errs, &failure{f.Message, p.causes[f.Message]})
		}
	}
	return report, errors.Join(errs...)
}

func (s *settings) fails(f diag.Finding) bool {
	return f.Severity == diag.Error || s.Strict && f.Severity == diag.Warning
}
