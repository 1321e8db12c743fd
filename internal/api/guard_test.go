package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

func tokens(full, read string) func(*service.Limits, *Options) {
	return func(_ *service.Limits, o *Options) { o.Token, o.ReadToken, o.LoopbackOnly = full, read, false }
}

func (r route) line() string {
	return r.method + " " + strings.NewReplacer("{name}", "absent", "{id}", "absent").Replace(r.pattern)
}

func TestEveryRouteChecksItsToken(t *testing.T) {
	s := newSite(t, tokens("full-secret", "read-secret"))
	for _, r := range s.routes() {
		if r.needs == public {
			s.ok(r.line(), "")
			continue
		}
		for _, wrong := range []string{"", "Bearer", "Bearer full", "Bearer full-secret2", "Basic full-secret",
			"full-secret"} {
			answer := s.do(r.line(), "", "Authorization", wrong)
			if answer.refused(model.Unauthorized); answer.header.Get("WWW-Authenticate") == "" {
				t.Errorf("%s has no challenge", r.line())
			}
		}
		if got := s.do(r.line(), "", "Authorization",
			"Bearer read-secret").status; (got == http.StatusForbidden) != (r.needs == changing) {
			t.Errorf("%s gave the read token %d", r.line(), got)
		}
		if got := s.do(r.line(), "", "Authorization", "bearer full-secret").status; got == http.StatusUnauthorized ||
			got == http.StatusForbidden {
			t.Errorf("%s gave the full token %d", r.line(), got)
		}
	}
	if metrics := s.ok("GET /metrics", "", "Authorization",
		"Bearer read-secret"); strings.Contains(s.log.String()+string(metrics.body), "secret") {
		t.Error("a token reached the log or the metrics")
	}
}

func TestWithOnlyAReadTokenNothingChanges(t *testing.T) {
	s, read := newSite(t, tokens("", "read")), []string{"Authorization", "Bearer read", "Idempotency-Key", "k"}
	s.do("POST /v1/models", coinJSON, read...).refused(model.Forbidden)
	s.do("POST /v1/models", coinJSON, "Authorization", "Bearer ").refused(model.Unauthorized)
	s.do("POST /v1/structures?name=found", lawnRows, read...).refused(model.Forbidden)
	s.do("POST /v1/structures?n%61me=found", lawnRows, read...).refused(model.Forbidden)
	s.ok("POST /v1/structures", lawnRows, read...)
	if again := s.ok("POST /v1/structures", lawnRows, read...); again.header.Get("Bayesd-Repeated") != "" {
		t.Error("the read token stored a key")
	}
	s.ok("GET /v1/models", "", read...).holds(`"models":[]`)
	s.ok("GET /v1/jobs", "", read...).holds(`"jobs":[]`)
}

func TestLoopbackNames(t *testing.T) {
	s := newSite(t)
	for _, host := range []string{"localhost", "LocalHost:80", "127.0.0.1:8080", "127.1.2.3", "[::1]:8080", "[::1]"} {
		s.ok("GET /v1/models", "", "Host", host)
	}
	for _, host := range []string{"example.com", "localhost.example.com:80", "127.0.0.1.example.com", "192.0.2.1",
		"0.0.0.0"} {
		s.do("GET /v1/models", "", "Host", host).refused(model.Forbidden, host)
		s.do("GET /", "", "Host", host).refused(model.Forbidden)
	}
	newSite(t, tokens("full", "")).ok("GET /healthz", "", "Host", "example.com")
}

func TestAnotherOriginChangesNothing(t *testing.T) {
	s := newSite(t).withModels()
	s.do("POST "+coin+"/samples", flips(1), "Sec-Fetch-Site", "cross-site").refused(model.Forbidden)
	s.do("POST "+coin+"/samples", flips(1), "Origin", "http://localhost:1").refused(model.Forbidden)
	s.do("DELETE "+coin, "", "Sec-Fetch-Site", "same-site").refused(model.Forbidden)
	s.ok("POST "+coin+"/samples", flips(2), "Sec-Fetch-Site", "same-origin", "Origin", s.url)
	s.expectRows(coin, 2)
}
