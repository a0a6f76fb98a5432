package extension

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/release"
)

// Request returns what ext asks of the resolver, with the bundle in its status as the installed one.
func Request(ext *olmv1.ClusterExtension, gates Gates) (catalog.Request, error) {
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
	var err error
	if req.Installed, err = InstalledBundle(req.Package, installed.Name, installed.Version); err != nil {
		return req, fmt.Errorf("status.install.bundle: %w", err)
	}
	return req, nil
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

func bundleMetadata(b *catalog.Bundle, gates Gates) olmv1.BundleMetadata {
	if gates.BundleReleaseSupport && !b.Version.Release.IsZero() {
		return olmv1.BundleMetadata{Name: b.Name, Version: b.Version.Base().String(), Release: new(b.Version.Release.String())}
	}
	return olmv1.BundleMetadata{Name: b.Name, Version: b.Version.Semver.String()}
}

// errLoading ends a reconcile that the index will start again.
var errLoading = errors.New("is being loaded")

// sources returns the catalogs that ext selects, by name. To resolve without one
// that should be there could install from a catalog of lower priority, so that is an error.
func (r *extensionReconciler) sources(ctx context.Context, ext *olmv1.ClusterExtension) ([]catalog.Source, error) {
	selector := labels.Everything()
	if given := ext.Spec.Source.Catalog.Selector; given != nil {
		var err error
		if selector, err = metav1.LabelSelectorAsSelector(given); err != nil {
			return nil, misconfigured(fmt.Errorf("spec.source.catalog.selector: %w", err))
		}
	}
	var all olmv1.ClusterCatalogList
	if err := r.client.List(ctx, &all); err != nil {
		return nil, err
	}
	slices.SortFunc(all.Items, func(a, b olmv1.ClusterCatalog) int { return strings.Compare(a.Name, b.Name) })
	var sources []catalog.Source
	for _, c := range all.Items {
		// The other controller may not have put this label on yet.
		has := labels.Merge(c.Labels, labels.Set{olmv1.MetadataNameLabel: labelValue(c.Name)})
		switch state := r.index.get(&c); {
		case !selector.Matches(has) || c.DeletionTimestamp != nil || c.Spec.AvailabilityMode == olmv1.AvailabilityModeUnavailable:
		case state.generation < c.Generation:
			return nil, fmt.Errorf("catalog %q %w", c.Name, errLoading)
		case state.serving == nil:
			return nil, fmt.Errorf("catalog %q is not serving; its Progressing condition says why", c.Name)
		default:
			sources = append(sources, catalog.Source{Name: c.Name, Priority: c.Spec.Priority, Catalog: state.serving.catalog})
		}
	}
	return sources, nil
}
