package extension

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	olmv1 "github.com/purser/purser/api/v1"
	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/olm/request"
)

func bundleMetadata(b *catalog.Bundle, gates request.Gates) olmv1.BundleMetadata {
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
	selects, err := request.Selector(ext.Spec.Source.Catalog)
	if err != nil {
		return nil, misconfigured(err)
	}
	var all olmv1.ClusterCatalogList
	if err := r.client.List(ctx, &all); err != nil {
		return nil, err
	}
	slices.SortFunc(all.Items, func(a, b olmv1.ClusterCatalog) int { return strings.Compare(a.Name, b.Name) })
	var sources []catalog.Source
	for _, c := range all.Items {
		switch state := r.index.get(&c); {
		case !selects(labelValue(c.Name), c.Labels) || c.DeletionTimestamp != nil || c.Spec.AvailabilityMode == olmv1.AvailabilityModeUnavailable:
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
