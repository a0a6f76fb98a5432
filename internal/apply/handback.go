package apply

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// applyAfterTakeover makes both writes. If either fails, the fields go back to their owners.
func (e *Engine) applyAfterTakeover(f Flight, s *step) error {
	before := s.result.Live
	err := e.commitTakeover(f, s)
	taken := err == nil
	if taken {
		err = e.commitApply(f, s)
	}
	if err == nil || !taken && !s.result.Unconfirmed {
		return err
	}
	stuck := poll(f.Cleanup, briefly, func() error { return e.handBack(f.Cleanup, s, before) })
	if stuck != nil && s.result.Written {
		err = fmt.Errorf("%w; the fields that were taken over could not be given back to their owners: %s", err, stuck.Error())
	}
	return err
}

// handBack undoes the takeover of before, except for the fields that someone has written since.
func (e *Engine) handBack(ctx context.Context, s *step, before *unstructured.Unstructured) error {
	live, err := e.get(ctx, s.resource, s.result.Ref)
	if err != nil {
		return err
	}
	s.result.observe(live)
	if live == nil || live.GetUID() != before.GetUID() {
		return nil
	}
	was, is := ownershipOf(before, e.options.FieldManager), ownershipOf(live, e.options.FieldManager)
	// A takeover leaves our entry without a time, and an apply gives it one.
	held := is.ours.Intersection(s.handover.taken)
	if is.entry.Time != nil || held.Empty() {
		return nil
	}
	owners := slices.Clone(is.others)
	for _, earlier := range was.others {
		lost := earlier.fields.Difference(earlier.fields.RecursiveDifference(held)).
			RecursiveDifference(s.handover.taken.Difference(held))
		i := slices.IndexFunc(owners, func(o owner) bool {
			return o.Manager == earlier.Manager && o.Operation == earlier.Operation && o.APIVersion == earlier.APIVersion
		})
		if i < 0 {
			owners = append(owners, owner{earlier.ManagedFieldsEntry, lost})
		} else {
			owners[i].fields = owners[i].fields.Union(lost)
		}
	}
	entries := slices.Concat(is.subresources, entriesOf(append(owners, owner{was.entry, was.ours.Intersection(is.ours)})))
	if len(entries) == 0 {
		entries = []metav1.ManagedFieldsEntry{{}} // the server ignores an empty list
	}
	_, err = e.setOwners(ctx, s, live, entries)
	return err
}
