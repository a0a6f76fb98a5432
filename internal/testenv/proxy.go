package testenv

import (
	"bytes"
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Fault is what a proxy does to one request.
type Fault int

// The faults. Only NoFault and CutAfter let the request reach the server.
const (
	NoFault         Fault = iota
	TooManyRequests       // answer 429
	ServerError           // answer 500
	Cut                   // close the connection
	CutAfter              // let the server act, then close the connection without its answer
	Stall                 // answer nothing until the client gives up
	Forbidden             // answer 403
)

// Faults chooses the fault for each request. A proxy makes one call at a time.
type Faults func(*http.Request) Fault

// EveryNth spoils each nth request, with the given faults in turn.
func EveryNth(n int, faults ...Fault) Faults {
	seen := 0
	return func(*http.Request) Fault {
		if seen++; seen%n != 0 {
			return NoFault
		}
		return faults[(seen/n-1)%len(faults)]
	}
}

// StopAfterWrites lets the server carry out n writes (dry runs do not count)
// and nothing after them. The client never hears the answer to the last, and
// stop is called at that moment: it should kill the client.
func StopAfterWrites(n int, stop func()) Faults {
	stop = sync.OnceFunc(stop)
	return func(r *http.Request) Fault {
		if n <= 0 {
			stop()
			return Cut
		}
		if !IsWrite(r) {
			return NoFault
		}
		if n--; n > 0 {
			return NoFault
		}
		stop()
		return CutAfter
	}
}

// IsWrite reports whether r asks for a write that is no dry run.
func IsWrite(r *http.Request) bool {
	return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun")
}

// Proxy is a reverse proxy before an API server that spoils requests.
type Proxy struct {
	// Access leads through the proxy, as the user that it was started for.
	Access

	mu      sync.Mutex
	faults  Faults
	spoilt  int
	forward http.Handler
	closing chan struct{}
	writes  sync.RWMutex // held for reading by each write on its way to the server
}

// Proxy starts a proxy that lasts as long as the test. Nil faults spoil nothing.
func (a Access) Proxy(t testing.TB, faults Faults) *Proxy {
	t.Helper()
	target, err := url.Parse(a.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	transport, err := rest.TransportFor(a.Config)
	if err != nil {
		t.Fatal(err)
	}
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{faults: faults, closing: make(chan struct{}), forward: &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: quiet,
	}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(func() {
		close(p.closing)
		server.CloseClientConnections()
		server.Close()
	})
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p.Access, err = newAccess(t.TempDir(), &rest.Config{Host: server.URL, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: ca}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Set replaces the faults, once the writes under way have ended.
func (p *Proxy) Set(faults Faults) {
	p.writes.Lock()
	defer p.writes.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = faults
}

// Spoilt returns the number of requests that met a fault.
func (p *Proxy) Spoilt() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spoilt
}

func (p *Proxy) choose(r *http.Request) Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.faults == nil {
		return NoFault
	}
	fault := p.faults(r)
	if fault != NoFault {
		p.spoilt++
	}
	return fault
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		p.spoil(w, r, p.choose(r))
		return
	}
	// A write is read whole and outlives its client, so that it takes
	// effect even if choosing its fault kills the client.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	p.writes.RLock()
	fault := p.choose(r)
	if fault == Stall {
		p.writes.RUnlock()
	} else {
		defer p.writes.RUnlock()
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		r = r.WithContext(ctx)
	}
	p.spoil(w, r, fault)
}

func (p *Proxy) spoil(w http.ResponseWriter, r *http.Request, fault Fault) {
	switch fault {
	case NoFault:
		p.forward.ServeHTTP(w, r)
	case TooManyRequests:
		http.Error(w, "injected fault", http.StatusTooManyRequests)
	case ServerError:
		http.Error(w, "injected fault", http.StatusInternalServerError)
	case Forbidden:
		http.Error(w, "injected fault", http.StatusForbidden)
	case CutAfter:
		if !r.URL.Query().Has("watch") {
			p.forward.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	case Stall:
		select {
		case <-r.Context().Done():
		case <-p.closing:
		}
		panic(http.ErrAbortHandler)
	case Cut:
		panic(http.ErrAbortHandler)
	}
}
