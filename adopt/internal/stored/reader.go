// Package stored reads the objects of a live CRD, and says what a new revision of the CRD would do to them.
// It holds one page of objects at a time, and reports their names but never a value. Start with [NewReader].
package stored

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/crds/migrate"
)

type (
	crd    = apiextensionsv1.CustomResourceDefinition
	object = unstructured.Unstructured
)

const pageSize = 250

// ErrNotServed says that no request can reach the objects in question.
var ErrNotServed = errors.New("the live CRD does not serve them")

// Reader lists custom resources. It is safe for concurrent use.
type Reader struct{ client dynamic.Interface }

// NewReader returns a reader for the cluster of config, without contacting it.
func NewReader(config *rest.Config) (*Reader, error) {
	config = rest.CopyConfig(config)
	config.Timeout = cmp.Or(config.Timeout, apply.DefaultRequestTimeout)
	// Old versions are read on purpose, so their deprecation is no news.
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	config.QPS, config.RateLimiter = -1, nil
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("create a client for %s: %w", config.Host, err)
	}
	return &Reader{client}, nil
}

// Sample returns one of live's objects, or nil if it has none.
func (r *Reader) Sample(ctx context.Context, live *crd) (*object, error) {
	var sample *object
	err := r.each(ctx, live, baseVersion(live), true, func(o *object) { sample = o })
	return sample, err
}

// each visits the objects of every namespace, or just the first, as they are served in version.
func (r *Reader) each(ctx context.Context, live *crd, version string, onlyFirst bool, visit func(*object)) error {
	if version == "" {
		return ErrNotServed
	}
	resource := r.client.Resource(
		schema.GroupVersionResource{Group: live.Spec.Group, Version: version, Resource: live.Spec.Names.Plural})
	list := func(ctx context.Context, opts metav1.ListOptions) ([]object, metav1.ListMeta, error) {
		if onlyFirst {
			opts.Limit = 1
		}
		page, err := resource.List(ctx, opts)
		if err != nil {
			return nil, metav1.ListMeta{}, err
		}
		if onlyFirst && len(page.Items) > 0 {
			return page.Items, metav1.ListMeta{}, nil
		}
		return page.Items, metav1.ListMeta{Continue: page.GetContinue()}, nil
	}
	return migrate.EachPage(ctx, pageSize, list, func(objects []object, _ int64) {
		for i := range objects {
			visit(&objects[i])
		}
	})
}

// baseVersion returns the served version that is least likely to need a conversion, or "" if none is served.
func baseVersion(live *crd) string {
	var base string
	for _, v := range live.Spec.Versions {
		if v.Served && (v.Storage || base == "") {
			base = v.Name
		}
	}
	return base
}
