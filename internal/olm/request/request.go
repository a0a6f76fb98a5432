// Package request turns a ClusterExtension or a Subscription into a [catalog.Request]. It needs no
// cluster, and both the extension controller and "purser catalog resolve" use it.
//
// Start with [FromExtension] for an object, or [Read] for a file.
package request

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/text/suggest"
)

// Gates are the feature gates, under OLMv1's names. All are off by default.
type Gates struct {
	BundleReleaseSupport             bool
	SingleOwnNamespaceInstallSupport bool
}

// FromExtension returns what ext asks of the resolver, with the bundle in its status as the installed one.
func FromExtension(ext *olmv1.ClusterExtension, gates Gates) (catalog.Request, error) {
	filter := ext.Spec.Source.Catalog
	if filter == nil {
		return catalog.Request{}, errors.New("spec.source.catalog is missing")
	}
	policy := filter.UpgradeConstraintPolicy
	req := catalog.Request{
		OLM:            catalog.OLMv1,
		Package:        filter.PackageName,
		Channels:       filter.Channels,
		Version:        filter.Version,
		Release:        filter.Release,
		SelfCertified:  policy == olmv1.UpgradeConstraintPolicySelfCertified,
		ReleaseSupport: gates.BundleReleaseSupport,
	}
	if policy != "" && policy != olmv1.UpgradeConstraintPolicyCatalogProvided && !req.SelfCertified {
		return req, fmt.Errorf("upgradeConstraintPolicy is %q, and must be CatalogProvided or SelfCertified", policy)
	}
	if ext.Status.Install == nil {
		return req, nil
	}
	installed := ext.Status.Install.Bundle
	if r := installed.Release; r != nil && *r != "" {
		version, _, _ := strings.Cut(installed.Version, "+")
		installed.Version = version + "+" + *r
	}
	bundle, err := InstalledBundle(req.Package, installed.Name, installed.Version)
	if err != nil {
		return req, fmt.Errorf("status.install.bundle: %w", err)
	}
	req.Installed = bundle
	return req, nil
}

// Validate is [catalog.Request.Validate] with the flag that turns a missing feature gate on,
// which is the same for the controller and the command.
func Validate(req catalog.Request) error {
	err := req.Validate()
	if errors.Is(err, catalog.ErrReleaseSupportOff) {
		return fmt.Errorf("%w (--feature-gates BundleReleaseSupport=true)", err)
	}
	return err
}

// Caveats lists the parts of a request that next, the answer, ignores.
func Caveats(req catalog.Request, next *catalog.Bundle, sources []catalog.Source) (notes []string) {
	if req.OLM == catalog.OLMv0 && len(next.Requires) > 0 {
		notes = append(notes, next.Name+" has dependencies, which OLMv0 must also satisfy and purser does not resolve")
	}
	if !req.ReleaseSupport && strings.Contains(req.Version, "+") {
		notes = append(notes, fmt.Sprintf("version %q pins no release while the feature gate BundleReleaseSupport is off", req.Version))
	}
	var channels []string
	for _, s := range sources {
		if pkg := s.Catalog.Package(req.Package); pkg != nil {
			for _, c := range pkg.Channels {
				channels = append(channels, c.Name)
			}
		}
	}
	for _, name := range req.Channels {
		if !slices.Contains(channels, name) {
			notes = append(notes, fmt.Sprintf("channel %q is in no catalog, and is ignored%s", name, suggest.Hint(name, channels)))
		}
	}
	return notes
}
