package kinds

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/document/edit"
	"github.com/purser/purser/internal/safefile"
	"github.com/purser/purser/payload"
)

const allowlistVersion = 1

// Allowlist widens the table, and narrows the use of the CVO's generic handler.
type Allowlist struct {
	Version int `json:"version"`
	// Kinds admits further exact kinds.
	Kinds []Admission `json:"kinds"`
	// GenericUse holds who may still rely on the generic handler, and for what.
	GenericUse []Use `json:"genericUse"`

	locate func(...string) diag.Pos
}

// Admission lets in one kind that the table lacks.
type Admission struct {
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	Kind       string `json:"kind" yaml:"kind"`
	Owner      string `json:"owner" yaml:"owner"`
	Reason     string `json:"reason" yaml:"reason"`
}

// Use is one component's use of one kind.
type Use struct {
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	Kind       string `json:"kind" yaml:"kind"`
	Component  string `json:"component" yaml:"component"`
}

// UseOf returns the use that m makes.
func UseOf(m *payload.Manifest) Use { return Use{m.APIVersion, m.ID.Kind, ComponentOf(m)} }

// ComponentOf returns the component in m's file name or, where the name does not
// fit the form, as much of it as follows the run level.
func ComponentOf(m *payload.Manifest) string {
	if m.Component != "" {
		return m.Component
	}
	name := strings.TrimSuffix(m.File, path.Ext(m.File))
	name, _, _ = strings.Cut(cmp.Or(strings.TrimLeft(name, "0123456789_"), name), "_")
	return name
}

// IsGeneric reports whether the CVO hands m to its generic handler.
func IsGeneric(m *payload.Manifest) bool {
	row := Lookup(GVKOf(m))
	return row == nil || !row.CVOTyped
}

// Supports returns the row for m, or an [*UnsupportedError]. The row of an
// admitted kind has only its name.
func (a *Allowlist) Supports(m *payload.Manifest) (*Kind, error) {
	row := Lookup(GVKOf(m))
	switch {
	case row != nil && (!row.CreateOnly || m.CreateOnly() || m.Deletes()):
		return row, nil
	case a.Admits(m.APIVersion, m.ID.Kind):
		return &Kind{APIVersion: m.APIVersion, Name: m.ID.Kind, Namespaced: m.ID.Namespace != "", Owned: paths{"spec"}}, nil
	case row == nil:
		return nil, unsupported(m)
	}
	return nil, &UnsupportedError{
		Reason: row.String() + " is supported only as create-only, because reconciling it would undo the administrator's settings",
		Remedy: `add the annotation release.openshift.io/create-only: "true"`,
	}
}

// Admits reports whether the kinds section has the kind.
func (a *Allowlist) Admits(apiVersion, kind string) bool {
	return a != nil && slices.ContainsFunc(a.Kinds, func(k Admission) bool { return k.APIVersion == apiVersion && k.Kind == kind })
}

// Locate returns the location of an entry of a section.
func (a *Allowlist) Locate(section string, index int) diag.Pos {
	return a.locate(section, strconv.Itoa(index))
}

// ReadAllowlist reads the file at path.
func ReadAllowlist(path string) (*Allowlist, error) {
	doc, err := document.ReadOne(path)
	if err != nil {
		return nil, err
	}
	return DecodeAllowlist(doc)
}

// DecodeAllowlist validates and returns the allowlist in doc.
func DecodeAllowlist(doc document.Document) (*Allowlist, error) {
	if err := doc.RequireVersion("allowlist", allowlistVersion); err != nil {
		return nil, err
	}
	a := &Allowlist{locate: doc.Locator()}
	if err := doc.DecodeStrict(a); err != nil {
		return nil, err
	}
	var errs []error
	for i, k := range a.Kinds {
		errs = append(errs, checkEntry(a.Locate("kinds", i), "apiVersion, kind, owner and reason",
			k.APIVersion, k.Kind, k.Owner, k.Reason))
	}
	for i, u := range a.GenericUse {
		errs = append(errs, checkEntry(a.Locate("genericUse", i), "apiVersion, kind and component",
			u.APIVersion, u.Kind+u.Component, u.Kind, u.Component))
	}
	return a, errors.Join(errs...)
}

