// Package bundle reads, checks and re-releases registry+v1 operator bundles.
//
// A bundle is a manifests directory that contains one ClusterServiceVersion (CSV), and a metadata
// directory that names the package. It is read from an [fs.FS], so it can be on disk, in memory or
// in an image. [Validate] checks a bundle, [Load] and [Render] give its entry in a catalog, and
// [Rerelease] makes its next release.
package bundle

import (
	"errors"
	"io/fs"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/diag"
	registryv1 "github.com/purser/purser/internal/olm/bundle"
	"github.com/purser/purser/internal/olm/bundle/gate"
	"github.com/purser/purser/internal/olm/openshift"
	"github.com/purser/purser/manifest"
)

// Bundle describes a bundle that [Load] has read. It is read-only.
type Bundle struct {
	Package string
	Name    string // the name of the CSV
	// Version and Release are as written in the CSV, and need not be valid. Release may be empty.
	Version, Release string
	// CSV is the first ClusterServiceVersion in Manifests.
	CSV *manifest.Manifest
	// Manifests holds the objects in the manifests directory, in order of file name.
	Manifests []*manifest.Manifest
	// Ignored lists the content of the manifests directory that opm and [Render] leave out of a
	// catalog, such as subdirectories and files that do not parse.
	Ignored []*diag.PosError

	content *registryv1.Bundle
}

// Load reads the bundle at the root of fsys, and does not use fsys afterwards. It fails if the
// bundle has no CSV or no package name; the error then joins one [*diag.PosError] for each cause.
func Load(fsys fs.FS) (*Bundle, error) {
	b, err := registryv1.Load(fsys)
	if err != nil {
		return nil, err
	}
	return &Bundle{
		Package: b.Package, Name: b.Name, Version: b.Version, Release: b.Release,
		CSV: b.CSV, Manifests: b.Manifests, Ignored: b.LeftOut(), content: b,
	}, nil
}

// RenderOptions configure [Render].
type RenderOptions struct {
	// Image is the reference under which the bundle is published. It may be empty.
	Image string
}

// Render returns the olm.bundle blob that "opm render" produces for b.
func Render(b *Bundle, opts RenderOptions) (catalog.Blob, error) {
	if b == nil || b.content == nil {
		return catalog.Blob{}, errors.New("the bundle to render must come from Load")
	}
	return b.content.Blob(opts.Image)
}

// ValidateOptions say where a bundle must run. The zero value checks every rule, for OLMv0 on whichever
// versions of OpenShift suit the bundle.
type ValidateOptions struct {
	// OLMv1 makes an error of what only OLMv1 refuses, which is otherwise a note.
	OLMv1 bool
	// OpenShiftVersion, such as "4.21", makes an error of what that version cannot install.
	OpenShiftVersion string
}

// Validate returns the problems of the bundle at the root of fsys, in order of location. A bundle
// that does not load is reported by findings, not by the error.
func Validate(fsys fs.FS, opts ValidateOptions) ([]diag.Finding, error) {
	if fsys == nil {
		return nil, registryv1.ErrNilFS
	}
	target := gate.Options{OLMv1: opts.OLMv1}
	if opts.OpenShiftVersion != "" {
		version, err := openshift.ParseVersion(opts.OpenShiftVersion)
		if err != nil {
			return nil, err
		}
		target.OpenShift = version
	}
	return gate.Validate(fsys, target), nil
}

// Rules returns the rules of [Validate].
func Rules() []diag.Rule { return gate.Rules() }
