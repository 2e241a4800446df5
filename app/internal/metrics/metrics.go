// Package metrics is what the App tells Prometheus. No label names a repository or a person.
package metrics

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics serves one process's figures.
type Metrics struct {
	Handler                     http.Handler
	deliveries, jobs, decisions *prometheus.CounterVec
	seconds                     *prometheus.HistogramVec
	disk                        prometheus.Gauge
}

// New registers the metrics. backlog counts the jobs of all processes.
func New(backlog func(context.Context) (waiting, running int, err error)) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	jobGauge := func(state string, pick func(waiting, running int) int) {
		opts := prometheus.GaugeOpts{Name: "sigil_jobs_" + state, Help: "Jobs that are " + state + ", in all processes."}
		add.NewGaugeFunc(opts, func() float64 {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			defer cancel()
			waiting, running, err := backlog(ctx)
			if err != nil {
				return math.NaN()
			}
			return float64(pick(waiting, running))
		})
	}
	jobGauge("waiting", func(waiting, _ int) int { return waiting })
	jobGauge("running", func(_, running int) int { return running })
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	buckets := prometheus.ExponentialBuckets(0.1, 3, 10)
	seconds := prometheus.HistogramOpts{Name: "sigil_job_seconds", Help: "How long jobs ran.", Buckets: buckets}
	return &Metrics{
		Handler:    promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		deliveries: counter("sigil_deliveries_total", "Webhook deliveries, by what became of them.", "result"),
		jobs:       counter("sigil_jobs_total", "Attempts at jobs, by how they ended.", "kind", "result"),
		decisions:  counter("sigil_decisions_total", "Verdicts given.", "decision"),
		seconds:    add.NewHistogramVec(seconds, []string{"kind"}),
		disk:       add.NewGauge(prometheus.GaugeOpts{Name: "sigil_disk_bytes", Help: "The size of the clones and build caches."}),
	}
}

// Delivery counts a webhook.
func (m *Metrics) Delivery(result string) { m.deliveries.WithLabelValues(result).Inc() }

// Decision counts a verdict.
func (m *Metrics) Decision(verdict string) { m.decisions.WithLabelValues(verdict).Inc() }

// Job counts an attempt at a job.
func (m *Metrics) Job(kind, result string, took time.Duration) {
	m.jobs.WithLabelValues(kind, result).Inc()
	m.seconds.WithLabelValues(kind).Observe(took.Seconds())
}

// Disk sets the size of the repositories' files.
func (m *Metrics) Disk(bytes int64) { m.disk.Set(float64(bytes)) }
