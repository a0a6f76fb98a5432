package affected

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/imageref"
)

type identity struct{ schema, pkg, name string }

// evidence is what one blob shows of the image.
type evidence struct {
	identity
	pos diag.Pos
	err error

	// images are the references by which a bundle carries the image, and possible
	// those that only a registry could compare with it.
	images, possible []string
	// mentions are those in annotations and descriptions.
	mentions []string
	// silent says that the blob shows no image but the bundle's own.
	silent bool
}

// examine is safe for concurrent use.
func examine(image imageref.Ref, b *fbc.Blob) *evidence {
	e := &evidence{identity: identity{b.Schema, b.PackageName, b.Name}, pos: b.Locate()}
	if b.Bundle == nil {
		return e
	}
	e.silent = len(b.Bundle.RelatedImages) == 0 && !b.Bundle.Has(fbc.TypeObject)
	e.compare(image, b.Bundle.Image, true)
	for _, related := range b.Bundle.RelatedImages {
		e.compare(image, related.Image, true)
	}
	for _, p := range b.Bundle.Properties {
		switch p.Type {
		case fbc.TypeCSVMetadata:
			e.findMention(image, string(p.Value))
		case fbc.TypeObject:
			if err := e.searchObject(image, p.Value); err != nil {
				e.err = diag.Errorf(e.pos, "an embedded manifest of %q cannot be read: %w", b.Name, err)
			}
		}
	}
	if e.silent {
		e.images = append(e.images, e.mentions...) // there is no better evidence
	}
	slices.Sort(e.images)
	e.images = slices.Compact(e.images)
	return e
}

// compare records the references in text. Unless text is known to be an image, a repository
// without a tag or digest is left out, since it may be any word.
func (e *evidence) compare(image imageref.Ref, text string, isImage bool) {
	for _, o := range image.FindRelated(text) {
		switch {
		case !isImage && !looksLikeImage(o, text):
		case image.Covers(o.Ref):
			e.images = append(e.images, o.String())
		case image.MayCover(o.Ref):
			e.possible = append(e.possible, o.String())
		}
	}
}

func looksLikeImage(o imageref.Occurrence, text string) bool {
	if o.Repository == "" {
		return strings.Contains(text[o.Start:o.End], ":") // and so is not a checksum
	}
	return !o.IsRepository()
}

func (e *evidence) findMention(image imageref.Ref, text string) {
	for _, o := range image.FindRelated(text) {
		if looksLikeImage(o, text) && image.Covers(o.Ref) {
			e.mentions = append(e.mentions, o.String())
		}
	}
}

// searchObject finds the images that relatedImages can lack, such as an operand's in an environment variable.
func (e *evidence) searchObject(image imageref.Ref, value jsontext.Value) error {
	var object fbc.Object
	if err := json.Unmarshal(value, &object, fbc.Loose); err != nil {
		return err
	}
	if len(object.Data) == 0 {
		return errors.New("it has no data")
	}
	if !image.MayBeIn(string(object.Data)) {
		return nil
	}
	data, err := fbc.ManifestJSON(object.Data)
	if err != nil {
		return err
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("it is not valid JSON: %w", err)
		}
		if token.Kind() != '"' {
			continue
		}
		text := token.String()
		if !image.MayBeIn(text) {
			continue
		}
		if at := dec.StackPointer(); at.LastToken() == "description" || jsontext.Pointer("/metadata").Contains(at) {
			e.findMention(image, text)
		} else {
			e.compare(image, text, at.LastToken() == "image")
		}
	}
}
