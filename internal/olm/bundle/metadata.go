package bundle

import (
	"bytes"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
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
		stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
		if err != nil && slices.Contains([]string{"annotations", "dependencies", "properties"}, stem) {
			errs = append(errs, err)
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
	}
	take := func(into *[]property, key string, found []property) {
		if len(*into) > 0 || len(found) == 0 {
			return
		}
		for i := range found {
			found[i].pos = locate(key, strconv.Itoa(i))
		}
		*into, b.files[name] = found, data
	}
	take(&b.dependencies, "dependencies", file.Dependencies)
	take(&b.properties, "properties", file.Properties)
	return nil
}
