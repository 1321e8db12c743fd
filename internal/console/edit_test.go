package console_test

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bayesd/bayesd/internal/servertest"
)

type definition struct {
	Version int           `json:"version"`
	Rows    float64       `json:"rows"`
	Nodes   []definedNode `json:"nodes"`
}

type definedNode struct {
	Name      string      `json:"name"`
	States    []string    `json:"states"`
	Parents   []string    `json:"parents"`
	Previous  []string    `json:"previous"`
	Position  []float64   `json:"position"`
	Table     [][]float64 `json:"table"`
	Utilities []float64   `json:"utilities"`
	Initial   struct {
		Table [][]float64 `json:"table"`
	} `json:"initial"`
}

func (p *tab) model(name string) definition {
	p.t.Helper()
	return read[definition](p, "/v1/models/"+name)
}

// expectNode waits until the JSON of a node on the server holds a text, and the page shows that version.
func (p *tab) expectNode(model, node, text string) {
	p.t.Helper()
	p.eventually(func() string {
		now := p.model(model)
		at := slices.IndexFunc(now.Nodes, func(other definedNode) bool { return other.Name == node })
		if at < 0 || !strings.Contains(jsonOf(now.Nodes[at]), text) {
			return "the model is " + jsonOf(now) + ", want " + text + " in " + node
		}
		p.expect("#status", "version "+jsonOf(now.Version))
		p.expect(`#network[aria-busy="false"]`, "")
		return ""
	})
}

func (p *tab) patch(model, body string) {
	p.t.Helper()
	p.server.Do(servertest.Request{Method: http.MethodPatch, Path: "/v1/models/" + model, Body: body})
}

func (p *tab) addNode(name string) {
	p.t.Helper()
	p.fill("#add-node [name=name]", name+kb.Enter)
	p.expectAll("#edit-node h2", name)
	p.expect(card(name), "")
}

func (p *tab) dragArrow(from, to string) {
	p.t.Helper()
	x, y := p.middle("#graph [data-handle=" + from + "]")
	toX, toY := p.middle(card(to))
	p.drag(x, y, toX, toY)
}

func (p *tab) paste(selector, text string) {
	p.t.Helper()
	p.expect(selector, "")
	evaluate[bool](p, `{
		const clipboardData = new DataTransfer();
		clipboardData.setData("text/plain", %s);
		document.querySelector(%s).dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
	}`, text, selector)
}

func TestANetworkIsBuiltOnAnEmptyCanvas(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("view=new")
	p.fill("#draw [name=name]", "flu"+kb.Enter)
	p.expect(".waiting", "The canvas is empty")
	p.addNode("Flu")
	p.addNode("Fever")
	p.dragArrow("Flu", "Fever")
	p.expectNode("flu", "Fever", `"parents":["Flu"]`)
	p.dragArrow("Fever", "Flu")
	p.expect("#network .problem", "cycle")

	p.paste("#cells td input", "0,9\t0,2\r\n25%\t75%\r\n")
	p.click("#cells [type=submit]")
	p.expect("#cells .problem", "When Flu = no, the probabilities add up to 1.1")
	p.fill("#cells td:last-child input", "0.1"+kb.Enter)
	p.expectNode("flu", "Fever", `"table":[[0.9,0.1],[0.25,0.75]]`)
	p.expectBeliefs("flu", `{"interval": 0.95}`)

	p.click(card("Flu") + " .heading")
	p.expectAll("#edit-node h2", "Flu")
	p.fill("#states [name=state-1]", "mild")
	p.fill("#states [name=state-new]", "severe"+kb.Enter)
	p.expectNode("flu", "Fever", `"table":[[0.9,0.1],[0.25,0.75],[0.575,0.425]]`)
	p.fill("#rename input", "Illness"+kb.Enter)
	p.expectNode("flu", "Illness", `"states":["no","mild","severe"]`)

	p.click("#add-node summary")
	p.choose("#add-node [name=kind]", "utility")
	p.addNode("Cost")
	p.choose("#parents select", "Fever")
	p.expectNode("flu", "Cost", `"utilities":[0,0]`)
	p.fill("#cells tr:last-child input", "-50"+kb.Enter)
	p.expectNode("flu", "Cost", `"utilities":[0,-50]`)
	p.expect(card("Cost"), "expect -21.25")

	for range 9 {
		version := p.texts("#status")[0]
		p.click(`#undo-edit[aria-busy="false"]`)
		p.until("the undo", func() bool { return p.texts("#status")[0] != version })
	}
	p.expect(".waiting", "The canvas is empty")
	p.expectAll(".problem, #undo-edit")
}

