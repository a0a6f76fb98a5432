package edit

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/purser/purser/catalog"
	textedit "github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/fbc"
)

// difference is how the blobs of a package changed.
type difference struct {
	added, removed []catalog.Blob
	changed        []changedBlob
}

type changedBlob struct{ old, want catalog.Blob }

func differenceOf(before, after []catalog.Blob) difference {
	var d difference
	// Custom blobs need not differ in identity. They never change, and keep their order.
	left := map[identity][]catalog.Blob{}
	for _, b := range before {
		left[identify(b)] = append(left[identify(b)], b)
	}
	for _, b := range after {
		same := left[identify(b)]
		if len(same) == 0 {
			d.added = append(d.added, b)
			continue
		}
		if left[identify(b)] = same[1:]; !bytes.Equal(same[0].JSON, b.JSON) {
			d.changed = append(d.changed, changedBlob{same[0], b})
		}
	}
	for _, b := range before {
		if len(left[identify(b)]) > 0 {
			d.removed = append(d.removed, b)
		}
	}
	return d
}

func (d difference) empty() bool { return len(d.added)+len(d.removed)+len(d.changed) == 0 }

func under(path []string, steps ...string) []string { return slices.Concat(path, steps) }

func item(list []string, i int) []string { return under(list, strconv.Itoa(i)) }

// editBlob changes only the lines that differ in the channel or deprecations at path.
func editBlob(doc *textedit.Document, path []string, c changedBlob) error {
	list := under(path, "entries")
	old, want := fbc.Decode(c.old.JSON, nil), fbc.Decode(c.want.JSON, nil)
	switch {
	case old.Channel != nil:
		return editEntries(doc, list, old.Channel.Entries, want.Channel.Entries)
	case old.Deprecations != nil:
		_, err := removeItems(doc, list, old.Deprecations.Entries, func(d fbc.Deprecation) bool {
			return !slices.Contains(want.Deprecations.Entries, d)
		})
		return err
	}
	return textedit.ErrShape
}

// removeItems returns the items that are left.
func removeItems[T any](doc *textedit.Document, list []string, items []T, goes func(T) bool) ([]T, error) {
	var errs []error
	for i, value := range slices.Backward(items) {
		if goes(value) {
			errs = append(errs, doc.Remove(list, i))
		}
	}
	return slices.DeleteFunc(slices.Clone(items), goes), errors.Join(errs...)
}

// editEntries relies on entries never changing their order.
func editEntries(doc *textedit.Document, list []string, old, want []fbc.Entry) error {
	wanted := map[string]bool{}
	for _, e := range want {
		wanted[e.Name] = true
	}
	old, err := removeItems(doc, list, old, func(e fbc.Entry) bool { return !wanted[e.Name] })
	putComments := takeEdgeComments(doc, list, old, want)
	defer putComments()
	errs := []error{err}
	for i, entry := range want {
		if len(old) == 0 || old[0].Name != entry.Name {
			errs = append(errs, doc.Insert(list, i, entry))
			continue
		}
		at := item(list, i)
		errs = append(errs,
			editString(doc, at, "replaces", old[0].Replaces, entry.Replaces),
			editString(doc, at, "skipRange", old[0].SkipRange, entry.SkipRange),
			editSkips(doc, at, old[0].Skips, entry.Skips))
		old = old[1:]
	}
	return errors.Join(errs...)
}

func editString(doc *textedit.Document, entry []string, key, old, want string) error {
	switch want {
	case old:
		return nil
	case "":
		return doc.Delete(entry, key)
	}
	if doc.IsJSON {
		return doc.Set(entry, key, want, "skips", "replaces", "name")
	}
	return doc.Set(entry, key, want, "replaces", "name")
}

func editSkips(doc *textedit.Document, entry, old, want []string) error {
	switch {
	case slices.Equal(old, want):
		return nil
	case len(want) == 0:
		return doc.Delete(entry, "skips")
	case len(old) == 0 && doc.IsJSON:
		return doc.Set(entry, "skips", want, "replaces", "name")
	case len(old) == 0:
		return doc.Set(entry, "skips", want)
	}
	list := under(entry, "skips")
	kept, err := removeItems(doc, list, old, func(name string) bool { return !slices.Contains(want, name) })
	if len(want) < len(kept) || !slices.Equal(kept, want[:len(kept)]) {
		return doc.Set(entry, "skips", want)
	}
	errs := []error{err}
	for _, name := range want[len(kept):] {
		errs = append(errs, doc.Append(list, name))
	}
	return errors.Join(errs...)
}
