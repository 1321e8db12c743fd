package console_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bayesd/bayesd/internal/servertest"
)

// generated defines a network of nodes N0, N1, ..., each with three states, up
// to two parents among the eight before it, and a random prior.
func generated(name string, size int) string {
	type prior struct {
		Alpha [][3]int `json:"alpha"`
	}
	type node struct {
		Name    string   `json:"name"`
		States  []string `json:"states"`
		Parents []string `json:"parents"`
		Prior   prior    `json:"prior"`
	}
	random := rand.New(rand.NewPCG(1, 2))
	nodes := make([]node, size)
	for i := range nodes {
		nodes[i] = node{Name: fmt.Sprint("N", i), States: []string{"low", "normal", "high"}}
		rows := 1
		for _, back := range random.Perm(min(i, 8))[:min(i, 1+random.IntN(2))] {
			nodes[i].Parents = append(nodes[i].Parents, nodes[i-1-back].Name)
			rows *= 3
		}
		for range rows {
			alpha := [3]int{5 + random.IntN(50), 5 + random.IntN(50), 5 + random.IntN(50)}
			nodes[i].Prior.Alpha = append(nodes[i].Prior.Alpha, alpha)
		}
	}
	return fmt.Sprintf(`{"name": %q, "nodes": %s}`, name, jsonOf(nodes))
}

func TestALargeNetworkShowsThePartInView(t *testing.T) {
	const size = 300
	p := newTab(t, servertest.Options{})
	p.create(generated("large", size))
	p.open("model=large")
	p.expect("#scope", "of 300 nodes")
	p.click("#scope a")
	p.expect("#graph [data-node=N299]", "")
	p.fill("#find", "N290"+kb.Enter)
	p.expect("#node h2", "N290")
	p.click(state("N290", "high"))
	p.expectBeliefs("large", `{"targets": ["N290"], "evidence": {"N290": "high"}}`)
	p.expect("#graph .interval", "")
	if cards := len(p.texts("#graph .heading")); cards > size/3 {
		t.Errorf("%d of %d cards are drawn", cards, size)
	}

	p.do(chromedp.KeyEvent("0"))
	p.expectAll("#graph .state")
	if boxes := len(p.texts("#graph [data-node]")); boxes != size {
		t.Errorf("the overview has %d boxes, want %d", boxes, size)
	}

	p.click("#around")
	p.expect("#scope", "around N290")
	p.expectBeliefs("large", `{"targets": ["N290"], "evidence": {"N290": "high"}}`)
	if cards := len(p.texts("#graph .heading")); cards < 2 || cards > 20 {
		t.Errorf("the neighbourhood has %d cards", cards)
	}
}

// BenchmarkClickToNewBars reports the time, by the page's own clock, from a
// click on a state to the end of the frame that paints the new bars.
func BenchmarkClickToNewBars(b *testing.B) {
	p := newTab(b, servertest.Options{})
	p.create(generated("medium", 37))
	p.open("model=medium")
	p.expectBeliefs("medium", `{"interval": 0.95}`)

	var clicks int
	var total, slowest float64
	for b.Loop() {
		row := state(fmt.Sprint("N", clicks*7%37), []string{"low", "normal", "high"}[clicks%3])
		milliseconds := evaluate[float64](p, `new Promise(resolve => {
			const row = document.querySelector(%s);
			new MutationObserver((_, observer) => {
				observer.disconnect();
				requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
			}).observe(row.querySelector(".value"), {subtree: true, characterData: true, childList: true});
			const start = performance.now();
			row.dispatchEvent(new MouseEvent("click", {bubbles: true}));
		})`, row)
		clicks, total, slowest = clicks+1, total+milliseconds, max(slowest, milliseconds)
		p.expect("#graph .interval", "")
		if clicks%5 == 0 {
			p.click("#clear")
			p.expectBeliefs("medium", `{}`)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total/float64(clicks), "ms/click")
	b.ReportMetric(slowest, "ms/slowest-click")
}
