package edit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	textedit "github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/compose"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/safefile"
)

var entriesPath = []string{"entries"}

// templateFile is a template that is being edited.
type templateFile struct {
	*Outcome
	*compose.Expansion // of the template as it was read
	doc                *textedit.Document
	pkg                string
	// verify, if set, says whether the edited template means what it should.
	verify func(*compose.Expansion) bool
}

func (p *planner) editTemplate(ctx context.Context, o *Outcome, op operation) error {
	name := o.Target.Template
	old, err := fs.ReadFile(o.Target.FS, name)
	text := old
	if len(o.Target.Catalogs) > 0 && errors.Is(err, fs.ErrNotExist) {
		text, err = o.Target.blank()
	}
	if err != nil {
		return err
	}
	x, err := p.expand(ctx, o.Target, text)
	if err != nil {
		return err
	}
	file, err := textedit.Open(name, text, fbc.YAML)
	if err != nil {
		return err
	}
	f := &templateFile{Outcome: o, Expansion: x, doc: file.Documents[0]}
	original := f.doc.Text
	if err := f.apply(op); errors.Is(err, textedit.ErrShape) {
		return f.uneditable()
	} else if err != nil {
		return err
	}
	if text, err = file.Bytes(); err != nil {
		return err
	}
	after := x
	if !bytes.Equal(text, old) {
		if after, err = p.expand(ctx, o.Target, text); err != nil {
			return fmt.Errorf("the edited template would not render: %w", err)
		}
		if f.verify != nil && !f.verify(after) {
			return f.uneditable()
		}
		o.Files = []safefile.Change{{Path: name, Old: old, New: text}}
	}
	for _, comment := range f.doc.LostComments(original) {
		o.Notes = append(o.Notes, fmt.Sprintf("%s loses the comment %q", name, comment))
	}
	was, now := ofPackage(x.Blobs, f.pkg), ofPackage(after.Blobs, f.pkg)
	if err = p.judge(ctx, o, was, now); err == nil && after != x {
		err = p.judgePruned(o.Target, was, now)
	}
	if x.Template.Schema != fbc.SchemaSemver {
		return err
	}
	for i := range o.Warnings {
		if o.Warnings[i].Rule == unreachable {
			o.Warnings[i].Remedy = "a semver template has edges only within one tier and major version, " +
				"so any other needs a basic template"
		}
	}
	if errors.Is(err, errStrands) {
		return fmt.Errorf("a semver template cannot express this, since it has edges only from the bundles that it lists; %w", err)
	}
	return err
}

func (f *templateFile) uneditable() error {
	return diag.Errorf(f.doc.Pos, "the template cannot be edited line by line; "+
		"write out the YAML anchors and merge keys that the change touches, or make it by hand")
}

// expand reads a project's template as generating it does, and any other as rendering it does.
func (p *planner) expand(ctx context.Context, target Target, text []byte) (*compose.Expansion, error) {
	t, err := compose.Parse(target.Template, bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	if t.Schema == fbc.SchemaSemver && len(t.Images()) == 0 {
		return &compose.Expansion{Template: t}, nil
	}
	bundles := p.bundles
	bundles.Form, bundles.KeepHost = compose.AnyForm, false
	expand := t.Expand
	if len(target.Catalogs) > 0 {
		expand = t.ExpandLive
	}
	x, err := expand(ctx, &bundles)
	if err != nil {
		return nil, err
	}
	for _, image := range slices.Sorted(maps.Keys(x.ByImage)) {
		p.remember(image, x.ByImage[image])
	}
	return x, nil
}

func (f *templateFile) apply(op operation) (err error) {
	if f.pkg, err = op.packageIn(f.Blobs); err != nil {
		return err
	}
	switch f.Template.Schema {
	case fbc.SchemaSemver:
		return op.editSemver(f)
	case fbc.SchemaSubstitutes:
		return op.editSubstitutes(f)
	}
	return f.editEntries(op, f.Target)
}

// editEntries applies op to the blobs that the template lists.
func (f *templateFile) editEntries(op operation, t Target) error {
	change, err := op.change(t, ofPackage(f.Entries, f.pkg))
	if err != nil {
		return err
	}
	f.Steps = change.Steps
	return f.setEntries(change)
}

// setEntries makes the template's entries of the package those of change.
func (f *templateFile) setEntries(change *compose.Change) error {
	f.Notes = append(f.Notes, change.Notes...)
	f.verify = func(after *compose.Expansion) bool {
		others := slices.DeleteFunc(slices.Clone(f.Entries), func(b catalog.Blob) bool { return b.Package == f.pkg })
		return differenceOf(slices.Concat(others, change.Blobs), after.Entries).empty()
	}
	d, listed := differenceOf(ofPackage(f.Entries, f.pkg), change.Blobs), slices.Clone(f.Entries)
	index := func(b catalog.Blob) int {
		return slices.IndexFunc(listed, func(other catalog.Blob) bool { return identify(other) == identify(b) })
	}
	for _, c := range d.changed {
		if err := editBlob(f.doc, item(entriesPath, index(c.old)), c); err != nil {
			return err
		}
	}
	for _, b := range d.removed {
		i := index(b)
		if err := f.doc.Remove(entriesPath, i); err != nil {
			return err
		}
		listed = slices.Delete(listed, i, i+1)
	}
	for _, b := range d.added {
		at := len(listed)
		if !f.Target.Placement.Literal {
			at = positionAmong(listed, b)
		}
		if err := f.insert(listed, at, b); err != nil {
			return err
		}
		listed = slices.Insert(listed, at, b)
	}
	return nil
}

// positionAmong puts a blob after the last of its kind, and a channel in order of name if the others are.
// Where kinds are mixed, as the community pipeline leaves them, it goes last.
func positionAmong(listed []catalog.Blob, blob catalog.Blob) int {
	isKin := func(b catalog.Blob) bool { return b.Schema == blob.Schema && b.Package == blob.Package }
	first := slices.IndexFunc(listed, isKin)
	if first < 0 {
		return len(listed)
	}
	end := first
	for end < len(listed) && isKin(listed[end]) {
		end++
	}
	if slices.ContainsFunc(listed[end:], isKin) {
		return len(listed)
	}
	if kin := listed[first:end]; blob.Schema == fbc.SchemaChannel && slices.IsSortedFunc(kin, compareRendered) {
		at, _ := slices.BinarySearchFunc(kin, blob, compareRendered)
		return first + at
	}
	return end
}

// insert writes a blob with the keys, and the order of keys, of the last of its kind.
func (f *templateFile) insert(listed []catalog.Blob, at int, blob catalog.Blob) error {
	order := []string{"schema", "name", "package", "image"}
	var like []string
	for i, b := range slices.Backward(listed) {
		if b.Schema == blob.Schema {
			like = f.doc.Keys(item(entriesPath, i))
			order = slices.Concat(like, order)
			break
		}
	}
	if blob.Schema != fbc.SchemaBundle {
		return f.doc.Insert(entriesPath, at, jsontext.Value(blob.JSON), order...)
	}
	stub := fbc.Bundle{Schema: blob.Schema, Image: imageOf(blob)}
	if slices.Contains(like, "name") {
		stub.Name = blob.Name
	}
	return f.doc.Insert(entriesPath, at, stub, order...)
}

func imageOf(blob catalog.Blob) string {
	return cmp.Or(fbc.Decode(blob.JSON, nil).Bundle, &fbc.Bundle{}).Image
}
