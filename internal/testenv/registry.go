package testenv

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
)

// Registry is an image registry on loopback, over plain HTTP.
type Registry struct {
	// Host is its address, with which references start.
	Host string

	t      T
	server *httptest.Server
	store  http.Handler

	mu        sync.Mutex
	login     string
	intercept func(w http.ResponseWriter, r *http.Request, next http.Handler)
	requests  []string
}

// NewRegistry starts an empty registry that is open to all. Close it after the test.
func NewRegistry(t T) *Registry {
	r := &Registry{t: t, store: registry.New(registry.Logger(log.New(io.Discard, "", 0)))}
	r.server = httptest.NewServer(r)
	r.Host = strings.TrimPrefix(r.server.URL, "http://")
	return r
}

// Close stops the registry.
func (r *Registry) Close() {
	r.server.CloseClientConnections()
	r.server.Close()
}

// RequireLogin makes the registry refuse everybody else, and returns an auth file's content with that login.
func (r *Registry) RequireLogin(user, password string) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.login = base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	return fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.Host, r.login)
}

// Intercept puts f before the registry, as a faulty proxy. Nil takes it away.
func (r *Registry) Intercept(f func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.intercept = f
}

// Requests returns the method and path of each request so far. Pushes by this package are not among them.
func (r *Registry) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	r.requests = append(r.requests, req.Method+" "+req.URL.Path)
	login, intercept := r.login, r.intercept
	r.mu.Unlock()
	switch {
	case login != "" && req.Header.Get("Authorization") != "Basic "+login:
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		http.Error(w, `{"errors":[{"code":"UNAUTHORIZED","message":"authentication required"}]}`, http.StatusUnauthorized)
	case intercept != nil:
		intercept(w, req, r.store)
	default:
		r.store.ServeHTTP(w, req)
	}
}

// backDoor reaches a registry's store without passing its login, log and proxy.
type backDoor struct{ store http.Handler }

func (d backDoor) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if req.Body == nil {
		req.Body = http.NoBody
	}
	w := httptest.NewRecorder()
	d.store.ServeHTTP(w, req)
	resp := w.Result()
	resp.Request = req
	return resp, nil
}
