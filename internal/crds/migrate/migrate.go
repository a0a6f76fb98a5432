// Package migrate stores every object of a CRD in its storage version, so that older versions can be dropped.
//
// No API says in which version an object is stored, so each one is written. Entries of managedFields keep
// the version that they were made with, and break server-side apply once that is dropped, so they are
// cleaned too. Only then is status.storedVersions shortened. That list is the only record of progress:
// a run that is killed leaves it long, and the next run starts over. Start with [Run].
package migrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// Mode says how far a run goes.
type Mode int

// The modes.
const (
	// Write migrates.
	Write Mode = iota
	// DryRun sends every write as a dry run.
	DryRun
	// ReadOnly sends no write at all.
	ReadOnly
)

// Options say what to migrate, and how.
type Options struct {
	// Names are the CRDs to migrate. None means all that need it.
	Names []string
	// Retire names versions that are still served, but whose managedFields entries are to go too.
	Retire []string
	// AllowFieldLoss goes on although the storage version lacks fields of a stored one.
	AllowFieldLoss bool
	Mode           Mode
	// Settle is how long after a change of the CRD every API server is taken to have seen it.
	Settle time.Duration
	// PageSize is how many objects are listed at a time. Zero means 500.
	PageSize int64
	// Progress, if set, is called for each CRD that has objects.
	Progress func(crd string, objects int64) Progress
}

// Progress follows the work on one CRD. Add is called from several goroutines.
type Progress interface {
	Add(objects int64)
	Done()
}

// Outcome is what became of one CRD, or in a dry run what would.
type Outcome string

// The outcomes.
const (
	Migrated  Outcome = "migrated"
	Unchanged Outcome = "unchanged"
	// Refused means that nothing was written.
	Refused Outcome = "refused"
	// Failed means that the migration was begun and not completed.
	Failed Outcome = "failed"
)

// Result is the account of one CRD. It never holds a field's value.
type Result struct {
	Name           string  `json:"name"`
	Outcome        Outcome `json:"outcome"`
	StorageVersion string  `json:"storageVersion,omitempty"`
	// StoredBefore and StoredVersions are status.storedVersions before and after.
	StoredBefore   []string `json:"storedVersionsBefore,omitempty"`
	StoredVersions []string `json:"storedVersions,omitempty"`
	// Objects counts those that were listed, Rewritten those that were written, and
	// Cleaned those of the written ones that lost a managedFields entry.
	Objects   int `json:"objects"`
	Rewritten int `json:"rewritten"`
	Cleaned   int `json:"cleaned"`
	Failed    int `json:"failed"`
	// Erased counts those of the written ones whose managedFields the server discarded altogether.
	Erased int `json:"erased,omitempty"`
	// Unconfirmed counts those of the failed ones whose write got no response and could not be read back.
	Unconfirmed int `json:"unconfirmed,omitempty"`
	// Failures has the first few objects that failed, each with the cause.
	Failures []string `json:"failures,omitempty"`
	// LostFields are those of a stored version that the storage version lacks.
	LostFields []string `json:"lostFields,omitempty"`
	Reason     string   `json:"reason,omitempty"`
	// Err is the cause of the outcomes Refused and Failed.
	Err error `json:"-"`
}

// ErrFieldLoss is the refusal that [Options.AllowFieldLoss] lifts.
var ErrFieldLoss = errors.New("objects would lose fields")

type migrator struct {
	Options
	crds    apiextensions.CustomResourceDefinitionInterface
	objects metadata.Interface
}

// Run migrates one CRD after another, and goes on past one that fails. The error
// says that it could not find out what to migrate.
func Run(ctx context.Context, config *rest.Config, options Options) ([]Result, error) {
	// The writes change no value, so a warning is no news, and would come once for each object.
	config = rest.CopyConfig(config)
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	extensions, err := apiextensions.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	objects, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	m := &migrator{Options: options, crds: extensions.CustomResourceDefinitions(), objects: objects}
	names := slices.Compact(slices.Sorted(slices.Values(options.Names)))
	if len(names) == 0 {
		names, err = m.candidates(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the CRDs: %w", err)
		}
	}
	results := []Result{}
	for _, name := range names {
		result := m.migrate(ctx, name)
		if len(options.Names) > 0 || result.Outcome != Unchanged {
			results = append(results, result)
		}
	}
	return results, nil
}

// candidates returns the CRDs with several stored versions, or with a version that is being retired.
func (m *migrator) candidates(ctx context.Context) ([]string, error) {
	const pageSize = 25 // a CRD can have a megabyte
	list := func(ctx context.Context, opts metav1.ListOptions) ([]apiextensionsv1.CustomResourceDefinition, metav1.ListMeta, error) {
		page, err := m.crds.List(ctx, opts)
		return page.Items, page.ListMeta, err
	}
	var names []string
	err := EachPage(ctx, pageSize, list, func(crds []apiextensionsv1.CustomResourceDefinition, _ int64) {
		for _, crd := range crds {
			retiring := slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
				return !v.Storage && (!v.Served || slices.Contains(m.Retire, v.Name))
			})
			if retiring || len(crd.Status.StoredVersions) > 1 {
				names = append(names, crd.Name)
			}
		}
	})
	return names, err
}

func (m *migrator) migrate(ctx context.Context, name string) Result {
	job := &job{migrator: m, result: Result{Name: name, Outcome: Refused}}
	err := job.check(ctx)
	if err == nil {
		job.result.Outcome = Failed
		err = job.run(ctx)
	}
	r := job.result
	switch {
	case err != nil:
		r.Err, r.Reason = err, err.Error()
	case r.Rewritten == 0 && !job.manyStored():
		r.Outcome = Unchanged
	default:
		r.Outcome = Migrated
	}
	return r
}
