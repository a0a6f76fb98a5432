package rollout

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/purser/purser/internal/apply"
	"github.com/purser/purser/internal/payload/kinds"
	"github.com/purser/purser/payload"
)

// Metrics are what a [Watcher] tells Prometheus.
type Metrics struct {
	applies, passes    *prometheus.CounterVec
	refused, rewritten *prometheus.GaugeVec
	duration           prometheus.Histogram
	// streaks counts the passes in a row, up to the last, that wrote each object.
	streaks map[apply.Ref]int
}

// NewMetrics registers the metrics.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	return &Metrics{
		applies: with.NewCounterVec(prometheus.CounterOpts{
			Name: "purser_payload_applies_total", Help: "Manifests handled, by kind and result.",
		}, []string{"kind", "result"}),
		passes: with.NewCounterVec(prometheus.CounterOpts{
			Name: "purser_payload_passes_total", Help: "Passes, by result: complete, incomplete or refused.",
		}, []string{"result"}),
		refused: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "purser_payload_refused_manifests", Help: "Selected manifests whose kind is not supported.",
		}, []string{"api_version", "kind", "component"}),
		rewritten: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "purser_payload_rewritten_objects", Help: "Passes in a row that wrote an object, if two or more.",
		}, []string{"kind", "namespace", "name"}),
		duration: with.NewHistogram(prometheus.HistogramOpts{
			Name: "purser_payload_pass_duration_seconds", Help: "How long a pass takes.",
			Buckets: prometheus.ExponentialBuckets(0.25, 2, 12),
		}),
	}
}

func (m *Metrics) recordRefused(manifests []*payload.Manifest) {
	m.refused.Reset()
	for _, refused := range manifests {
		m.refused.WithLabelValues(refused.APIVersion, refused.ID.Kind, strings.ToValidUTF8(kinds.ComponentOf(refused), "?")).Inc()
	}
}

// recordPass returns the objects that the pass before wrote too.
func (m *Metrics) recordPass(work *Work, took time.Duration) (rewritten []apply.Ref) {
	m.rewritten.Reset()
	streaks := map[apply.Ref]int{}
	for _, t := range work.tasks {
		m.applies.WithLabelValues(t.ID.Kind, string(t.result.Action)).Inc()
		if !t.result.Written {
			continue
		}
		ref := t.result.Ref
		streaks[ref] = m.streaks[ref] + 1
		if streaks[ref] > 1 {
			m.rewritten.WithLabelValues(ref.Kind, ref.Namespace, ref.Name).Set(float64(streaks[ref]))
			rewritten = append(rewritten, ref)
		}
	}
	m.streaks = streaks
	m.duration.Observe(took.Seconds())
	if work.Done() {
		m.passes.WithLabelValues("complete").Inc()
	} else {
		m.passes.WithLabelValues("incomplete").Inc()
	}
	return rewritten
}
