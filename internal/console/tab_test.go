package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/servertest"
)

// patience bounds each wait for the page.
const patience = 40 * time.Second

// tab is a browser that shows the console of a server of its own.
type tab struct {
	t         testing.TB
	ctx       context.Context
	server    *servertest.Server
	downloads string
}

// newTab starts a server with the demonstration's models, and a browser. The
// test fails if the page throws an exception or breaks its security policy.
func newTab(t testing.TB, options servertest.Options) *tab {
	t.Helper()
	flags := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(servertest.Tool(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1400, 1200))
	options.DB, options.Args = "memory", []string{"--demo"}
	p := &tab{t: t, server: servertest.Start(t, options), downloads: t.TempDir()}

	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), flags...)
	p.ctx, _ = chromedp.NewContext(allocator)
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
		stopBrowser()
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
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(p.server.URL+"/#"+fragment))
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
			p.t.Fatalf("%s\nThe page says:\n%.3000s", complaint, evaluate[string](p, "document.body.innerText"))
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

// middle waits until an element is shown, scrolls to it and returns where it is.
func (p *tab) middle(selector string) (x, y float64) {
	p.t.Helper()
	var point []float64
	p.eventually(func() string {
		point = evaluate[[]float64](p, `new Promise(requestAnimationFrame).then(() => {
			const element = document.querySelector(%s);
			if (!element?.getClientRects().length) return [];
			element.scrollIntoView({block: "nearest"});
			const box = element.getBoundingClientRect();
			return [box.x + box.width / 2, box.y + box.height / 2];
		})`, selector)
		if len(point) == 0 {
			return selector + " is not shown"
		}
		return ""
	})
	return point[0], point[1]
}

func (p *tab) click(selector string, options ...chromedp.MouseOption) {
	p.t.Helper()
	x, y := p.middle(selector)
	p.do(chromedp.MouseClickXY(x, y, options...))
}

// fill types over what a field holds.
func (p *tab) fill(selector, text string) {
	p.t.Helper()
	p.click(selector, chromedp.ClickCount(3))
	p.do(chromedp.KeyEvent(text))
}

func (p *tab) choose(selector, value string) {
	p.t.Helper()
	p.expect(selector, "")
	evaluate[chromedp.Void](p, `{
		const list = document.querySelector(%s);
		list.value = %s;
		list.dispatchEvent(new Event("change", {bubbles: true}));
	}`, selector, value)
}

// drop drags a file onto a form's drop zone.
func (p *tab) drop(form, name, content string) {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), name)
	p.must(os.WriteFile(path, []byte(content), 0o600))
	x, y := p.middle(form + " .drop")
	data := &input.DragData{Items: []*input.DragDataItem{}, Files: []string{path}, DragOperationsMask: 1}
	for _, step := range []input.DispatchDragEventType{"dragEnter", "dragOver", "drop"} {
		event := input.DispatchDragEventParams{Type: step, X: x, Y: y, Data: data}
		_, err := chromedp.Call(p.ctx, input.DispatchDragEvent, event)
		p.must(err)
	}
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
