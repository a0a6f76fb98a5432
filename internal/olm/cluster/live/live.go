// Package live reads a cluster's operators from its API server. It only lists, and never touches a Secret.
package live

import (
	"context"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/olm/cluster"
	"github.com/purser/purser/manifest"
)

// Read lists the given kinds in all namespaces. A kind that the server does not serve, or that the user may not list,
// becomes one of the state's Gaps. Any other failure is an error, which is an [*apply.UnreachableError] if the server
// does not answer at all.
func Read(ctx context.Context, engine *apply.Engine, kinds []cluster.Kind) (*cluster.State, error) {
	if err := engine.Ping(ctx); err != nil {
		return nil, err
	}
	objects, errs := make([][]*manifest.Manifest, len(kinds)), make([]error, len(kinds))
	var group errgroup.Group
	group.SetLimit(4)
	for i, kind := range kinds {
		group.Go(func() error {
			objects[i], errs[i] = list(ctx, engine, kind)
			if apply.IsNotServed(errs[i]) || apierrors.IsForbidden(errs[i]) {
				return nil
			}
			return errs[i]
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var all []*manifest.Manifest
	var gaps []cluster.Gap
	for i, kind := range kinds {
		all = append(all, objects[i]...)
		if errs[i] != nil {
			gaps = append(gaps, cluster.Gap{Kind: kind, Forbidden: apierrors.IsForbidden(errs[i])})
		}
	}
	state, err := cluster.New(all)
	if err != nil {
		return nil, err
	}
	state.Gaps = gaps
	return state, nil
}

func list(ctx context.Context, engine *apply.Engine, kind cluster.Kind) ([]*manifest.Manifest, error) {
	selector := ""
	if kind == cluster.CSVs { // a cluster-wide operator has a copy in every namespace
		selector = "!" + cluster.CopiedLabel
	}
	items, err := engine.List(ctx, schema.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Name}, selector)
	if err != nil {
		return nil, err
	}
	objects := make([]*manifest.Manifest, len(items))
	for i := range items {
		items[i].SetManagedFields(nil)
		objects[i], err = manifest.FromObject(apply.RefOf(&items[i]).String(), &items[i])
		if err != nil {
			return nil, err
		}
		items[i].Object = nil
	}
	return objects, nil
}
