package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/text/phrase"
)

const (
	defaultPageSize = 500
	workers         = 16
	// maxConflicts bounds the tries on an object that someone else keeps changing.
	maxConflicts = 10
	maxFailures  = 10
)

type object = metav1.PartialObjectMetadata

// rewriteAll handles every object of every namespace, and fails if any one does.
func (j *job) rewriteAll(ctx context.Context) error {
	list := func(ctx context.Context, opts metav1.ListOptions) ([]object, metav1.ListMeta, error) {
		page, err := j.resource(j.storage.Name).List(ctx, opts)
		if err != nil {
			return nil, metav1.ListMeta{}, err
		}
		return page.Items, page.ListMeta, nil
	}
	var progress Progress
	var group errgroup.Group
	group.SetLimit(workers)
	err := EachPage(ctx, cmp.Or(j.PageSize, defaultPageSize), list, func(objects []object, remaining int64) {
		if progress == nil && j.Progress != nil {
			progress = j.Progress(j.crd.Name, int64(len(objects))+remaining)
		}
		for i := range objects {
			if ctx.Err() != nil {
				return
			}
			group.Go(func() error {
				j.handle(ctx, &objects[i])
				if progress != nil {
					progress.Add(1)
				}
				return nil
			})
		}
	})
	_ = group.Wait() // failures are in the result
	if progress != nil {
		progress.Done()
	}
	slices.Sort(j.result.Failures)
	switch r := j.result; {
	case ctx.Err() != nil:
		return fmt.Errorf("stopped after %s: %w", phrase.Count(r.Objects, "object"), ctx.Err())
	case err != nil:
		return fmt.Errorf("list the objects: %w", err)
	case r.Failed > 0:
		return fmt.Errorf("%d of %s could not be written, so status.storedVersions is unchanged", r.Failed, phrase.Count(r.Objects, "object"))
	}
	return nil
}

// change is what was done to one object.
type change int

const (
	untouched change = iota
	rewritten
	cleaned
	erased // the server discarded its managedFields, and did not take them back
)

func (j *job) handle(ctx context.Context, o *object) {
	did, err := j.rewrite(ctx, o)
	j.mu.Lock()
	defer j.mu.Unlock()
	r := &j.result
	r.Objects++
	switch {
	case apply.AbsentName(err) == o.Name:
	case err != nil:
		r.Failed++
		if errors.Is(err, errUnconfirmed) {
			r.Unconfirmed++
		}
		if len(r.Failures) < maxFailures {
			r.Failures = append(r.Failures, fmt.Sprintf("%s: %v", strings.TrimPrefix(o.Namespace+"/"+o.Name, "/"), err))
		}
	case did == cleaned:
		r.Cleaned++
		r.Rewritten++
	case did == erased:
		r.Erased++
		r.Rewritten++
	case did == rewritten:
		r.Rewritten++
	}
}

