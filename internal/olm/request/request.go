// Package request turns a ClusterExtension or a Subscription into a [catalog.Request]. It needs no
// cluster, and both the extension controller and "purser catalog resolve" use it.
//
// Start with [FromExtension] for an object, or [Read] for a file.
package request

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/lookup"
	"github.com/purser/purser/internal/olm/requirement"
	"github.com/purser/purser/internal/text/suggest"
	"github.com/purser/purser/release"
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

// CatalogSelector tests a ClusterCatalog, by the value of its name label and its other labels.
type CatalogSelector func(name string, catalogLabels map[string]string) bool

// Selector returns the test of a ClusterExtension's filter, which may be nil.
func Selector(filter *olmv1.CatalogFilter) (CatalogSelector, error) {
	if filter == nil || filter.Selector == nil {
		return func(string, map[string]string) bool { return true }, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(filter.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.source.catalog.selector: %w", err)
	}
	return func(name string, catalogLabels map[string]string) bool {
		// The catalog's controller may not have put this label on yet.
		return selector.Matches(labels.Merge(catalogLabels, labels.Set{olmv1.MetadataNameLabel: name}))
	}, nil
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
		notes = append(notes, next.Name+" has dependencies, which OLMv0 must also satisfy; --dependencies resolves them")
	}
	if req.OLM == catalog.OLMv0 && requirement.Parse(next.Properties()).Deprecated {
		notes = append(notes, next.Name+" has the property olm.deprecated; if it was installed with it, "+
			"OLMv0 fails to resolve the whole namespace")
	}
	if !req.ReleaseSupport && strings.Contains(req.Version, "+") {
		notes = append(notes, fmt.Sprintf("version %q pins no release while the feature gate BundleReleaseSupport is off", req.Version))
	}
	var channels []string
	for _, s := range sources {
		if pkg := s.Catalog.Package(req.Package); pkg != nil {
			channels = append(channels, lookup.ChannelNames(pkg)...)
		}
	}
	for _, name := range req.Channels {
		if !slices.Contains(channels, name) {
			notes = append(notes, fmt.Sprintf("channel %q is in no catalog, and is ignored%s", name, suggest.Hint(name, channels)))
		}
	}
	return notes
}

// InstalledBundle makes a bundle of its name and a version such as 1.2.3 or 1.2.3+2.
//
// A bundle with a release field must carry it in its name. So the name tells that field
// from build metadata, and gives the release that a status leaves out with the gate off.
func InstalledBundle(pkg, name, version string) (*catalog.Bundle, error) {
	v, err := release.ParseVersion(version)
	if err != nil {
		return nil, err
	}
	if suffix, ok := strings.CutPrefix(name, pkg+"-v"+v.Base().String()+"-"); ok {
		if r, err := release.Parse(suffix); err == nil {
			v = v.Base().WithRelease(r)
		}
	}
	return &catalog.Bundle{Package: pkg, Name: name, Version: v}, nil
}

// FindInstalled returns the named bundle from the source of highest priority that has it. If none does,
// it guesses the version from the name, and fails if it cannot. The bundle is nil if no source has
// the package, which the resolver reports.
func FindInstalled(pkg, name string, sources []catalog.Source) (b *catalog.Bundle, guessed bool, err error) {
	sources = slices.Clone(sources)
	slices.SortStableFunc(sources, func(a, b catalog.Source) int { return cmp.Compare(b.Priority, a.Priority) })
	var names []string
	for _, s := range sources {
		p := s.Catalog.Package(pkg)
		if p == nil {
			continue
		}
		for _, b := range p.Bundles {
			if b.Name == name {
				return b, false, nil
			}
			names = append(names, b.Name)
		}
	}
	if len(names) == 0 {
		return nil, false, nil
	}
	b, err = InstalledBundle(pkg, name, versionInName(pkg, name))
	if err != nil {
		return nil, false, suggest.Unknown("bundle", name, names)
	}
	return b, true, nil
}

// versionInName reads the conventional names of bundles, re-releases and freshmaker rebuilds.
func versionInName(pkg, name string) string {
	if version, ok := strings.CutPrefix(name, pkg+".v"); ok {
		return regexp.MustCompile(`-(0\.\d+\.p)$`).ReplaceAllString(version, "+$1")
	}
	if version, ok := strings.CutPrefix(name, pkg+"-v"); ok && strings.Count(version, "-") == 1 {
		return strings.Replace(version, "-", "+", 1)
	}
	return ""
}
