// Package api is the HTTP interface of bayesd: routes, guards, errors and metrics.
// An endpoint reads a type of wire, calls the service, and replies with what
// that returns. api/openapi.yaml describes them all.
package api

import (
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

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
	service   *service.Service
	guard     guard
	logger    *slog.Logger
	metrics   *httpMetrics
	router    *chi.Mux
	transfers [changing + 1]*transfers // by access, so that readers cannot keep the writer waiting
}

// New returns the handler of all routes.
func New(svc *service.Service, options Options) http.Handler {
	return withCORS(options.Origins, newServer(svc, options).router)
}

func newServer(svc *service.Service, options Options) *server {
	s := &server{
		service: svc,
		guard:   newGuard(options),
		logger:  options.Logger,
		metrics: newHTTPMetrics(svc, options),
		router:  chi.NewMux(),
	}
	for granted := range s.transfers {
		s.transfers[granted] = newTransfers(svc.Limits.Transfers)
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
	s.router.MethodNotAllowed(s.handler(route{"other", "unmatched", public, nil, endpoint{handle: s.noSuchMethod}}))
	return s
}

func noSuchRoute(c *call) (reply, error) {
	return reply{}, model.Errorf(model.NotFound,
		"there is no route %s; GET /openapi.yaml lists the routes", model.Quote(c.request.URL.Path))
}

func (s *server) noSuchMethod(c *call) (reply, error) {
	var allowed []string
	methods := []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete}
	for _, method := range methods {
		if s.router.Match(chi.NewRouteContext(), method, c.request.URL.EscapedPath()) {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return noSuchRoute(c)
	}
	list := strings.Join(allowed, ", ")
	c.sender.response.Header().Set("Allow", list)
	return reply{}, model.Errorf(model.MethodNotAllowed, "this route takes %s, not %s", list,
		model.Quote(c.request.Method))
}
