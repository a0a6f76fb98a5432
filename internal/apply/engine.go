package apply

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// FieldManager is the name under which purser owns fields, unless told otherwise.
const FieldManager = "purser"

// Options configure an Engine. The zero value is ready to use.
type Options struct {
	// FieldManager defaults to [FieldManager].
	FieldManager string
	// Workers is the number of objects worked on at once, 16 by default.
	Workers int
	// Attempts limits the tries for an object that meets transient errors.
	// By default they go on until the context ends.
	Attempts int
	// Permanent, if set, picks errors that would count as transient but are not to be retried.
	Permanent func(error) bool
	// Waiting, if set, is told why an object is about to be tried again, one at a time.
	Waiting func(Ref, error)
}

// DefaultRequestTimeout is a little over the time that the server allows itself for a write.
const DefaultRequestTimeout = 40 * time.Second

// Engine applies objects to one cluster. It is safe for concurrent use.
type Engine struct {
	options        Options
	client         rest.Interface
	host           string
	requestTimeout time.Duration
	discovery      discovery
	unchanged      sync.Map // Ref to the fingerprint of a state that needs no write
	announcing     sync.Mutex
}

// New returns an engine for the cluster of config, without contacting it.
// The config's Timeout bounds each request, after which it is tried again.
func New(config *rest.Config, options Options) (*Engine, error) {
	options.FieldManager = cmp.Or(options.FieldManager, FieldManager)
	options.Workers = cmp.Or(options.Workers, 16)
	e := &Engine{options: options, host: config.Host, requestTimeout: cmp.Or(config.Timeout, DefaultRequestTimeout)}

	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"}) // for Status
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	config.Timeout = 0
	// Workers bounds the load, and the server's 429 is obeyed.
	config.QPS, config.RateLimiter = -1, nil
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("create a client for %s: %w", config.Host, err)
	}
	e.client = client
	return e, nil
}

// Get returns a live object, or nil if it does not exist. A kind that the
// server does not serve is a [NotServedError], at once; other transient errors
// are retried.
func (e *Engine) Get(ctx context.Context, ref Ref) (live *unstructured.Unstructured, err error) {
	err = e.retry(ctx, whileServed, func() error {
		res, err := e.resolve(ctx, ref.gvk())
		if err == nil {
			live, err = e.get(ctx, res, ref)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", ref, err)
	}
	return live, nil
}

// Read is Get for many objects at once. Its result suits [Engine.PlanAgainst].
func (e *Engine) Read(ctx context.Context, refs []Ref) ([]*unstructured.Unstructured, error) {
	live := make([]*unstructured.Unstructured, len(refs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(e.options.Workers)
	for i, ref := range refs {
		group.Go(func() (err error) {
			live[i], err = e.Get(ctx, ref)
			return err
		})
	}
	return live, group.Wait()
}

// listPage is how many objects one request asks for.
const listPage = "250"

// List returns the objects of a kind, in all namespaces, that match a label
// selector. It reads them page by page. Errors are those of Get.
func (e *Engine) List(ctx context.Context, gvk schema.GroupVersionKind, selector string) (items []unstructured.Unstructured, err error) {
	for next, more := "", true; more && err == nil; {
		err = e.retry(ctx, whileServed, func() error {
			res, err := e.resolve(ctx, gvk)
			if err != nil {
				return err
			}
			request := e.client.Get().AbsPath(res.prefix, res.plural).Param("labelSelector", selector).Param("limit", listPage)
			body, _, err := e.do(ctx, request.Param("continue", next))
			if apierrors.IsResourceExpired(err) {
				items, next = nil, ""
				return pendingError("the list expired before its last page")
			}
			if err != nil {
				return e.explainNotFound(err, gvk)
			}
			var page unstructured.UnstructuredList
			if err := page.UnmarshalJSON(body); err != nil {
				return err
			}
			items, next = append(items, page.Items...), page.GetContinue()
			more = next != ""
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", gvk.Kind, err)
	}
	return items, nil
}

// each calls work for each step, on several at once.
func (e *Engine) each(steps []*step, work func(*step)) {
	var group errgroup.Group
	group.SetLimit(e.options.Workers)
	for _, s := range steps {
		group.Go(func() error {
			work(s)
			return nil
		})
	}
	_ = group.Wait() // work returns no error
}

// announce returns the policy, made to tell Options.Waiting when it goes on.
func (e *Engine) announce(s *step, policy retryPolicy) retryPolicy {
	return func(tries int, err error) bool {
		again := policy(tries, err)
		if again && e.options.Waiting != nil {
			e.announcing.Lock()
			defer e.announcing.Unlock()
			e.options.Waiting(s.result.Ref, err)
		}
		return again
	}
}
