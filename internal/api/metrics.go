package api

import (
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/bayesd/bayesd/internal/service"
)

type httpMetrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	handler   http.Handler
}

func newHTTPMetrics(svc *service.Service, options Options) *httpMetrics {
	m := &httpMetrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "bayesd_http_requests_total",
			Help: "Requests by the pattern of their route. The code 499 is a client that left.",
		}, []string{"route", "method", "code"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "bayesd_http_request_duration_seconds",
			Help:    "Time from a request's headers to the end of its answer.",
			Buckets: []float64{0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120},
		}, []string{"route"}),
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        "bayesd_build_info",
		Help:        "Always 1, labelled with the server's version.",
		ConstLabels: prometheus.Labels{"version": options.Version},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.requests, m.durations, build, svc.Metrics,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	errorLog := slog.NewLogLogger(options.Logger.Handler(), slog.LevelError)
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorLog: errorLog})
	return m
}

// observer returns the function that counts a route's requests. It looks the usual series up only once.
func (m *httpMetrics) observer(route, method string) func(status int, took time.Duration) {
	duration := sync.OnceValue(func() prometheus.Observer { return m.durations.WithLabelValues(route) })
	counter := func(status int) prometheus.Counter {
		return m.requests.WithLabelValues(route, method, strconv.Itoa(status))
	}
	succeeded := sync.OnceValue(func() prometheus.Counter { return counter(http.StatusOK) })
	return func(status int, took time.Duration) {
		duration().Observe(took.Seconds())
		if status == http.StatusOK {
			succeeded().Inc()
		} else {
			counter(status).Inc()
		}
	}
}