func TestPositionsAreUsedAndKept(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(`{"name": "row", "nodes": [{"name": "A", "states": ["a", "b"], "position": [90, 0]},
		{"name": "B", "states": ["x", "y"], "parents": ["A"], "position": [10, 0]}]}`)
	p.open("model=row&panel=edit")
	aX, aY := p.middle(card("A"))
	x, y := p.middle(card("B"))
	width := evaluate[float64](p, "document.querySelector(%s).getBoundingClientRect().width", card("B"))
	if aX-x < width || aY != y {
		t.Errorf("A is at %v, %v and B, %v wide, at %v, %v", aX, aY, width, x, y)
	}

	p.drag(x, y, x, y+150)
	p.expect("#undo-edit", "moving B")
	p.expectNode("row", "B", "")
	if nowX, nowY := p.middle(card("B")); math.Hypot(nowX-x, nowY-y-150) > 3 {
		t.Errorf("B was dropped at %v, %v, and is at %v, %v", x, y+150, nowX, nowY)
	}
	if nodes := p.model("row").Nodes; nodes[1].Position[1] < nodes[0].Position[1]+50 {
		t.Errorf("the server has %+v", nodes)
	}
	p.click("#undo-edit")
	p.expectNode("row", "B", `"position":[10,0]`)
}

func TestAChangeThatCostsDataAsksFirstAndCanBeUndone(t *testing.T) {
	p := newTab(t, servertest.Options{})
	before := p.query("sprinkler", `{}`)
	p.open("model=sprinkler&panel=edit&node=Rain")
	p.answerQuestions(false)
	p.click("#remove-node")
	p.expectQuestion("What 1,000 rows have shown of Rain is lost")
	p.choose("#parents select", "Sprinkler")
	p.expectQuestion("the counts of Rain cannot be divided by Sprinkler")
	if version := p.model("sprinkler").Version; version != 1 {
		t.Errorf("the model has version %d after two refusals", version)
	}

	p.answerQuestions(true)
	p.choose("#parents select", "Sprinkler")
	p.expectNode("sprinkler", "Rain", `"parents":["Cloudy","Sprinkler"]`)
	p.click("#parents .chip")
	p.expectQuestion("averaged over the states of Cloudy")
	p.expectNode("sprinkler", "Rain", `"parents":["Sprinkler"]`)
	p.click("#remove-node")
	p.expectAll(card("Rain"))
	for _, step := range []string{"removing Rain", "removing the arrow", "Undo the arrow"} {
		p.expect(`#undo-edit[aria-busy="false"]`, step)
		p.click("#undo-edit")
	}
	p.expectAll("#undo-edit")
	p.expectMarginals("sprinkler", before)
}

// expectMarginals waits until the server's answer without evidence is an earlier one, and the page shows it.
func (p *tab) expectMarginals(model string, want queryAnswer) {
	p.t.Helper()
	p.until("the answer from before", func() bool {
		for node, marginal := range p.query(model, `{}`).Marginals {
			for state, probability := range marginal {
				if math.Abs(probability-want.Marginals[node][state]) > 1e-12 {
					return false
				}
			}
		}
		return true
	})
	p.expectBeliefs(model, `{}`)
}

func TestTwoEditorsDoNotOverwriteEachOther(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(bellModel)
	p.open("model=bell&panel=edit&node=Power")
	p.paste("#cells td input", "0.5\t0.5")
	p.patch("bell", `{"nodes": [{"name": "Power", "table": [[0.25, 0.75]]}]}`)
	p.expect("#status", "version 2")
	p.click("#cells [type=submit]")
	p.expect("#cells .problem", "Somebody else has changed this model")

	p.fill("#rename input", "Mains"+kb.Enter)
	p.expectNode("bell", "Mains", `"table":[[0.25,0.75]]`)
	p.patch("bell", `{"title": "The door"}`)
	p.click("#undo-edit")
	p.expect(".toolbar .problem", "Somebody else has changed this model")
	p.expectNode("bell", "Mains", "")
}

