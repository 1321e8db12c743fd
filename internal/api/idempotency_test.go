package api

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

const keyHeader = "Idempotency-Key"

func TestARepeatGetsTheFirstAnswerAfterTheModelHasGone(t *testing.T) {
	s := newSite(t)
	requests := [][2]string{
		{"POST /v1/models", lawnJSON},
		{"POST " + lawn + "/samples?fade=0.5&weight=w", "Rain,Hose,Grass,w,note\ntrue,1,damp,2,x\n"},
		{"POST " + lawn + "/retractions?weight=w", "Rain,Hose,Grass,w\ntrue,1,damp,1\n"},
		{"POST " + lawn + "/samples", lawnGaps},
		{"POST " + lawn + "/fit", `{"max_iterations":2}`},
		{"PATCH " + lawn, `{"strength":3}`},
		{"POST " + lawn + "/copy", `{"name":"other"}`},
		{"DELETE /v1/models/other", ""},
		{"POST /v1/structures?name=other", lawnRows},
		{"DELETE /v1/models/other", ""},
		{"DELETE " + lawn + "/samples", ""},
		{"DELETE " + lawn, ""},
	}
	var firsts []response
	for i, r := range requests {
		firsts = append(firsts, s.ok(r[0], r[1], keyHeader, strconv.Itoa(i), "Prefer", "wait=60"))
	}
	for i, r := range requests {
		first, again := firsts[i], s.ok(r[0], r[1], keyHeader, strconv.Itoa(i))
		if again.status != first.status || !bytes.Equal(again.body, first.body) ||
			again.header.Get("Bayesd-Repeated") != "true" {
			t.Errorf("%s: first %d %s, then %d %s", r[0], first.status, first.body, again.status, again.body)
		}
		for _, name := range []string{"Bayesd-Version", "Bayesd-Pending-Rows", "Bayesd-Ignored-Columns", "Location",
			"Content-Type"} {
			if first.header.Get(name) != again.header.Get(name) {
				t.Errorf("%s: %s was %q, then %q", r[0], name, first.header.Get(name), again.header.Get(name))
			}
		}
	}
	s.ok("GET /v1/models", "").holds(`"models":[]`)
}

func TestTheFingerprintIsOfRouteQueryAndDecompressedBody(t *testing.T) {
	s := newSite(t).withModels()
	s.ok("POST "+coin+"/samples?fade=1&fit=later", gzipped(flips(5), gzip.BestSpeed), keyHeader, "k", "Content-Encoding",
		"gzip")
	s.ok("POST "+coin+"/samples?fit=later&fade=1", gzipped(flips(5), gzip.NoCompression), keyHeader, "k",
		"Content-Encoding", "gzip")
	s.ok("POST "+coin+"/samples?fade=1&fit=later", flips(5), keyHeader, "k")
	s.do("POST "+coin+"/samples?fade=1&fit=later", flips(6), keyHeader, "k").refused(model.KeyReused)
	s.do("POST "+coin+"/samples?fade=1", flips(5), keyHeader, "k").refused(model.KeyReused)
	s.do("POST "+lawn+"/samples?fade=1&fit=later", flips(5), keyHeader, "k").refused(model.KeyReused)
	s.do("DELETE "+coin, "", keyHeader, "k").refused(model.KeyReused)
	s.expectRows(coin, 5)
}

func TestAFailureDoesNotUseUpItsKey(t *testing.T) {
	s := newSite(t).withModels()
	s.do("POST "+coin+"/samples", "Coin\nedge\n", keyHeader, "k").refused(model.UnknownState)
	s.do("POST "+coin+"/retractions", flips(1), keyHeader, "k").refused(model.Conflict)
	s.do("POST /v1/structures?name=coin", lawnRows, keyHeader, "k").refused(model.Conflict)
	s.ok("POST "+coin+"/samples", flips(1), keyHeader, "k")
	for _, bad := range []string{"", "é", strings.Repeat("k", longestKey+1)} {
		s.do("POST "+coin+"/samples", flips(1), keyHeader, bad).refused(model.Malformed, keyHeader)
	}
	s.expectRows(coin, 1)
}

func TestARepeatOfARunningRequestIsInProgress(t *testing.T) {
	s := newSite(t).withModels()
	first := s.beginUpload(coin+"/samples", len(flips(2)), keyHeader+": k", "Expect: 100-continue")
	if got := first.answer().status; got != http.StatusContinue {
		t.Fatalf("got %d", got)
	}
	s.do("POST "+coin+"/samples", flips(2), keyHeader, "k").refused(model.InProgress)
	first.send(flips(2)).answer().holds(`"version":2`)
	s.ok("POST "+coin+"/samples", flips(2), keyHeader, "k").holds(`"version":2`)
	s.expectRows(coin, 2)
}

func TestAKeyMayBeQuoted(t *testing.T) {
	s := newSite(t).withModels()
	for _, spellings := range [][2]string{{`"k1"`, `k1`}, {`k2`, `"k2"`}, {`"a\"b\\"`, `a"b\`}} {
		first := s.ok("POST "+coin+"/samples", flips(1), keyHeader, spellings[0])
		s.ok("POST "+coin+"/samples", flips(1), keyHeader, spellings[1]).holds(string(first.body))
	}
	s.expectRows(coin, 3)
	s.do("POST "+coin+"/samples", flips(1), keyHeader, `""`).refused(model.Malformed, keyHeader)
}
