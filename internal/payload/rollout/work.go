package rollout

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/internal/payload/taskgraph"
	"github.com/purser/purser/manifest"
	"github.com/purser/purser/payload"
)

// Mode is one of the CVO's ways of applying a payload.
type Mode = taskgraph.Mode

// The modes.
const (
	Install   = taskgraph.Install
	Update    = taskgraph.Update
	Reconcile = taskgraph.Reconcile
)

// Options say how a payload is applied.
type Options struct {
	Mode Mode
	// Version is the release whose CVO is followed.
	Version cvo.Version
	// Allowlist admits kinds beyond the table. It may be nil.
	Allowlist *kinds.Allowlist
	// SkipUnsupported goes on without the manifests of other kinds.
	SkipUnsupported bool
	// SkipHealth counts an object as done once it is applied.
	SkipHealth bool
	// AllowRunningCVO writes even if a CVO is running.
	AllowRunningCVO bool
	// DryRun says that nothing will be written, so that the release image may be unknown.
	DryRun bool
	// Progress, if set, is called for each manifest that a pass finishes, from any goroutine.
	Progress func()
}

// Work is a selection made ready to apply, and how far it has got.
type Work struct {
	// Unsupported are the manifests of kinds that are not supported.
	Unsupported []*payload.Manifest

	options   Options
	selection *payload.Selection
	tasks     []*task // in the CVO's order
	begun     bool
}

// task is the work on one manifest.
type task struct {
	*payload.Manifest
	kind    *kinds.Kind
	desired *unstructured.Unstructured
	// dropped warns of each field that the kind does not have.
	dropped []string
	// invalid fails the task whenever its turn comes.
	invalid error

	result apply.Result
	done   bool
}

// NewWork prepares a selection. It refuses one with an unsupported kind or
// with two manifests that disagree about an object, naming each, an install or update
// with a manifest that fails on every cluster, and one that fails [RequireReleaseImage]. With such an error
// it still returns a Work, of which only Unsupported may be used.
func NewWork(selection *payload.Selection, options Options) (*Work, error) {
	w := &Work{options: options, selection: selection}
	definitions := kinds.Define(selection.Included)
	var refusals []error
	var supported []*task
	var written []*payload.Manifest
	for _, m := range selection.Included {
		kind, err := options.Allowlist.Handles(m, definitions, options.Version)
		t := &task{Manifest: m, kind: kind, result: skipped(m, "").Hold("not finished before the run ended")}
		w.tasks = append(w.tasks, t)
		if twin := stillShipped(m, selection); twin != nil {
			t.finish(skipped(m, fmt.Sprintf("HyperShift's deletion marker is ignored, because %s defines the object", twin.Pos)))
			continue
		}
		if err != nil {
			w.Unsupported = append(w.Unsupported, m)
			t.finish(skipped(m, err.Error()))
			if !options.SkipUnsupported {
				refusals = append(refusals, diag.Errorf(m.Pos, "%s: %w", refOf(m), err))
			}
			continue
		}
		supported = append(supported, t)
		written = append(written, m)
	}
	refusals = append(refusals, prepare(supported, definitions))
	markInvalid(supported, definitions, options.Version, !options.SkipHealth)
	if options.Mode != Reconcile { // which makes one pass, and still repairs the other objects
		refusals = append(refusals, refuseInvalid(supported))
	}
	for _, t := range supported {
		if t.deletes() && options.Mode != Update {
			t.finish(skipped(t.Manifest, "a deletion marker, which only an update acts on"))
		} else if t.deletes() && definitions.LacksNamespace(t.Manifest) {
			t.finish(skipped(t.Manifest, "a deletion marker that names no namespace, and so deletes nothing"))
		}
	}
	if err := errors.Join(refusals...); err != nil || options.DryRun {
		return w, err
	}
	return w, RequireReleaseImage(written)
}

// ErrNoReleaseImage is wrapped by the error of [RequireReleaseImage].
var ErrNoReleaseImage = errors.New("no release image was given")

// RequireReleaseImage refuses to write a manifest that was rendered with the placeholder for the release image.
func RequireReleaseImage(manifests []*payload.Manifest) error {
	for _, m := range manifests {
		if m.NeedsReleaseImage() && !m.Deletes() {
			return fmt.Errorf("%s: %s uses the release image, but %w", m.Pos, m.ID, ErrNoReleaseImage)
		}
	}
	return nil
}

