package rollout

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Serve serves /metrics, and /healthz and /readyz, until stop is called. An
// empty address serves nothing, and the two may be the same. A replica that
// waits to lead is ready too, or a rolling update of it would never finish.
func Serve(metricsAddr, healthAddr string, metrics prometheus.Gatherer, log *slog.Logger) (stop func(), err error) {
	ok := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	servers := map[string]*http.Server{}
	stop = func() {
		for _, server := range servers {
			_ = server.Close()
		}
	}
	bound := map[string]string{}
	for _, endpoint := range []struct {
		addr, path string
		handler    http.Handler
	}{
		{metricsAddr, "/metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{})},
		{healthAddr, "/healthz", ok},
		{healthAddr, "/readyz", ok},
	} {
		if endpoint.addr == "" {
			continue
		}
		if servers[endpoint.addr] == nil {
			listener, err := net.Listen("tcp", endpoint.addr)
			if err != nil {
				stop()
				return nil, fmt.Errorf("serve %s: %w", endpoint.path, err)
			}
			server := &http.Server{Handler: http.NewServeMux(), ReadHeaderTimeout: 10 * time.Second}
			servers[endpoint.addr], bound[endpoint.addr] = server, listener.Addr().String()
			go func() { _ = server.Serve(listener) }() // it ends when stopped
		}
		servers[endpoint.addr].Handler.(*http.ServeMux).Handle(endpoint.path, endpoint.handler)
		log.Info("serving", "url", "http://"+bound[endpoint.addr]+endpoint.path)
	}
	return stop, nil
}
