package oci

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

func status(code int) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(code) }
}

func overQuota(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	http.Error(w, `{"errors": [{"code": "TOOMANYREQUESTS", "message": "the quota resets at noon"}]}`, http.StatusTooManyRequests)
}

// halfway sends half of the real answer, and leaves the rest to then.
func halfway(then func(w http.ResponseWriter, r *http.Request, rest []byte)) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		body := answer.Body.Bytes()
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		_, _ = w.Write(body[:len(body)/2])
		w.(http.Flusher).Flush()
		then(w, r, body[len(body)/2:])
	}
}

func TestFaultyProxy(t *testing.T) {
	for name, tc := range map[string]struct {
		fault fault
		path  string
		want  string
	}{
		"429":     {overQuota, "/v2/", "TOOMANYREQUESTS: the quota resets at noon"},
		"500":     {status(http.StatusInternalServerError), "/v2/", "500 Internal Server Error"},
		"hang up": {func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }, "/team/", "after 6 attempts"},
		"cut":     {halfway(func(http.ResponseWriter, *http.Request, []byte) { panic(http.ErrAbortHandler) }), "/team/", "unexpected EOF"},
		"silence": {func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }, "/manifests/", "the registry stalled"},
		"stall":   {halfway(func(_ http.ResponseWriter, r *http.Request, _ []byte) { <-r.Context().Done() }), "/blobs/", "the registry stalled"},
		"garbled": {halfway(func(w http.ResponseWriter, _ *http.Request, rest []byte) { _, _ = w.Write(make([]byte, len(rest))) }), "/blobs/", "checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRegistry(t)
			ref := pushCatalog(t, r, entries{file("configs/a", "1")})
			opts := Options{CacheDir: t.TempDir(), Stall: 500 * time.Millisecond}
			var seen sync.Map
			intercept := func(always bool) {
				r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
					if _, again := seen.Swap(req.URL.Path, true); strings.Contains(req.URL.Path, tc.path) && (always || !again) {
						tc.fault(w, req, next)
					} else {
						next.ServeHTTP(w, req)
					}
				})
			}
			intercept(true)
			_, err := pullFiles(t, opts, ref, Catalog)
			if wantError(t, err, tc.want); isContentError(err) {
				t.Errorf("the image is blamed for %v", err)
			}

			seen.Clear()
			intercept(false)
			if got := ok(pullFiles(t, opts, ref, Catalog))(t); got["a"] != "1" {
				t.Errorf("with each request failing once: got %q", got)
			}
		})
	}
}

func TestUnverifiedCertificateNeedsInsecure(t *testing.T) {
	r := newRegistry(t)
	secure := httptest.NewTLSServer(r)
	defer secure.Close()
	ref := strings.Replace(pushCatalog(t, r, entries{file("configs/a", "1")}), r.Host, secure.Listener.Addr().String(), 1)
	_, err := pullFiles(t, Options{}, ref, Catalog)
	wantError(t, err, "or allow insecure registries")
	ok(pullFiles(t, Options{Insecure: true}, ref, Catalog))(t)
}

// unplugged stands where the network would be.
type unplugged struct{}

func (unplugged) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.ErrUnsupported }

func TestPlainHTTPNeedsInsecure(t *testing.T) {
	for insecure, want := range map[bool]error{false: errPlainHTTP, true: errors.ErrUnsupported} {
		guard := &guardedTransport{next: unplugged{}, insecure: insecure, stall: time.Minute}
		_, err := guard.RoundTrip(httptest.NewRequest(http.MethodGet, "http://registry.invalid/v2/", nil)) //nolint:bodyclose // there is none
		if !errors.Is(err, want) {
			t.Errorf("insecure=%v: got %v, want %v", insecure, err, want)
		}
	}
}

// The registry is reached as localhost, and points to itself by its address.
func TestAPrivateAddressIsExplained(t *testing.T) {
	r := newRegistry(t)
	ref := strings.Replace(pushCatalog(t, r, entries{file("configs/a", "1")}), "127.0.0.1", "localhost", 1)
	redirect := func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if !strings.Contains(req.URL.Path, "/blobs/") {
			next.ServeHTTP(w, req)
			return
		}
		http.Redirect(w, req, "http://"+r.Host+"/storage", http.StatusTemporaryRedirect)
	}
	challenge := func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+r.Host+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
	for _, pointAway := range []fault{redirect, challenge} {
		r.Intercept(pointAway)
		_, err := pullFiles(t, Options{}, ref, Catalog)
		wantError(t, err, "have the registry use a host name")
	}
}