// stillShipped returns the manifest that creates what m, one of HyperShift's deletion markers, deletes. HyperShift
// removes files by name and so misses some variants, whose objects its CVO deletes and recreates in each update.
func stillShipped(m *payload.Manifest, selection *payload.Selection) *payload.Manifest {
	if !selection.Cluster.Target.Hosted || m.File != cvo.CleanupFile {
		return nil
	}
	for _, other := range selection.Included {
		if other.ID == m.ID && !other.Deletes() {
			return other
		}
	}
	return nil
}

// prepare decodes the tasks' manifests, and refuses those that conflict.
func prepare(tasks []*task, definitions kinds.Definitions) error {
	var conflicts []error
	copies := map[manifest.ID][]*task{}
	for _, t := range tasks {
		content, dropped := t.kind.Decode(t.Manifest, definitions)
		t.desired = &unstructured.Unstructured{Object: content}
		for _, path := range dropped {
			t.dropped = append(t.dropped, fmt.Sprintf("%s: the unknown field %s is left out", t.Pos, path))
		}
		if value, marked := t.Annotations[annotation.DeleteKey]; marked && value != "true" && !t.isOperator() {
			t.invalid = fmt.Errorf(`%s is %q, but must be "true" or absent`, annotation.DeleteKey, value)
		}
		id := definitions.Identity(t.Manifest)
		for _, earlier := range copies[id] {
			if c := kinds.Compare(earlier.Manifest, t.Manifest); c.Conflicts() {
				conflicts = append(conflicts, conflict(earlier, t, c))
			}
			// One manager cannot own two versions of an object: each
			// apply would remove what only the other copy has.
			fillIn(earlier.desired.Object, t.desired.Object)
			t.desired = earlier.desired
		}
		copies[id] = append(copies[id], t)
	}
	return errors.Join(conflicts...)
}

func conflict(earlier, later *task, c kinds.Comparison) error {
	how := "one deletes it and the other creates it"
	if c.Effect != kinds.DeleteAndCreate {
		how = "they differ in " + strings.Join(c.Fields[:min(len(c.Fields), 3)], ", ")
	}
	return diag.Errorf(later.Pos, "%s is also defined at %s, and %s; keep one of them", refOf(later.Manifest), earlier.Pos, how)
}

// fillIn adds to value, in place, the fields that only other has.
func fillIn(value, other any) {
	switch value := value.(type) {
	case map[string]any:
		more, _ := other.(map[string]any)
		for name, field := range more {
			if value[name] == nil {
				value[name] = field
			} else {
				fillIn(value[name], field)
			}
		}
	case []any:
		more, _ := other.([]any)
		for i := range min(len(value), len(more)) {
			fillIn(value[i], more[i])
		}
	}
}

func (t *task) isOperator() bool {
	return t.kind != nil && t.kind.Health == kinds.HealthClusterOperator
}

// deletes is false for a ClusterOperator, on which the CVO ignores the mark.
func (t *task) deletes() bool { return t.Deletes() && !t.isOperator() }

func (t *task) finish(r apply.Result) { t.result, t.done = r, true }

// Done reports whether nothing is left to do.
func (w *Work) Done() bool { return len(w.Results().NotDone()) == 0 }

// Begun reports whether any pass got as far as the manifests.
func (w *Work) Begun() bool { return w.begun }

// Results returns the state of each manifest, in the CVO's order.
func (w *Work) Results() apply.Results {
	results := make(apply.Results, len(w.tasks))
	for i, t := range w.tasks {
		results[i] = t.result
	}
	return results
}

// Untried returns what a pass would try, without asking a cluster.
func (w *Work) Untried() apply.Results {
	results := w.Results()
	for i, t := range w.tasks {
		if t.done {
			continue
		}
		results[i] = apply.Untried([]apply.Object{t.bare()})[0]
		if t.invalid != nil {
			results[i] = results[i].Fail(t.invalid)
		}
		results[i].Warnings = t.dropped
	}
	return results
}

// bare returns the task's object, without what depends on the cluster.
func (t *task) bare() apply.Object {
	return apply.Object{Desired: t.desired, Source: t.Pos.String(), CreateOnly: t.CreateOnly(), Delete: t.deletes()}
}