func TestAGivenTableIsNotLostUnawares(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(bellModel)
	p.open("model=bell&node=Power")
	p.choose("#prior [name=kind]", "alpha")
	p.fill("#prior [name=numbers]", "1,000"+kb.Enter)
	p.expect("#prior .problem", "could be 1000 or 1.000")
	p.fill("#prior [name=numbers]", "0,5"+kb.Enter)
	p.expectQuestion("replaces the given table of Power")
	p.expect("#prior-now", "A pseudo-count of 0.5")
	p.click("#undo-edit")
	p.expectNode("bell", "Power", `"table":[[0.1,0.9]]`)
}

func TestAReleasedClampAnswersAsBefore(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=die")
	p.choose("#prior [name=kind]", "clamp")
	post[struct{}](p, "/v1/models/die/samples", "Face\n1\n1\n") // which the page has not seen yet
	before := p.query("die", `{}`)
	p.click("#prior [type=submit]")
	p.expect("#prior-now", "Clamped")
	p.expectMarginals("die", before)

	p.do(chromedp.Reload())
	p.click("#prior [type=submit]")
	p.expect("#prior-now", "A pseudo-count of 1")
	p.expectMarginals("die", before)
}

func TestAModelIsCopied(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=sprinkler&panel=export")
	p.click("#copy button")
	p.expect("#guide h2", "sprinkler-copy")
	p.expectMarginals("sprinkler-copy", p.query("sprinkler", `{}`))
}

func TestMergedStatesKeepTheirCountsAndGivenTables(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(ovenDefinition)
	post[struct{}](p, "/v1/models/oven/samples", "Heat,Cake\nlow,raw\nhigh,burnt\nhigh,good\n")
	p.open("model=oven&panel=edit&node=Cake&see.Cake=burnt")
	p.fill("#states [name=state-2]", "raw"+kb.Enter)
	p.expectQuestion("cannot be told apart again")
	p.expectNode("oven", "Cake", `"table":[[0.75,0.25],[0.5,0.5]]`)
	p.expectBeliefs("oven", `{}`)
	p.click("aside .tabs a")
	p.expectAll("#table .count", "1 + 3", "0 + 1", "1 + 2", "1 + 2")
}

const ovenDefinition = `{"name": "oven", "strength": 4, "nodes": [{"name": "Heat", "states": ["low", "high"]},
	{"name": "Cake", "states": ["raw", "good", "burnt"], "parents": ["Heat"],
	 "table": [[0.5, 0.25, 0.25], [0.25, 0.5, 0.25]]}]}`

func TestADynamicNetworkIsDrawn(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("view=new")
	p.choose("#draw [name=draft]", "time")
	p.fill("#draw [name=name]", "sky"+kb.Enter)
	p.addNode("Rain")
	p.dragArrow("Rain", "Rain")
	p.expectNode("sky", "Rain", `"previous":["Rain"]`)
	p.paste("#cells td input", "0.75\t0.25\n0.25\t0.75")
	p.click("#cells [type=submit]")
	p.expectNode("sky", "Rain", `"table":[[0.75,0.25],[0.25,0.75]]`)
	p.paste("#first-cells td input", "1\t0")
	p.click("#first-cells [type=submit]")
	p.expectNode("sky", "Rain", `"initial":{"table":[[1,0]]}`)
	p.fill("#states [name=state-new]", "snow"+kb.Enter)
	p.expectNode("sky", "Rain", `"table":[[0.75,0.25,0],[0.25,0.75,0],[0.5,0.5,0]]`)
	p.click("#previous .chip")
	p.expectNode("sky", "Rain", `"table":[[0.5,0.5,0]]`)
	p.expectBeliefs("sky", `{}`)
}
