package manifest

import (
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

// File is what one stream holds.
type File struct {
	// Manifests are in the stream's order, with the items of a List in its place.
	Manifests []*Manifest
	// Untidy lists what [Read] understood, but the Cluster Version Operator's
	// reader would refuse or misread.
	Untidy []*diag.PosError
	// Warnings are for top-level keys that repeat, as when a "---" is missing.
	// Manifests has what Kubernetes reads there: the last value of each key.
	Warnings []diag.Finding
}

// Read reads a stream of YAML documents or JSON objects, which is called name in
// positions. Every object needs a kind and a name. The error joins one
// [*diag.PosError] for each bad document; the good ones are returned with it.
func Read(name string, r io.Reader) (File, error) {
	var file File
	if r == nil {
		return file, diag.Errorf(diag.Pos{File: name}, "the reader is nil")
	}
	stream, err := document.Split(name, r)
	if stream.Misread != nil {
		file.Untidy = append(file.Untidy, stream.Misread)
	}
	var errs []error
	for _, doc := range stream.Documents {
		data, err := doc.JSON()
		if err != nil {
			errs = append(errs, err)
		} else if string(data) != "null" {
			errs = append(errs, file.add(&Manifest{Pos: doc.Pos, json: data, locator: lazyLocator(doc)})...)
			for _, repeat := range doc.Repeats() {
				file.Warnings = append(file.Warnings, repeat.Finding(nameOf))
			}
		}
	}
	return file, errors.Join(append(errs, err)...)
}

func nameOf(field func(...string) string) (object, subject string) {
	id := ID{Kind: field("kind"), Namespace: field("metadata", "namespace"), Name: field("metadata", "name")}
	if id.Kind == "" || id.Name == "" {
		return "", ""
	}
	if group, _, ok := strings.Cut(field("apiVersion"), "/"); ok {
		id.Group = group
	}
	return id.String(), id.String()
}

type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string `json:"name"`
		Namespace   string `json:"namespace"`
		Annotations any    `json:"annotations"`
	} `json:"metadata"`
	Items jsontext.Value `json:"items"`
}

// add fills in m from its JSON and appends it, or its items if it is a list.
func (f *File) add(m *Manifest) []error {
	var h header
	if err := m.Decode(&h); err != nil {
		return []error{err}
	}
	switch {
	case h.Kind == "":
		return []error{diag.Errorf(m.Pos, "the document has no kind")}
	case h.Metadata.Name == "" && strings.HasSuffix(h.Kind, "List") && h.Items != nil:
		return f.addItems(m)
	case h.Metadata.Name == "":
		return []error{diag.Errorf(m.Pos, "the %s has no metadata.name", h.Kind)}
	case strings.Count(h.APIVersion, "/") > 1:
		return []error{diag.Errorf(m.Locate("apiVersion"), "apiVersion %q is not GROUP/VERSION", h.APIVersion)}
	}
	m.APIVersion = h.APIVersion
	m.ID = ID{Kind: h.Kind, Namespace: h.Metadata.Namespace, Name: h.Metadata.Name}
	if group, _, ok := strings.Cut(h.APIVersion, "/"); ok {
		m.ID.Group = group
	}
	annotations, isMap := h.Metadata.Annotations.(map[string]any)
	m.Annotations, m.Unquoted = stringMap(annotations)
	m.AnnotationsNotMap = !isMap && h.Metadata.Annotations != nil
	f.Manifests = append(f.Manifests, m)
	return nil
}

func (f *File) addItems(list *Manifest) []error {
	var body struct {
		Items []jsontext.Value `json:"items"`
	}
	if err := list.Decode(&body); err != nil {
		return []error{err}
	}
	f.Untidy = append(f.Untidy, &diag.PosError{Pos: list.Pos, Err: errors.New("because it holds a List, the file would be refused")})
	var errs []error
	for i, item := range body.Items {
		path := []string{"items", strconv.Itoa(i)}
		errs = append(errs, f.add(&Manifest{
			Pos:     list.Locate(path...),
			json:    item,
			locator: list.locator,
			prefix:  slices.Concat(list.prefix, path),
		})...)
	}
	return errs
}

func stringMap(values map[string]any) (strs map[string]string, unquoted []string) {
	if values == nil {
		return nil, nil
	}
	strs = make(map[string]string, len(values))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, ok := values[key].(string)
		if !ok && values[key] != nil {
			unquoted = append(unquoted, key)
		}
		strs[key] = text
	}
	if unquoted != nil {
		return nil, unquoted
	}
	return strs, nil
}
