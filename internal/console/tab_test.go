package console_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/servertest"
)

// patience bounds each wait for the page.
const patience = 60 * time.Second

// tab is a browser that shows the console of a server of its own.
type tab struct {
	t         testing.TB
	ctx       context.Context
	server    *servertest.Server
	address   string // of the page, without its fragment
	downloads string
	loads     int
}

// chromium is started once for all tests, as that is the dearest part of each.
var chromium struct {
	ctx  context.Context
	stop context.CancelFunc
}

func TestMain(m *testing.M) {
	servertest.Main(m)
	if chromium.stop != nil {
		chromium.stop()
	}
}

func sharedBrowser(t testing.TB) context.Context {
	t.Helper()
	if chromium.ctx != nil {
		return chromium.ctx
	}
	flags := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(servertest.Tool(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1400, 1200),
		chromedp.WSURLReadTimeout(patience))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), flags...)
	ctx, _ := chromedp.NewContext(allocator)
	if err := chromedp.Do(ctx); err != nil {
		stop()
		t.Fatal(err)
	}
	chromium.ctx, chromium.stop = ctx, stop
	return ctx
}

// newTab starts a server with the demonstration's models, and opens a tab. The
// test fails if the page throws an exception or breaks its security policy.
func newTab(t testing.TB, options servertest.Options) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(sharedBrowser(t))
	options.DB, options.Args = cmp.Or(options.DB, "memory"), []string{"--demo"}
	p := &tab{t: t, ctx: ctx, server: servertest.Start(t, options), downloads: t.TempDir()}
	p.address = p.server.URL + "/"
	p.do()
	messages, drained := chromedp.Console(p.ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("in the page: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-drained
	})
	saving := browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: p.downloads}
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, saving)
	p.must(err)
	return p
}

func (p *tab) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	p.must(chromedp.Do(p.ctx, steps...))
}

// open loads the page afresh, with a fragment such as "model=die".
func (p *tab) open(fragment string) {
	p.t.Helper()
	// A new query, since a change of the fragment alone loads nothing.
	p.loads++
	p.do(chromedp.Navigate(fmt.Sprintf("%s?load=%d#%s", p.address, p.loads, fragment)))
	p.answerQuestions(true)
}

// answerQuestions says yes or no to whatever the page asks from now on.
func (p *tab) answerQuestions(yes bool) {
	p.t.Helper()
	evaluate[chromedp.Void](p, `window.asked = ""; window.confirm = text => (asked += text, `+jsonOf(yes)+`); 0`)
}

// expectQuestion waits until the page has asked something that holds a text.
func (p *tab) expectQuestion(text string) {
	p.t.Helper()
	p.until("a question about "+text, func() bool { return strings.Contains(evaluate[string](p, "asked"), text) })
}

func (p *tab) until(what string, holds func() bool) {
	p.t.Helper()
	p.eventually(func() string {
		if holds() {
			return ""
		}
		return "waited in vain for " + what
	})
}

// evaluate returns the value of a script. Each %s in it becomes a string literal.
func evaluate[T any](p *tab, script string, texts ...string) T {
	p.t.Helper()
	literals := make([]any, len(texts))
	for i, text := range texts {
		literals[i] = jsonOf(text)
	}
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, literals...), chromedp.EvalAwaitPromise))
	p.must(err)
	return value
}

func jsonOf[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// eventually waits until check has no complaint.
func (p *tab) eventually(check func() (complaint string)) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		complaint := check()
		if complaint == "" {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s\nIts problems: %q\nThe page says: %.3000q",
				complaint, p.texts(".problem"), evaluate[string](p, "document.body.innerText"))
		}
	}
}

// texts returns the text of each element that a selector matches.
func (p *tab) texts(selector string) []string {
	p.t.Helper()
	return evaluate[[]string](p, "[...document.querySelectorAll(%s)].map(e => e.textContent)", selector)
}

// expect waits for an element that holds some text.
func (p *tab) expect(selector, text string) {
	p.t.Helper()
	p.eventually(func() string {
		got := p.texts(selector)
		if slices.ContainsFunc(got, func(whole string) bool { return strings.Contains(whole, text) }) {
			return ""
		}
		return fmt.Sprintf("%s holds %q, want %q", selector, got, text)
	})
}

// expectAll waits until a selector's elements hold exactly these texts.
func (p *tab) expectAll(selector string, want ...string) {
	p.t.Helper()
	p.eventually(func() string {
		if got := p.texts(selector); !slices.Equal(got, want) {
			return fmt.Sprintf("%s holds %q, want %q", selector, got, want)
		}
		return ""
	})
}

// fill types over what a field holds.
func (p *tab) fill(selector, text string) {
	p.t.Helper()
	p.click(selector, chromedp.ClickCount(3))
	p.do(chromedp.KeyEvent(text))
}

func (p *tab) choose(selector, value string) {
	p.t.Helper()
	p.until("the choice "+value+" in "+selector, func() bool {
		const offers = "[...document.querySelector(%s)?.options ?? []].some(option => option.value === %s)"
		return evaluate[bool](p, offers, selector, value)
	})
	evaluate[chromedp.Void](p, `{
		const list = document.querySelector(%s);
		list.value = %s;
		for (const type of ["input", "change"]) list.dispatchEvent(new Event(type, {bubbles: true}));
	}`, selector, value)
}

func writeFile(t testing.TB, name, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// downloaded waits for a download and returns its content.
func (p *tab) downloaded(name string) string {
	p.t.Helper()
	var content []byte
	p.eventually(func() string {
		content, _ = os.ReadFile(filepath.Join(p.downloads, name))
		if len(content) == 0 {
			return name + " has not been downloaded"
		}
		return ""
	})
	return string(content)
}
