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
	var err error
	if req.Installed, err = installedBundle(req.Package, ext.Status.Install.Bundle); err != nil {
		return req, fmt.Errorf("status.install.bundle: %w", err)
	}
	return req, nil
}

func installedBundle(pkg string, m olmv1.BundleMetadata) (*catalog.Bundle, error) {
	v, err := release.ParseVersion(m.Version)
	if err != nil {
		return nil, err
	}
	if m.Release != nil {
		r, err := release.Parse(*m.Release)
		return &catalog.Bundle{Package: pkg, Name: m.Name, Version: v.WithRelease(r)}, err
	}
	// With the gate off the status has no release, but a bundle that has one must carry it in its name.
	if suffix, ok := strings.CutPrefix(m.Name, pkg+"-v"+m.Version+"-"); ok {
		if r, err := release.Parse(suffix); err == nil {
			v = v.WithRelease(r)
		}
	}
	return &catalog.Bundle{Package: pkg, Name: m.Name, Version: v}, nil
}

// bundleMetadata is the inverse of installedBundle.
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
