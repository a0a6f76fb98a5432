package extension

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	olmv1 "github.com/purser/purser/api/v1"
)

// kube is how a reconciler reads and writes its own kind.
type kube struct {
	client client.Client
	live   client.Reader
}

func newKube(mgr manager.Manager) kube {
	return kube{client.WithFieldOwner(mgr.GetClient(), name), mgr.GetAPIReader()}
}

const requestTimeout = 40 * time.Second

// get bypasses the cache, which may not have seen our last status yet: acting on the one before could undo an upgrade.
func (k kube) get(ctx context.Context, req reconcile.Request, into client.Object) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return k.live.Get(ctx, req.NamespacedName, into)
}

// patchStatus writes the status of after, if it differs. It takes no lock, for
// what was installed must be recorded even if the spec has changed meanwhile.
func (k kube) patchStatus(ctx context.Context, before, after client.Object) error {
	if equality.Semantic.DeepEqual(before, after) || errors.Is(ctx.Err(), context.Canceled) {
		return nil
	}
	// A reconcile that ran out of time still has to say so.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	// The answer would overwrite after with a newer spec.
	err := k.client.Status().Patch(ctx, after.DeepCopyObject().(client.Object), client.MergeFrom(before))
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	return nil
}

// permanentError is a failure that only a change to the spec or to a catalog can fix.
type permanentError struct {
	reason string
	err    error
}

func (e *permanentError) Error() string { return e.err.Error() }
func (e *permanentError) Unwrap() error { return e.err }

func blocked(err error) error       { return &permanentError{olmv1.ReasonBlocked, err} }
func misconfigured(err error) error { return &permanentError{olmv1.ReasonInvalidConfiguration, err} }

// conditions edits the conditions of an object at one generation.
type conditions struct {
	list       *[]metav1.Condition
	generation int64
}

func (c conditions) set(kind string, status metav1.ConditionStatus, reason, message string) {
	const maxMessage = 32768
	meta.SetStatusCondition(c.list, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: truncate(message, maxMessage), ObservedGeneration: c.generation,
	})
}

// current returns the zero condition unless there is one for this generation.
func (c conditions) current(kind string) metav1.Condition {
	if found := meta.FindStatusCondition(*c.list, kind); found != nil && found.ObservedGeneration == c.generation {
		return *found
	}
	return metav1.Condition{}
}

// progress sets Progressing from the outcome of a reconcile.
func (c conditions) progress(err error) {
	switch permanent, ok := errors.AsType[*permanentError](err); {
	case err == nil:
		c.set(olmv1.TypeProgressing, metav1.ConditionTrue, olmv1.ReasonSucceeded, "Desired state reached")
	case ok:
		c.set(olmv1.TypeProgressing, metav1.ConditionFalse, permanent.reason, err.Error())
	default:
		c.set(olmv1.TypeProgressing, metav1.ConditionTrue, olmv1.ReasonRetrying, err.Error())
	}
}

func truncate(s string, limit int) string {
	const mark = " [truncated]"
	if len(s) > limit {
		s = s[:limit-len(mark)] + mark
	}
	return strings.ToValidUTF8(s, "")
}
