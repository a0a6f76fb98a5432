package apply

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// ListMetadata is [Engine.List] for all objects of a kind, without their
// content. A cluster's CRDs shrink a hundredfold this way.
func (e *Engine) ListMetadata(ctx context.Context, gvk schema.GroupVersionKind) ([]metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	err := e.retry(ctx, whileServed, func() error {
		res, err := e.resolve(ctx, gvk)
		if err != nil {
			return err
		}
		body, _, err := e.do(ctx, e.client.Get().AbsPath(res.prefix, res.plural).
			SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"))
		if err != nil {
			return e.explainNotFound(err, gvk)
		}
		return kjson.Unmarshal(body, &list)
	})
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", gvk.Kind, err)
	}
	return list.Items, nil
}
