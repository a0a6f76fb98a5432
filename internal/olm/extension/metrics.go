package extension

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// These join controller-runtime's own metrics when Run starts.
var (
	catalogLoads = counter("purser_catalog_loads_total", "Catalog images that were parsed.")
	rollouts     = counter("purser_extension_rollouts_total", "Installs and upgrades that were completed.")
)

func counter(name, help string) func() prometheus.Counter {
	return sync.OnceValue(func() prometheus.Counter {
		return promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	})
}
