package console_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/bayesd/bayesd/internal/servertest"
)

// proxy puts the page under a path prefix of a proxy, which handles each request with front. The function that it
// returns points the proxy at a server that has restarted.
func (p *tab) proxy(front func(w http.ResponseWriter, r *http.Request, server http.Handler)) (follow func()) {
	const prefix = "/tools/bayesd"
	var target atomic.Pointer[url.URL]
	follow = func() {
		address, err := url.Parse(p.server.URL)
		p.must(err)
		target.Store(address)
	}
	follow()
	server := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target.Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { front(w, r, server) })
	listener := httptest.NewServer(http.StripPrefix(prefix, handler))
	p.t.Cleanup(listener.Close)
	p.address = listener.URL + prefix + "/"
	return follow
}

func passOn(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// delay holds back the requests whose path or body holds some text, until release is called.
func (p *tab) delay(text string) (held func() bool, release func()) {
	var arrived atomic.Bool
	gate := make(chan struct{})
	p.proxy(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body) // the page aborts requests
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strings.Contains(r.URL.Path+string(body), text) {
			arrived.Store(true)
			select {
			case <-gate:
			case <-p.t.Context().Done():
			}
		}
		server.ServeHTTP(w, r)
	})
	return arrived.Load, func() { close(gate) }
}

func TestThePageRecoversFromARestart(t *testing.T) {
	p := newTab(t, servertest.Options{DB: filepath.Join(t.TempDir(), "bayesd.db")})
	follow := p.proxy(passOn)
	post[struct{}](p, "/v1/structures?name=chain", chainRows(300, 0.3))
	p.open("model=chain&panel=data")
	p.click("#fit summary")
	p.fill("#fit [name=tolerance]", "0")
	p.fill("#fit [name=restarts]", "1000")
	p.fill("#fit [name=max_iterations]", "100000"+kb.Enter)
	p.expect("#fit .job[data-state=running]", "")
	p.expectBeliefs("chain", `{}`)

	x, y := p.middle(state("A", "yes"))
	p.server.Kill()
	p.expect("body > .problem", "")
	if nowX, nowY := p.middle(state("A", "yes")); nowX != x || nowY != y {
		t.Errorf("the news of the outage moved a state from %v, %v to %v, %v", x, y, nowX, nowY)
	}
	p.click(state("A", "yes"))
	p.expect(".stale #graph", "")
	p.expectAll("#fit .job")

	p.server.Restart()
	follow()
	p.expectBeliefs("chain", `{"evidence": {"A": "yes"}}`)
	p.expect("#fit .job[data-state=failed]", "start it again")
	p.expectAll(".stale, #network .problem, body > .problem")
}

func TestWhiskersShrinkWhileRowsStreamIn(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=die")
	stop := make(chan struct{})
	var stream sync.WaitGroup
	stream.Go(func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(40 * time.Millisecond):
				p.throwDice(5)
			}
		}
	})
	defer stream.Wait()
	defer close(stop)

	p.expect("#graph .interval", "")
	first := p.bars()[0]
	p.until("a shorter whisker", func() bool {
		now := p.bars()[0]
		if now.Upper == now.Lower {
			t.Fatal("the whisker has gone")
		}
		return now.Upper-now.Lower < first.Upper-first.Lower
	})
}

func TestRowsThatArriveDoNotStopAnEditOrVanishInItsUndo(t *testing.T) {
	p := newTab(t, servertest.Options{})
	var first sync.Once
	p.proxy(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPatch {
			first.Do(func() { p.throwDice(1) })
		}
		server.ServeHTTP(w, r)
	})
	p.open("model=die&panel=edit")
	p.fill("#states [name=state-new]", "7"+kb.Enter)
	p.expectNode("die", "Face", `"6","7"]`)
	p.answerQuestions(false)
	p.click("#undo-edit")
	p.expectQuestion("from 60 to 66 rows")
	p.expect(`#undo-edit[aria-busy="false"]`, "")
	if rows := p.model("die").Rows; rows != 66 {
		t.Errorf("the model has %v rows, want 66", rows)
	}
}

// throwDice teaches the die each face so many times. Any goroutine may call it.
func (p *tab) throwDice(times int) {
	body := "Face\n" + strings.Repeat("1\n2\n3\n4\n5\n6\n", times)
	request := servertest.Request{Method: "POST", Path: "/v1/models/die/samples", Body: body, ContentType: "text/csv"}
	if _, err := p.server.Try(request); err != nil {
		p.t.Error(err)
	}
}

const wholeRow = "model=sprinkler&see.Cloudy=true&see.Sprinkler=false&see.Rain=true&see.WetGrass=true"

func TestARowWhoseAnswerWasLostIsLearnedOnce(t *testing.T) {
	p := newTab(t, servertest.Options{})
	var lost atomic.Bool
	p.proxy(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/samples") && !lost.Swap(true) {
			w.WriteHeader(http.StatusBadGateway)
			w = httptest.NewRecorder()
		}
		server.ServeHTTP(w, r)
	})
	p.open(wholeRow)
	p.expect("#findings", "P(evidence)")
	p.click("#learn-row")
	p.expect("#findings .problem", "502")
	p.click("#learn-row")
	p.expectAll(".chip")
	if rows := p.model("sprinkler").Rows; rows != 1001 {
		t.Errorf("the model has %v rows, want 1001", rows)
	}
}

func TestASlowRequestLeavesAnotherModelsEvidence(t *testing.T) {
	p := newTab(t, servertest.Options{})
	held, release := p.delay("/samples")
	p.open(wholeRow)
	p.click("#learn-row")
	p.until("the row", held)
	evaluate[string](p, `location.hash = "model=die&see.Face=6"`)
	p.expectAll(".chip", "Face = 6")
	release()
	p.until("the row to be learned", func() bool { return p.model("sprinkler").Rows == 1001 })
	post[struct{}](p, "/v1/models/die/samples", "Face\n1\n")
	p.expect("#status", "61 rows")
	p.expectAll(".chip", "Face = 6")
}

func TestCancellingASearchTooLateSaysSo(t *testing.T) {
	p := newTab(t, servertest.Options{})
	var cancelled atomic.Bool
	p.proxy(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodDelete {
			cancelled.Store(true)
		}
		if strings.HasPrefix(r.URL.Path, "/v1/jobs/") && !cancelled.Load() {
			fmt.Fprint(w, `{"state": "running", "progress": 0.99}`)
			return
		}
		server.ServeHTTP(w, r)
	})
	p.open("view=new")
	p.drop("#discover", "chain.csv", chainRows(100, 0))
	p.click("#find-network")
	p.expect("#models option", "chain")
	p.click(".cancel")
	p.expect("#search .notice", "too late to cancel: the model has been made")
	p.click("#search .job a")
	p.expectBeliefs("chain", `{}`)
}