// checkEntry wants all values set, and the first two exact.
func checkEntry(pos diag.Pos, fields string, values ...string) error {
	if slices.ContainsFunc(values, func(v string) bool { return strings.TrimSpace(v) == "" }) {
		return diag.Errorf(pos, "the entry needs %s", fields)
	}
	if strings.ContainsAny(values[0]+values[1], "*?") {
		return diag.Errorf(pos, "wildcards are not supported; list each entry by its exact name")
	}
	return nil
}

// WriteAllowlist makes uses the genericUse of the file at path. All else in an
// existing file stays, comments included; a new one admits the kinds of base.
func WriteAllowlist(path string, base *Allowlist, uses []Use) error {
	read, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := read
	if len(read) == 0 {
		text, err = newAllowlistText(base)
	} else {
		_, err = ReadAllowlist(path)
	}
	if err != nil {
		return err
	}
	file, err := edit.Open(path, text, entryPerLine)
	if err != nil {
		return err
	}
	doc := file.Documents[0]
	old, err := DecodeAllowlist(doc.Document)
	if err != nil {
		return err
	}
	want, editErr := editUses(doc, old.GenericUse, uses)
	if got, err := DecodeAllowlist(doc.Document); editErr != nil || err != nil || !slices.Equal(got.GenericUse, want) {
		return diag.Errorf(doc.Pos, "genericUse cannot be edited in place; write it without YAML anchors, each entry beside its dash")
	}
	if text, err = file.Bytes(); err != nil {
		return err
	}
	_, err = safefile.Edit("", []safefile.Change{{Path: path, Old: read, New: text}})
	return err
}

// editUses leaves the entries that remain as they are, adds new ones last, and returns the new list.
func editUses(doc *edit.Document, old, uses []Use) ([]Use, error) {
	if len(old) == 0 || len(uses) == 0 {
		return uses, doc.Set(nil, "genericUse", uses)
	}
	path, list := []string{"genericUse"}, slices.Clone(old)
	var errs []error
	for _, use := range uses {
		if !slices.Contains(old, use) {
			list, errs = append(list, use), append(errs, doc.Append(path, use))
		}
	}
	for i, use := range slices.Backward(old) {
		if !slices.Contains(uses, use) {
			list, errs = slices.Delete(list, i, i+1), append(errs, doc.Remove(path, i))
		}
	}
	return list, errors.Join(errs...)
}

// entryPerLine turns JSON into YAML with a line for each use, so that changes are easy to review.
func entryPerLine(data []byte) ([]byte, error) {
	var root yamlnode.Node
	if err := yamlnode.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	for todo := []*yamlnode.Node{&root}; len(todo) > 0; todo = append(todo[1:], todo[0].Content...) {
		if n := todo[0]; n.Kind != yamlnode.MappingNode || n.Content[0].Value == "genericUse" {
			n.Style = 0
		}
		if n := todo[0]; n.Kind == yamlnode.ScalarNode {
			if err := n.Encode(n.Value); err != nil { // quotes words such as "on"
				return nil, err
			}
		}
	}
	text, err := yamlnode.Marshal(&root)
	return bytes.ReplaceAll(text, []byte("\n    - "), []byte("\n- ")), err
}

// newAllowlistText starts a file that admits the kinds of base, which may be nil.
func newAllowlistText(base *Allowlist) ([]byte, error) {
	var fresh struct {
		Version int
		Kinds   []Admission
	}
	fresh.Version = allowlistVersion
	if base != nil {
		fresh.Kinds = base.Kinds
	}
	var buf bytes.Buffer
	enc := yamlnode.NewEncoder(&buf)
	enc.SetIndent(2)
	err := enc.Encode(fresh)
	return buf.Bytes(), err
}