// rewrite stores o in the storage version, without the managedFields of retired versions.
func (j *job) rewrite(ctx context.Context, o *object) (change, error) {
	for conflicts := 0; ; conflicts++ {
		entries, stale := j.keptEntries(o.ManagedFields)
		var did change
		var written *object
		var err error
		switch {
		case stale:
			if err := j.checkEntries(ctx, o, entries); err != nil {
				return untouched, err
			}
			// One write does both. It must come first: any other patch of an object whose
			// entries name a version that is no longer defined erases all of them.
			did = cleaned
			written, err = j.patch(ctx, o, entries)
		case j.manyStored() && conflicts == 0:
			did = rewritten
			written, err = j.touch(ctx, o)
		default: // after a conflict, someone else has just stored it
			return untouched, nil
		}
		if err == nil && len(entries) > 0 && len(written.ManagedFields) == 0 && !j.restore(ctx, written, entries) {
			return erased, nil
		}
		if !apierrors.IsConflict(err) || conflicts == maxConflicts {
			return did, err
		}
		var now *object
		err = retry(ctx, func() (err error) {
			now, err = j.resource(j.storage.Name).Namespace(o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
			return err
		})
		if err != nil {
			return untouched, err
		}
		o = now
	}
}

// checkEntries reads o in the versions of its entries. If the webhook cannot give those, a write would erase them all.
func (j *job) checkEntries(ctx context.Context, o *object, entries []metav1.ManagedFieldsEntry) error {
	seen := []string{j.storage.Name}
	for _, entry := range entries {
		_, version, _ := strings.Cut(entry.APIVersion, "/")
		if !j.hasWebhook() || slices.Contains(seen, version) {
			continue
		}
		seen = append(seen, version)
		err := retry(ctx, func() error {
			_, err := j.resource(version).Namespace(o.Namespace).Get(ctx, o.Name, metav1.GetOptions{})
			return err
		})
		if err != nil {
			return fmt.Errorf("read it as %s, which its managedFields name: %w", version, err)
		}
	}
	return nil
}

// restore gives o its managedFields back, and reports whether the server kept them. It discards them all
// when an object does not fit the version of one, as happens once it has a field that only the storage version has.
// Without a webhook a field has one path in every version, so the entries can name the storage version instead.
func (j *job) restore(ctx context.Context, o *object, entries []metav1.ManagedFieldsEntry) bool {
	if j.hasWebhook() {
		return false
	}
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].APIVersion = j.crd.Spec.Group + "/" + j.storage.Name
	}
	written, err := j.patch(ctx, o, entries)
	return err == nil && len(written.ManagedFields) > 0
}

// touch changes nothing in o. It goes through the status where there is one, which few admission webhooks watch.
func (j *job) touch(ctx context.Context, o *object) (*object, error) {
	if sub := j.storage.Subresources; sub != nil && sub.Status != nil {
		if written, err := j.patch(ctx, o, nil, "status"); !apierrors.IsForbidden(err) {
			return written, err
		}
	}
	return j.patch(ctx, o, nil)
}

// patch writes o if it is still as it was read, with other managedFields if they are given, and returns the result.
func (j *job) patch(ctx context.Context, o *object, entries []metav1.ManagedFieldsEntry, subresources ...string) (*object, error) {
	if j.Mode == ReadOnly {
		return o, nil
	}
	var patch struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.ManagedFields = o.ResourceVersion, entries
	data, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	objects := j.resource(j.storage.Name).Namespace(o.Namespace)
	var now *object
	err = j.commit(ctx, func(ctx context.Context) (err error) {
		now, err = objects.Patch(ctx, o.Name, types.MergePatchType, data, j.patchOptions(), subresources...)
		return err
	}, func(ctx context.Context) (made bool, err error) {
		now, err = objects.Get(ctx, o.Name, metav1.GetOptions{})
		if apply.AbsentName(err) == o.Name {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		_, stale := j.keptEntries(now.ManagedFields)
		return now.ResourceVersion != o.ResourceVersion && !stale, nil
	})
	return now, err
}

// keptEntries returns the entries without those of retired versions, and whether there were any.
func (j *job) keptEntries(entries []metav1.ManagedFieldsEntry) (kept []metav1.ManagedFieldsEntry, stale bool) {
	kept = slices.DeleteFunc(slices.Clone(entries), func(entry metav1.ManagedFieldsEntry) bool {
		_, version, _ := strings.Cut(entry.APIVersion, "/")
		return version != j.storage.Name && (slices.Contains(j.Retire, version) || !apihelpers.HasServedCRDVersion(j.crd, version))
	})
	if len(kept) == len(entries) {
		return kept, false
	}
	if len(kept) == 0 {
		// With no entry at all, the next apply would make the server invent a co-owner of every field.
		kept = append(kept, metav1.ManagedFieldsEntry{
			Manager: entries[0].Manager, Operation: entries[0].Operation, Time: new(metav1.Now()),
			APIVersion: j.crd.Spec.Group + "/" + j.storage.Name,
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:name":{}}}`),
		})
	}
	return kept, true
}
