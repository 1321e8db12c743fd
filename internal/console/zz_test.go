package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/bayesd/bayesd/internal/servertest"
)

var _ = context.Background

func TestZShots(t *testing.T) {
	if os.Getenv("SHOTS") == "" {
		t.Skip()
	}
	p := newTab(t, servertest.Options{})
	for _, n := range []string{"munin", "mildew", "asia"} {
		b, _ := os.ReadFile("/work/shared/networks/" + n + ".bif.gz")
		p.server.Do(servertest.Request{Method: "POST", Path: "/v1/models?format=bif&name=" + n, Body: string(b), Header: map[string][]string{"Content-Encoding": {"gzip"}}})
	}
	script, _ := os.ReadFile(os.Getenv("SHOTS"))
	for _, line := range strings.Split(string(script), "\n") {
		verb, rest, _ := strings.Cut(line, " ")
		a, b, _ := strings.Cut(rest, "|")
		switch verb {
		case "open":
			p.open(rest)
		case "click":
			p.click(rest)
		case "wait":
			p.expect(rest, "")
		case "choose":
			p.choose(a, b)
		case "drop":
			p.dropFiles(a, b)
		case "shot":
			for i, m := range []struct {
				w, h int64
				c    string
			}{{1366, 768, "light"}, {390, 1300, "dark"}} {
				if os.Getenv("FLIP") != "" {
					m.c = []string{"dark", "light"}[i]
				}
				var e emulation.SetEmulatedMediaParams
				json.Unmarshal([]byte(`{"features":[{"name":"prefers-color-scheme","value":"`+m.c+`"}]}`), &e)
				chromedp.Call(p.ctx, emulation.SetEmulatedMedia, e)
				p.do(chromedp.EmulateViewport(m.w, m.h))
				p.expect("body:not(:has(.waiting))", "")
				time.Sleep(400 * time.Millisecond)
				p.middle("body")
				p.middle("body")
				var c page.CaptureScreenshotParams
				if false {
					json.Unmarshal([]byte(`{"captureBeyondViewport":true,"clip":{"x":0,"y":0,"width":390,"height":1536,"scale":1}}`), &c)
				}
				r, err := chromedp.Call(p.ctx, page.CaptureScreenshot, c)
				p.must(err)
				os.WriteFile(fmt.Sprintf("/tmp/infer-shots/%s-%d.png", rest, i), r.Data, 0o644)
				if w := evaluate[float64](p, "document.documentElement.scrollWidth"); w > float64(m.w) {
					t.Log("overflow", rest, w)
				}
			}
			p.do(chromedp.EmulateViewport(1366, 768))
		}
	}
}
