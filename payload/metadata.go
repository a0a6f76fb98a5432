package payload

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/blang/semver/v4"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/document"
)

const (
	metadataFile = "release-metadata"
	imagesFile   = "image-references"
	metadataKind = "cincinnati-metadata-v0"
)

// readMetadata reads the release's version and images from dir.
func (p *Payload) readMetadata(fsys fs.FS, dir string) {
	if !exists(fsys, dir) {
		return
	}
	for _, step := range []struct {
		name string
		read func(document.Document) error
	}{{metadataFile, p.readVersion}, {imagesFile, p.readImages}} {
		name := path.Join(dir, step.name)
		if !exists(fsys, name) {
			p.problems = append(p.problems, missing(name))
			continue
		}
		stream, err := document.ReadFile(fsys, name)
		if err == nil && len(stream.Documents) != 1 {
			err = diag.Errorf(diag.Pos{File: name}, "the file must hold one document, not %d", len(stream.Documents))
		}
		if err == nil {
			err = step.read(stream.Documents[0])
		}
		if err != nil {
			p.problems = append(p.problems, unreadable(diag.Pos{File: name}, err))
		} else if step.name == metadataFile {
			p.requirePlainJSON(fsys, name)
		}
	}
}

// requirePlainJSON notes a release-metadata that only we can read: the CVO gives
// it straight to a JSON parser.
func (p *Payload) requirePlainJSON(fsys fs.FS, name string) {
	if raw, err := fs.ReadFile(fsys, name); err == nil && !json.Valid(raw) {
		f := misread(&diag.PosError{
			Pos: diag.Pos{File: name, Line: 1},
			Err: errors.New("because it is not plain JSON (a byte order mark, a comment or YAML), the file would be refused"),
		})
		f.Remedy = "save it as JSON in UTF-8 with no byte order mark"
		p.problems = append(p.problems, f)
	}
}

func (p *Payload) readVersion(doc document.Document) error {
	var metadata struct {
		Kind    string `json:"kind"`
		Version string `json:"version"`
	}
	if err := doc.Decode(&metadata); err != nil {
		return err
	}
	if metadata.Kind != metadataKind {
		return diag.Errorf(doc.Locate("kind"), "kind is %q but must be %q", metadata.Kind, metadataKind)
	}
	version, err := semver.Parse(metadata.Version)
	if err != nil {
		return diag.Errorf(doc.Locate("version"), "version %q is not a semantic version: %w", metadata.Version, err)
	}
	p.Version, p.major = metadata.Version, &version.Major
	return nil
}

func (p *Payload) readImages(doc document.Document) error {
	var stream struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			Tags []struct {
				Name        string `json:"name"`
				Annotations struct {
					Versions string `json:"io.openshift.build.versions"`
				} `json:"annotations"`
				From struct {
					Kind string `json:"kind"`
					Name string `json:"name"`
				} `json:"from"`
			} `json:"tags"`
		} `json:"spec"`
	}
	if err := doc.Decode(&stream); err != nil {
		return err
	}
	if stream.Kind != "ImageStream" {
		return diag.Errorf(doc.Locate("kind"), "kind is %q but must be ImageStream", stream.Kind)
	}
	if p.Version != "" && stream.Metadata.Name != p.Version {
		return diag.Errorf(doc.Locate("metadata", "name"), "the name %q must equal the release's version, %s", stream.Metadata.Name, p.Version)
	}
	p.images, p.versions = map[string]string{}, map[string]string{}
	for _, tag := range stream.Spec.Tags {
		for pair := range strings.SplitSeq(tag.Annotations.Versions, ",") {
			if name, version, ok := strings.Cut(strings.TrimSpace(pair), "="); ok && p.versions[name] == "" {
				p.versions[name] = version
			}
		}
		if tag.From.Kind == "DockerImage" {
			p.images[tag.Name] = tag.From.Name
		}
	}
	return nil
}
