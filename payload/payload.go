// Package payload reads an OpenShift release payload and selects from it as the
// Cluster Version Operator (CVO) does.
//
// A payload has two directories: manifests/, the CVO's own, whose files are
// templates, and release-manifests/, everyone else's. A flat directory counts as
// release-manifests/: with a release-metadata file it is a whole payload, and
// without one it is a single component's directory.
//
// [Load] reads a payload once. [Payload.Select] then gives a [Selection] for
// any [Target], with the reason for each manifest.
package payload

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/purser/purser/diag"
	"github.com/purser/purser/internal/payload/annotation"
	"github.com/purser/purser/internal/payload/cvo"
	"github.com/purser/purser/manifest"
)

const (
	ownDir     = "manifests"
	releaseDir = "release-manifests"
)

// Payload is a loaded payload. It is safe for concurrent use. One that does
// not come from [Load] has no manifests, and [Payload.Select] refuses it.
type Payload struct {
	// Version is that of release-metadata; it is empty for a component's directory.
	Version string
	// ReleaseVersion is the version whose CVO's rules apply: [Options.ReleaseVersion],
	// or else Version. Empty means the newest.
	ReleaseVersion string
	// PredatesProfiles reports a whole payload in which no manifest names a
	// profile. The rules on having annotations and on profiles are skipped for it.
	PredatesProfiles bool

	cvo      cvo.Version
	major    *uint64
	images   map[string]string
	files    []*file
	problems []problem
	names    vocabulary

	// versions has those that the release's images declare, such as that of kubernetes.
	versions map[string]string
	// overlayFiles is the result of OverlayFiles, and overlayImages the path of the overlay's image-references.
	overlayFiles  map[string]string
	overlayImages string
	// source and options are the arguments of Load, kept only if there is a base to load later.
	source  fs.FS
	options Options
}

var emptyPayload = sync.OnceValue(func() *Payload {
	p := &Payload{}
	p.learnNames()
	return p
})

// orEmpty replaces a nil or zero payload with one that knows the newest CVO's names.
func (p *Payload) orEmpty() *Payload {
	if p == nil || p.names.FeatureSets == nil {
		return emptyPayload()
	}
	return p
}

// OverlayFiles maps the name that each file of [Options.Overlay] and
// [Options.Base] has in the payload to the one that it has in positions.
func (p *Payload) OverlayFiles() map[string]string {
	paths := map[string]string{}
	maps.Copy(paths, p.orEmpty().overlayFiles)
	return paths
}

// Manifest is an object of a payload. A caller may build one around any [manifest.Manifest].
type Manifest struct {
	*manifest.Manifest
	// File is the base name that the manifest's file has in a release image. In a
	// lone component directory whose name is unknown, it is the name unchanged.
	File string
	// Level and Component come from the file's name, 0000_LEVEL_COMPONENT_...
	// Both are empty if it does not fit that form.
	Level, Component string
	// Own reports that the manifest comes from manifests/, the CVO's own directory.
	Own bool
	// Overlaid reports that it comes from [Options.Overlay].
	Overlaid bool

	// parsed caches the conditions of parsedFrom. A manifest that a caller builds has neither.
	parsed     annotation.Set
	parsedFrom *manifest.Manifest
}

func (m *Manifest) empty() bool { return m == nil || m.Manifest == nil }

func (m *Manifest) conditions() *annotation.Set {
	if m.parsedFrom == m.Manifest {
		return &m.parsed
	}
	return new(annotation.Of(m.Manifest))
}

// CreateOnly reports that the object is created if absent and never updated.
func (m *Manifest) CreateOnly() bool {
	return !m.empty() && strings.EqualFold(m.Annotations[annotation.CreateOnlyKey], "true")
}

// Deletes reports that the manifest is a deletion marker: its object is removed
// on update and never created. That wins over [Manifest.CreateOnly].
func (m *Manifest) Deletes() bool { return !m.empty() && m.Annotations[annotation.DeleteKey] == "true" }

// file is one manifest file.
type file struct {
	// path is the file's name in positions, and name the one that orders it.
	path, name    string
	own, overlaid bool
	// anonymous marks a name whose component is a stand-in.
	anonymous bool
	// unbuilt marks a file of a component's directory; build, if set, replaces its placeholders.
	unbuilt bool
	build   *build
	// references is its component's image-references, and pullSpecs those in the file that these do not cover.
	references *imageReferences
	pullSpecs  []pullSpec
	// template is set if the file has actions. What follows is then the result
	// for the default target.
	template  *fileTemplate
	manifests []*Manifest
	problems  []problem
}

var fileNameForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^0000_(\d+)_([a-zA-Z0-9]+(?:-[a-zA-Z0-9]+)*)_`)
})

func (f *file) wrap(m *manifest.Manifest) *Manifest {
	wrapped := &Manifest{Manifest: m, File: f.name, Own: f.own, Overlaid: f.overlaid, parsed: annotation.Of(m), parsedFrom: m}
	if parts := fileNameForm().FindStringSubmatch(f.name); parts != nil {
		wrapped.Level, wrapped.Component = parts[1], parts[2]
	}
	if f.anonymous {
		wrapped.File, wrapped.Component = path.Base(f.path), ""
	}
	return wrapped
}

// problem is something wrong with a file as a whole.
type problem struct {
	diag.Finding
	// fatal problems leave no selection to speak of.
	fatal bool
	// endless marks a template that ran into a limit.
	endless bool
	// advice marks what is of interest to a check, but not to a selection.
	advice bool
}

func findingsOf(problems []problem) []diag.Finding {
	var findings []diag.Finding
	for _, f := range problems {
		findings = append(findings, f.Finding)
	}
	return findings
}

// fatalError joins the problems that fail a load.
func fatalError(problems []problem) error {
	var errs []error
	for _, f := range problems {
		if f.fatal {
			errs = append(errs, &diag.PosError{Pos: f.Pos, Err: errors.New(f.Message)})
		}
	}
	return errors.Join(errs...)
}
