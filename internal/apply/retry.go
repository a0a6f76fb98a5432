package apply

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// pendingError is a state of the cluster that is expected to pass.
type pendingError string

func (p pendingError) Error() string { return string(p) }

// IsTransient reports whether trying again may help: after a lost connection,
// a 429, a 5xx or a conflict, or for a kind that is not served yet.
func IsTransient(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.ErrStatus.Code
		return code == http.StatusTooManyRequests || code == http.StatusConflict ||
			code >= http.StatusInternalServerError && !breaksSchema(err) && !isTooLarge(status)
	}
	// These come as failed connections, but are problems in the kubeconfig.
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || err == nil ||
		errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(err.Error(), "getting credentials: exec") {
		return false
	}
	_, pending := errors.AsType[pendingError](err)
	_, unsent := errors.AsType[*url.Error](err)
	_, network := errors.AsType[net.Error](err)
	return pending || unsent || network || IsNotServed(err) || errors.Is(err, io.ErrUnexpectedEOF) ||
		strings.Contains(err.Error(), "when reading response body") // client-go's words for a cut answer
}

// breaksSchema recognizes the refusal of an unknown field, a wrong type or a
// value that does not decode, such as a quantity or base64. It comes with the
// status 500 although it is the client's mistake.
func breaksSchema(err error) bool {
	return strings.Contains(err.Error(), "failed to create typed patch object") ||
		strings.Contains(err.Error(), "to proper version: unable to convert unstructured object")
}

// isTooLarge recognizes the storage's refusal of an object, also a 500.
func isTooLarge(status *apierrors.StatusError) bool {
	return strings.Contains(status.Error(), "request is too large") || strings.Contains(status.Error(), "larger than max")
}

// retryPolicy says whether to try again after a number of tries that ended in a transient error.
type retryPolicy func(tries int, err error) bool

func always(int, error) bool { return true }

func whileServed(_ int, err error) bool { return !IsNotServed(err) }

func (e *Engine) retry(ctx context.Context, policy retryPolicy, try func() error) error {
	return poll(ctx, func(tries int, err error) bool {
		return tries != e.options.Attempts && (e.options.Permanent == nil || !e.options.Permanent(err)) && policy(tries, err)
	}, try)
}

// poll repeats try, with backoff, while its error is transient and the policy allows.
func poll(ctx context.Context, policy retryPolicy, try func() error) error {
	backoff := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.6, Jitter: 0.2, Steps: 100, Cap: 2 * time.Second}
	var last error
	for tries := 1; ctx.Err() == nil; tries++ {
		err := try()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
			break // the error before says more than this one
		}
		if !IsTransient(err) || !policy(tries, err) {
			return err
		}
		last = err
		delay := backoff.Step()
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			delay = max(delay, time.Duration(seconds)*time.Second)
		}
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		}
	}
	return &EndedError{Cause: ctx.Err(), Last: last}
}

// EndedError says that the context ended first, and what was being waited for.
type EndedError struct {
	Cause error // the context's error
	Last  error // the last transient error, or nil if no answer came
}

func (e *EndedError) Error() string {
	ended := "interrupted"
	if errors.Is(e.Cause, context.DeadlineExceeded) {
		ended = "timed out"
	}
	if e.Last == nil {
		return ended + " while waiting for a response from the API server"
	}
	return fmt.Sprintf("%s; last error: %v", ended, e.Last)
}

func (e *EndedError) Unwrap() []error {
	if e.Last == nil {
		return []error{e.Cause}
	}
	return []error{e.Cause, e.Last}
}
