package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/openshift"
)

const packageAnnotation = "operators.operatorframework.io.bundle.package.v1"

// metadataFile is any file of the metadata directory: opm identifies them by content, not by name.
type metadataFile struct {
	Annotations struct {
		Package string `json:"operators.operatorframework.io.bundle.package.v1"`
	} `json:"annotations"`
	Dependencies []property `json:"dependencies"`
	Properties   []property `json:"properties"`
}

func (b *Bundle) readMetadata(fsys fs.FS) error {
	files, _, err := list(fsys, metadataDir)
	if err != nil {
		return err
	}
	var errs []error
	for _, name := range files {
		// opm ignores a file that it cannot read, and with it the bundle's
		// dependencies. We do so only for files that are clearly something else.
		err := b.readMetadataFile(fsys, name)
		switch stem := strings.TrimSuffix(path.Base(name), path.Ext(name)); {
		case err == nil:
		case stem == "annotations":
			errs = append(errs, err)
		case stem == "dependencies" || stem == "properties":
			b.Ignored = append(b.Ignored, LocatedErrors(name, err)...)
		}
	}
	if b.Package == "" && len(errs) == 0 {
		return diag.Errorf(diag.Pos{File: path.Join(metadataDir, "annotations.yaml")},
			"no file in %s has the annotation %s", metadataDir, packageAnnotation)
	}
	return errors.Join(errs...)
}

func (b *Bundle) readMetadataFile(fsys fs.FS, name string) error {
	data, err := readFile(fsys, name)
	if err != nil {
		return err
	}
	stream, err := document.Split(name, bytes.NewReader(data))
	if len(stream.Documents) == 0 {
		return err
	}
	doc := stream.Documents[0]
	text, err := doc.JSON()
	if err != nil {
		return err
	}
	for _, repeat := range doc.Repeats() {
		b.repeatedKeys = append(b.repeatedKeys, repeat.Finding(nil))
	}
	var file metadataFile
	locate := fbc.Locate(doc)
	if err := document.Unmarshal(text, &file, locate, fbc.Loose); err != nil {
		return err
	}
	if b.Package == "" && file.Annotations.Package != "" {
		b.Package, b.files[name] = file.Annotations.Package, data
		var all struct {
			Annotations map[string]jsontext.Value `json:"annotations"`
		}
		if err := document.Unmarshal(text, &all, locate, fbc.Loose); err != nil {
			return err
		}
		b.annotations, b.locateAnnotation = all.Annotations, locate.Under("annotations")
	}
	take := func(into *[]property, key string, found []property) {
		if len(*into) > 0 || len(found) == 0 {
			return
		}
		for i := range found {
			found[i].pos = locate(key, strconv.Itoa(i))
			if found[i].Type == openshift.MaxProperty {
				written, _ := doc.Unquoted(key, strconv.Itoa(i), "value")
				found[i].written = cmp.Or(written, string(found[i].Value))
			}
		}
		*into, b.files[name] = found, data
	}
	take(&b.dependencies, "dependencies", file.Dependencies)
	take(&b.properties, "properties", file.Properties)
	return nil
}

// Annotation returns an annotation of the metadata directory, and where it is or belongs. A value that is not
// a string is given as JSON, and null as an empty string.
func (b *Bundle) Annotation(key string) (value string, pos diag.Pos, found bool) {
	if b.annotations == nil {
		return "", diag.Pos{File: metadataDir}, false
	}
	raw, found := b.annotations[key]
	if found && json.Unmarshal(raw, &value) != nil {
		value = string(raw)
	}
	return value, b.locateAnnotation(key), found
}

// NestedAnnotations returns the keys of the annotations whose value is a list or a map, sorted.
func (b *Bundle) NestedAnnotations() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.annotations)), func(key string) bool {
		kind := b.annotations[key].Kind()
		return kind != '[' && kind != '{'
	})
}
