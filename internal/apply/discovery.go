package apply

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// NotServedError says that the server has no such kind, or not yet.
type NotServedError struct{ GVK schema.GroupVersionKind }

func (e *NotServedError) Error() string {
	return fmt.Sprintf("the server does not serve %s in %s", e.GVK.Kind, e.GVK.GroupVersion())
}

// IsNotServed reports whether err is, or wraps, a [NotServedError].
func IsNotServed(err error) bool {
	_, ok := errors.AsType[*NotServedError](err)
	return ok
}

// resource is how the server serves one kind.
type resource struct {
	prefix, plural        string
	namespaced, hasStatus bool
}

// at aims a request at one object.
func (r resource) at(request *rest.Request, ref Ref) *rest.Request {
	return request.AbsPath(r.prefix).NamespaceIfScoped(ref.Namespace, r.namespaced).Resource(r.plural).Name(ref.Name)
}

// discovery asks about one group version at a time, and only when it is
// needed: that is quicker than asking for all, and an unrelated aggregated API
// that is down does no harm.
type discovery struct {
	known   sync.Map // schema.GroupVersionKind to resource
	schemas sync.Map // a resource's prefix to its managedfields.TypeConverter
	asking  singleflight.Group
}

func (e *Engine) resolve(ctx context.Context, gvk schema.GroupVersionKind) (resource, error) {
	if res, ok := e.discovery.known.Load(gvk); ok {
		return res.(resource), nil
	}
	gv := gvk.GroupVersion()
	if gv.Version == "" || gvk.Kind == "" {
		return resource{}, errors.New("apiVersion or kind is missing or malformed")
	}
	if _, err, _ := e.discovery.asking.Do(gv.String(), func() (any, error) { return nil, e.discover(ctx, gv) }); err != nil {
		return resource{}, err
	}
	if res, ok := e.discovery.known.Load(gvk); ok {
		return res.(resource), nil
	}
	return resource{}, &NotServedError{gvk}
}

func (e *Engine) discover(ctx context.Context, gv schema.GroupVersion) error {
	prefix := path.Join("/apis", gv.Group, gv.Version)
	if gv.Group == "" {
		prefix = path.Join("/api", gv.Version)
	}
	body, _, err := e.do(ctx, e.client.Get().AbsPath(prefix))
	if apierrors.IsNotFound(err) {
		return nil
	}
	var list metav1.APIResourceList
	if err == nil {
		err = json.Unmarshal(body, &list)
	}
	if err != nil {
		return fmt.Errorf("discover %s: %w", gv, err)
	}
	for _, r := range list.APIResources {
		if strings.Contains(r.Name, "/") {
			continue
		}
		hasStatus := slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" })
		e.discovery.known.Store(gv.WithKind(r.Kind), resource{prefix, r.Name, r.Namespaced, hasStatus})
	}
	return nil
}

// explainNotFound turns a 404 that names no object into a NotServedError:
// the kind has gone since it was discovered.
func (e *Engine) explainNotFound(err error, gvk schema.GroupVersionKind) error {
	if !apierrors.IsNotFound(err) || isAbsent(err) {
		return err
	}
	e.discovery.known.Delete(gvk)
	return &NotServedError{gvk}
}

// isAbsent reports whether the server itself says that some object does not exist.
func isAbsent(err error) bool { return AbsentName(err) != "" }

// AbsentName returns the name of the object that the server itself says does not exist. It returns "" for any other
// error, such as the 404 of a resource that is not served.
func AbsentName(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err) || status.ErrStatus.Details == nil {
		return ""
	}
	return status.ErrStatus.Details.Name
}
