package oci

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/distribution/reference"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/text/spelling"
	"github.com/purser/purser/manifest"
)

// Mirror is one entry of a mirror set. The public package image documents its fields.
type Mirror struct {
	Source  string   `json:"source"`
	Mirrors []string `json:"mirrors"`
	Policy  string   `json:"mirrorSourcePolicy"`
	ForTags bool     `json:"-"`
}

const neverContactSource = "NeverContactSource"

// mirrorFields says where each kind keeps its list.
var mirrorFields = map[string]string{
	"ImageDigestMirrorSet":     "imageDigestMirrors",
	"ImageTagMirrorSet":        "imageTagMirrors",
	"ImageContentSourcePolicy": "repositoryDigestMirrors",
}

// ReadMirrors reads the ImageDigestMirrorSets, ImageTagMirrorSets and ImageContentSourcePolicies of a file.
func ReadMirrors(file string, r io.Reader) ([]Mirror, error) {
	objects, err := manifest.Read(file, r)
	if err != nil {
		return nil, err
	}
	if len(objects.Manifests) == 0 {
		return nil, diag.Errorf(diag.Pos{File: file}, "the file contains no ImageDigestMirrorSet")
	}
	var mirrors []Mirror
	for _, m := range objects.Manifests {
		field, ok := mirrorFields[m.ID.Kind]
		if !ok {
			return nil, diag.Errorf(m.Pos,
				"%s is not an ImageDigestMirrorSet, ImageTagMirrorSet or ImageContentSourcePolicy", m.ID)
		}
		if err := spelling.Mirrors(field).Check(m); err != nil {
			return nil, err
		}
		var set struct {
			Spec map[string][]Mirror `json:"spec"`
		}
		if err := m.Decode(&set); err != nil {
			return nil, err
		}
		if len(set.Spec) > 0 && set.Spec[field] == nil {
			return nil, diag.Errorf(m.Locate("spec"), "%s has no spec.%s", m.ID, field)
		}
		for i, mirror := range set.Spec[field] {
			if err := mirror.validate(); err != nil {
				return nil, &diag.PosError{Pos: m.Locate("spec", field, strconv.Itoa(i)), Err: err}
			}
			mirror.ForTags = m.ID.Kind == "ImageTagMirrorSet"
			mirrors = append(mirrors, mirror)
		}
	}
	return mirrors, nil
}

func (m Mirror) validate() error {
	if m.Policy != "" && m.Policy != "AllowContactingSource" && m.Policy != neverContactSource {
		return errors.New("mirrorSourcePolicy must be AllowContactingSource or " + neverContactSource)
	}
	for _, scope := range append([]string{strings.TrimPrefix(m.Source, "*.")}, m.Mirrors...) {
		if _, err := reference.WithName(scope + "/x"); err != nil {
			return errors.New(strconv.Quote(scope) + " is not a registry or repository without scheme, tag and digest")
		}
	}
	return nil
}

// rest returns what follows m.Source in the name of a repository, if that is within it.
func (m Mirror) rest(repo string) (string, bool) {
	if domain, wildcard := strings.CutPrefix(m.Source, "*"); wildcard {
		host, path, _ := strings.Cut(repo, "/")
		return "/" + path, strings.HasSuffix(host, domain)
	}
	return strings.TrimPrefix(repo, m.Source), within(repo, m.Source)
}

// locations lists where to look for ref, in order. As on a cluster, only the most specific source counts. hint is for
// when none of them serves it.
func locations(ref reference.Named, mirrors []Mirror) (candidates []string, hint error) {
	_, byDigest := ref.(reference.Digested)
	var source, closest string // the most specific of those that serve ref, and of all
	for _, m := range mirrors {
		if _, ok := m.rest(ref.Name()); !ok {
			continue
		}
		if len(m.Source) > len(closest) {
			closest = m.Source
		}
		switch {
		case m.ForTags != byDigest && len(m.Source) > len(source):
			source = m.Source
		case !m.ForTags && !byDigest:
			hint = errors.New("digest mirrors do not serve tags: name the image by digest, or add an ImageTagMirrorSet")
		}
	}
	contactSource := true
	for _, m := range mirrors {
		// A cluster blocks the source as a whole, for tags and digests alike.
		if m.Policy == neverContactSource && len(m.Mirrors) > 0 && (m.Source == source || m.Source == closest) {
			contactSource = false
		}
		if m.Source != source || m.ForTags == byDigest {
			continue
		}
		rest, _ := m.rest(ref.Name())
		for _, mirror := range m.Mirrors {
			location := mirror + rest + strings.TrimPrefix(ref.String(), ref.Name())
			if !slices.Contains(candidates, location) {
				candidates = append(candidates, location)
			}
		}
	}
	if len(candidates) > 0 {
		hint = nil
	} else if !contactSource {
		hint = errors.Join(errors.New("no mirror serves it, and "+neverContactSource+" forbids its source"), hint)
	}
	if contactSource && !slices.Contains(candidates, ref.String()) {
		candidates = append(candidates, ref.String())
	}
	return candidates, hint
}
