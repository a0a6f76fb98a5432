package oci

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const (
	maxAttempts = 6
	maxStalls   = 3
	maxPause    = 30 * time.Second
	// maxAnswer is how many bytes of an error page are shown.
	maxAnswer = 1024
)

var (
	errStalled   = errors.New("the registry stalled")
	errPlainHTTP = errors.New("plain HTTP is not allowed")
)

// transientError is a failure that may not come again.
type transientError struct{ err error }

func (e *transientError) Error() string { return e.err.Error() }
func (e *transientError) Unwrap() error { return e.err }

// busyError is a registry's request to come back later.
type busyError struct {
	status string
	answer error // the registry's own words
	after  time.Duration
}

func (e *busyError) Error() string {
	return fmt.Sprintf("the registry responded with %s: %v", e.status, e.answer)
}

// transient leaves out a refused connection and an unknown host, which mostly mean a wrong name, or a source that is
// unreachable and has a mirror.
func transient(err error) bool {
	_, marked := errors.AsType[*transientError](err)
	_, busy := errors.AsType[*busyError](err)
	return !isContentError(err) && (marked || busy || errors.Is(err, errStalled) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE))
}

func (c *Client) retry(ctx context.Context, try func() error) error {
	for attempt, stalls := 1, 0; ; attempt++ {
		err := try()
		if err == nil || !transient(err) {
			return err
		}
		if errors.Is(err, errStalled) {
			stalls++
		}
		if attempt == maxAttempts || stalls == maxStalls {
			return fmt.Errorf("after %d attempts: %w", attempt, err)
		}
		pause := c.opts.Backoff << (attempt - 1)
		if busy, ok := errors.AsType[*busyError](err); ok {
			pause = max(pause, busy.after)
		}
		select {
		case <-time.After(min(pause, maxPause)):
		case <-ctx.Done():
			return fmt.Errorf("%w; last error: %w", context.Cause(ctx), err)
		}
	}
}

// explain adds to err what the user can do about it.
func (c *Client) explain(err error, repo name.Repository) error {
	hints := c.opts.Hints
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; trust the registry's CA%s, or allow insecure registries%s",
			err, hints.For("RootCAs"), hints.For("Insecure"))
	}
	if errors.Is(err, errPlainHTTP) || errors.Is(err, http.ErrSchemeMismatch) && repo.Scheme() == "https" {
		return fmt.Errorf("%w; to use plain HTTP, allow insecure registries%s", err, hints.For("Insecure"))
	}
	// The registry library gives this refusal no type, and has no option to lift it.
	if text := err.Error(); strings.Contains(text, "private/link-local") || strings.Contains(text, "private or link-local") {
		return fmt.Errorf("%w; the registry points to its storage or token server by a private IP address, which is never "+
			"followed, so that a registry cannot reach into your network; have the registry use a host name for it, "+
			"or extract the image with `oc image extract` and use the directory", err)
	}
	refusal, ok := errors.AsType[*transport.Error](err)
	if !ok || refusal.StatusCode != http.StatusUnauthorized && refusal.StatusCode != http.StatusForbidden {
		return err
	}
	if _, file, _ := c.keychain.find(repo); file != "" {
		return fmt.Errorf("%w; the credentials in %s were refused, or the repository does not exist", err, file)
	}
	return fmt.Errorf("%w; no credentials for %s were found: provide a pull secret%s",
		err, repo.RegistryStr(), hints.For("AuthFiles"))
}

// guardedTransport keeps credentials off plain HTTP, and gives up on a registry that stops sending.
type guardedTransport struct {
	next     http.RoundTripper
	insecure bool
	stall    time.Duration
}

func newTransport(opts Options) *http.Transport {
	next := remote.DefaultTransport.(*http.Transport).Clone()
	next.TLSClientConfig = &tls.Config{RootCAs: opts.RootCAs, InsecureSkipVerify: opts.Insecure} //nolint:gosec // opt-in
	next.Proxy = opts.Proxy
	next.DialContext = (&net.Dialer{Timeout: opts.Stall / 2}).DialContext
	return next
}

func (t *guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	// Left alone, the library falls back to plain HTTP for every private address.
	if req.URL.Scheme == "http" && !t.insecure && !isLoopback(req.URL.Hostname()) {
		return nil, errPlainHTTP
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	w := &watchdog{ctx: ctx, cancel: cancel, stall: t.stall}
	w.timer = time.AfterFunc(t.stall, func() { cancel(fmt.Errorf("%w: it sent nothing for %s", errStalled, t.stall)) })
	resp, err := t.next.RoundTrip(req.WithContext(ctx))
	w.timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, w.cause(err)
	}
	w.body, resp.Body = resp.Body, w
	if code := resp.StatusCode; code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500 {
		defer w.Close()
		resp.Body = io.NopCloser(io.LimitReader(w, maxAnswer))
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return nil, &busyError{resp.Status, transport.CheckError(resp), time.Duration(seconds) * time.Second}
	}
	return resp, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// watchdog is a response body whose request is cancelled when one read takes too long.
type watchdog struct {
	body   io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	stall  time.Duration
}

func (w *watchdog) Read(p []byte) (int, error) {
	w.timer.Reset(w.stall)
	defer w.timer.Stop()
	n, err := w.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = &transientError{w.cause(err)}
	}
	return n, err
}

func (w *watchdog) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

func (w *watchdog) cause(err error) error {
	if w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}
