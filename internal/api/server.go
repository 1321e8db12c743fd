// Package api is the HTTP interface of bayesd: routes, validation, errors and
// metrics. api/openapi.yaml describes it.
package api

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

// Options configures the handler.
type Options struct {
	Token, ReadToken string // with neither, everyone may do everything
	LoopbackOnly     bool   // answer only to loopback Host names
	Origins          []Origin
	Console          http.Handler
	Version          string
	Logger           *slog.Logger
}

type server struct {
	*service.Service
	guard     guard
	logger    *slog.Logger
	metrics   *httpMetrics
	router    *chi.Mux
	transfers *semaphore.Weighted // large uploads and streamed answers
	buffered  *semaphore.Weighted // bytes of large bodies in memory
	patience  time.Duration       // for a transfer to begin
}

// New returns the handler of all routes.
func New(svc *service.Service, options Options) http.Handler {
	return withCORS(options.Origins, newServer(svc, options).router)
}

func newServer(svc *service.Service, options Options) *server {
	s := &server{
		Service: svc, guard: newGuard(options), logger: options.Logger,
		metrics: newHTTPMetrics(svc, options), router: chi.NewMux(),
		transfers: semaphore.NewWeighted(int64(svc.Limits.Transfers)),
		buffered:  semaphore.NewWeighted(int64(svc.Limits.BufferedBytes)),
		patience:  5 * time.Second,
	}
	console := []route{
		{http.MethodGet, "/", public, nil, delegate(options.Console)},
		{http.MethodGet, "/assets/*", public, nil, delegate(options.Console)},
	}
	for _, r := range slices.Concat(s.routes(), console) {
		s.router.Method(r.method, r.pattern, s.handler(r))
		if r.method == http.MethodGet {
			r.method = http.MethodHead
			s.router.Method(r.method, r.pattern, s.handler(r))
		}
	}
	s.router.NotFound(s.handler(route{"other", "unmatched", public, nil, endpoint{handle: noSuchRoute}}))
	s.router.MethodNotAllowed(s.handler(route{"other", "unmatched", public, nil, endpoint{handle: noSuchMethod}}))
	return s
}

type route struct {
	method, pattern string
	needs           access
	offers          []string // the media types to negotiate among, the default first; nil if there is no choice to make
	endpoint
}

func (s *server) routes() []route {
	const get, post, patch, del = http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete
	const named = "/v1/models/{name}"
	object, rows := []string{mediaJSON}, []string{mediaJSON, mediaCSV, mediaNDJSON}
	return []route{
		{get, "/healthz", public, nil, plain(health)},
		{get, "/readyz", public, nil, plain(readiness)},
		{get, "/openapi.yaml", public, nil, plain(description)},
		{get, "/metrics", reading, nil, delegate(s.metrics.handler)},
		{get, "/v1/limits", reading, object, plain(listLimits)},

		{get, "/v1/models", reading, object, plain(listModels)},
		{post, "/v1/models", changing, object, withParams(createModel)},
		{get, named, reading, object, plain(getModel)},
		{patch, named, changing, object, plain(patchModel)},
		{del, named, changing, nil, plain(deleteModel)},
		{post, named + "/copy", changing, object, plain(copyModel)},
		{get, named + "/export", reading, nil, withParams(exportModel)},
		{get, named + "/graph", reading, object, withParams(getGraph)},

		{post, named + "/samples", changing, object, withParams(addSamples)},
		{del, named + "/samples", changing, nil, plain(forgetSamples)},
		{post, named + "/retractions", changing, object, withParams(retractSamples)},
		{get, named + "/tables", reading, object, withParams(tables)},
		{post, named + "/fit", changing, object, plain(fit)},
		{post, "/v1/structures", changingIfNamed, object, withParams(findStructure)},

		{get, "/v1/jobs", reading, object, plain(listJobs)},
		{get, "/v1/jobs/{id}", reading, object, plain(getJob)},
		{del, "/v1/jobs/{id}", changing, object, plain(cancelJob)},

		{post, named + "/query", reading, object, plain(query)},
		{post, named + "/mpe", reading, object, plain(mpe)},
		{post, named + "/predict", reading, rows, withParams(predict)},
		{post, named + "/impute", reading, rows, withParams(impute)},
		{post, named + "/score", reading, rows, withParams(score)},
		{post, named + "/simulate", reading, rows, plain(simulate)},
		{post, named + "/draws", reading, object, plain(draws)},
	}
}

func noSuchRoute(c *call) (reply, error) {
	return reply{}, model.Errorf(model.NotFound, "there is no route %s; GET /openapi.yaml lists the routes", model.Quote(c.request.URL.Path))
}

func noSuchMethod(c *call) (reply, error) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		if c.router.Match(chi.NewRouteContext(), method, c.request.URL.EscapedPath()) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return noSuchRoute(c)
	}
	list := strings.Join(allowed, ", ")
	c.response.Header().Set("Allow", list)
	return reply{}, model.Errorf(model.MethodNotAllowed, "this route takes %s, not %s", list, model.Quote(c.request.Method))
}
