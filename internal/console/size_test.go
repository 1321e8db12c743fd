package console_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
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

func TestLinksAndFindShowTheirNodesNeighbourhood(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(generated("large", 300))
	p.open("model=large&node=N200&see.N5=high")
	p.expect("#scope", "around N200")
	p.expectBeliefs("large", `{"targets": ["N200"], "evidence": {"N5": "high"}}`)

	p.click("#save-svg")
	if _, texts := parseXML(t, p.downloaded("large.svg")); !slices.Contains(texts, "N5 = high") {
		t.Errorf("the saved picture does not say what is given: %q", texts)
	}
	parent := p.texts(".relatives button")[0]
	p.fill("#find", parent+kb.Enter)
	p.expect("#scope", "around "+parent)
}

func TestATablesRowIsChosenByItsParentsAndFollowsTheEvidence(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(`{"name": "wide", "nodes": [{"name": "A", "states": ["a", "b", "c"]},
		{"name": "B", "states": ["x", "y", "z"]},
		{"name": "C", "states": ["no", "yes"], "parents": ["A", "B"],
		 "prior": {"alpha": [[1, 1], [2, 1], [3, 1], [4, 1], [5, 1], [6, 1], [7, 1], [8, 1], [9, 1]]}}]}`)
	const chosen = "#table .table-row:has(:checked) "
	p.open("model=wide&node=C&see.A=c")
	p.expectAll(chosen+".count", "0 + 7", "0 + 1")
	p.choose(".choosers [name=parent-1]", "2")
	p.expectAll(chosen+".given", "A = c, B = z")
	p.click(state("A", "b"))
	p.expectAll(chosen+".count", "0 + 6", "0 + 1")
}

func TestManyFindingsHideNoButton(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(generated("medium", 80))
	fragment := "model=medium"
	for node := range 80 {
		fragment += fmt.Sprintf("&see.N%d=normal", node)
	}
	p.open(fragment)
	p.expect("#learn-row", "")
	if !evaluate[bool](p, `["clear", "learn-row"].every(id => {
		const {x, y} = document.getElementById(id).getBoundingClientRect();
		return document.elementFromPoint(x + 5, y + 5).id === id;
	})`) {
		t.Error("a button is out of sight")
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
