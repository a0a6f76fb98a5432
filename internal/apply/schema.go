package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

var errNoSchema = errors.New("the server publishes no OpenAPI schema that fits the object")

// schemaLifetime is short because a CRD can change, and only takeovers need a schema.
const schemaLifetime = time.Minute

// typeConverter returns the schemas by which the server merges the kinds of res's group version.
func (e *Engine) typeConverter(ctx context.Context, res resource) (managedfields.TypeConverter, error) {
	converter, err, _ := e.discovery.asking.Do(res.prefix, func() (any, error) {
		if known, ok := e.discovery.schemas.Load(res.prefix); ok {
			return known, nil
		}
		converter, err := e.readSchemas(ctx, res)
		if err == nil {
			e.discovery.schemas.Store(res.prefix, converter)
			time.AfterFunc(schemaLifetime, func() { e.discovery.schemas.Delete(res.prefix) })
		}
		return converter, err
	})
	if err != nil {
		return nil, err
	}
	return converter.(managedfields.TypeConverter), nil
}

func (e *Engine) readSchemas(ctx context.Context, res resource) (managedfields.TypeConverter, error) {
	body, _, err := e.do(ctx, e.client.Get().AbsPath("/openapi/v3", res.prefix))
	if err != nil && (IsTransient(err) || ctx.Err() != nil) {
		return nil, fmt.Errorf("read the OpenAPI schema of %s: %w", res.prefix, err)
	}
	var published struct {
		Components struct{ Schemas map[string]*spec.Schema }
	}
	if err != nil || json.Unmarshal(body, &published) != nil {
		return nil, errNoSchema
	}
	converter, err := managedfields.NewTypeConverter(published.Components.Schemas, false)
	if err != nil {
		return nil, errNoSchema
	}
	return converter, nil
}
