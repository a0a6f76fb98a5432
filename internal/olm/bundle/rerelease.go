package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/release"
)

// ErrNoNextRelease says that the bundle's own release cannot be incremented.
var ErrNoNextRelease = errors.New("cannot determine the next release")

// Rereleased is a bundle's next release.
type Rereleased struct {
	Base, Name string // the old bundle's name and the new one's
	// Files holds every file of the new bundle. Only the CSV differs from the old.
	Files map[string][]byte
	// Executable names those of Files that have execute permission.
	Executable []string
}

// Rerelease makes release r of the bundle at the root of fsys, or its next
// release if r is zero. A freshmaker rebuild loses its build metadata and its
// annotation, which cannot be combined with a release.
func Rerelease(fsys fs.FS, r release.Release) (*Rereleased, error) {
	b, err := Load(fsys)
	if err != nil {
		return nil, err
	}
	v, err := b.nextVersion(r)
	if err != nil {
		return nil, err
	}
	next := &Rereleased{Base: b.Name, Name: release.BundleName(b.Package, v), Files: map[string][]byte{}}
	if next.Name != strings.ToLower(next.Name) {
		return nil, fmt.Errorf("%q is not a valid object name because it contains uppercase letters", next.Name)
	}
	if err := next.copyFiles(fsys); err != nil {
		return nil, err
	}
	next.Files[b.CSV.Pos.File], err = b.editCSV(next.Name, v)
	if err != nil {
		return nil, err
	}
	return next, nil
}

func (b *Bundle) nextVersion(r release.Release) (release.Version, error) {
	v, err := release.ParseVersion(b.Version)
	if err != nil {
		return v, &diag.PosError{Pos: b.CSV.Locate("spec", "version"), Err: err}
	}
	current, err := release.Parse(b.Release)
	if err != nil && r.IsZero() {
		return v, diag.Errorf(b.CSV.Locate("spec", "release"), "%w: %w", ErrNoNextRelease, err)
	}
	rebuild := b.Release == "" && !v.Release.IsZero()
	if rebuild {
		current = v.Release
	}
	switch {
	case r.IsZero():
		// After a rebuild such as 0.1718225063.p, counting starts at 1.
		r, _ = r.Next()
		if !rebuild || r.Compare(current) <= 0 {
			r, err = current.Next()
		}
		if err != nil {
			return v, fmt.Errorf("%w after %s: %w", ErrNoNextRelease, current, err)
		}
	case r.Compare(current) < 0, r == current && !rebuild:
		return v, fmt.Errorf("release %s would not supersede %q; it must be higher than %s", r, b.Name, current)
	}
	return v.Base().WithRelease(r), nil
}

func (r *Rereleased) copyFiles(fsys fs.FS) error {
	listing, err := fbc.ListAll(fsys)
	if err != nil {
		return err
	}
	if len(listing.Unreadable) > 0 {
		return listing.Unreadable[0]
	}
	for _, name := range listing.Files {
		if strings.HasPrefix(name, ".git/") {
			continue
		}
		r.Files[name], err = readFile(fsys, name)
		if err != nil {
			return err
		}
		info, err := fs.Stat(fsys, name)
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			r.Executable = append(r.Executable, name)
		}
	}
	return nil
}

// fieldChange sets a string in the CSV, or deletes it if value is empty.
type fieldChange struct {
	path       []string
	key, value string
}

func (b *Bundle) csvChanges(name string, v release.Version) ([]fieldChange, error) {
	annotations := []string{"metadata", "annotations"}
	changes := []fieldChange{{[]string{"metadata"}, "name", name}, {[]string{"spec"}, "release", v.Release.String()}}
	if base := v.Base().String(); base != b.Version {
		changes = append(changes, fieldChange{[]string{"spec"}, "version", base})
	}
	annotated, err := b.annotatedProperties()
	if err != nil {
		return nil, err
	}
	// An olm.package there would override the new release in every catalog.
	kept := slices.DeleteFunc(slices.Clone(annotated), func(p property) bool { return p.Type == fbc.TypePackage })
	if len(kept) < len(annotated) {
		text, err := fbc.Marshal(kept)
		if err != nil {
			return nil, err
		}
		changes = append(changes, fieldChange{annotations, propertiesAnnotation, string(text)})
	}
	if _, ok := b.CSV.Annotations[fbc.SubstitutesFor]; ok {
		changes = append(changes, fieldChange{annotations, fbc.SubstitutesFor, ""})
	}
	return changes, nil
}

func (b *Bundle) editCSV(name string, v release.Version) ([]byte, error) {
	changes, err := b.csvChanges(name, v)
	if err != nil {
		return nil, err
	}
	file, err := edit.Open(b.CSV.Pos.File, b.files[b.CSV.Pos.File], fbc.YAML)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(file.Documents, func(d *edit.Document) bool { return d.Pos == b.CSV.Pos })
	if i < 0 {
		return nil, diag.Errorf(b.CSV.Pos, "the %s is in a List; move it to its own file", fbc.KindCSV)
	}
	if err := apply(file.Documents[i], changes); err != nil {
		return nil, &diag.PosError{Pos: b.CSV.Pos, Err: err}
	}
	return file.Bytes()
}

// apply edits the text, and verifies that only the given fields have changed.
func apply(doc *edit.Document, changes []fieldChange) error {
	want, err := tree(doc)
	if err != nil {
		return err
	}
	for _, c := range changes {
		want = changed(want, c)
		if c.value == "" {
			err = doc.Delete(c.path, c.key)
		} else {
			err = doc.Set(c.path, c.key, c.value, "version")
		}
		if err != nil {
			break
		}
	}
	if got, _ := tree(doc); err != nil || !reflect.DeepEqual(got, want) {
		return errors.New("cannot edit the name, version or annotations without changing other fields; " +
			"remove YAML anchors from them, and use LF or CRLF line endings")
	}
	return nil
}

func tree(doc *edit.Document) (map[string]any, error) {
	data, err := doc.JSON()
	if err != nil {
		return nil, err
	}
	var object map[string]any
	err = json.Unmarshal(data, &object, fbc.Loose)
	return object, err
}

func changed(object map[string]any, c fieldChange) map[string]any {
	result := map[string]any{}
	maps.Copy(result, object)
	switch {
	case len(c.path) > 0:
		key := c.path[0]
		inner, _ := object[key].(map[string]any)
		c.path = c.path[1:]
		inner = changed(inner, c)
		result[key] = inner
		if len(inner) == 0 {
			delete(result, key)
		}
	case c.value == "":
		delete(result, c.key)
	default:
		result[c.key] = c.value
	}
	return result
}
