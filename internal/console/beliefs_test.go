package console_test

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bayesd/bayesd/internal/servertest"
)

// bellModel has an impossible combination: the bell never rings without power.
const bellModel = `{"name": "bell", "nodes": [
	{"name": "Power", "states": ["off", "on"], "table": [[0.1, 0.9]]},
	{"name": "Bell", "states": ["quiet", "rings"], "parents": ["Power"], "table": [[1, 0], [0.7, 0.3]]}]}`

func card(node string) string { return fmt.Sprintf("#graph [data-node=%q]", node) }

func state(node, state string) string { return fmt.Sprintf("%s [data-state=%q]", card(node), state) }

type queryAnswer struct {
	Marginals map[string]map[string]float64    `json:"marginals"`
	Intervals map[string]map[string][2]float64 `json:"intervals"`
	Errors    map[string]map[string]float64    `json:"standard_errors"`
}

func (p *tab) query(model, body string) queryAnswer {
	p.t.Helper()
	return servertest.JSON[queryAnswer](p.server, http.MethodPost, "/v1/models/"+model+"/query", body)
}

func (p *tab) create(definition string) {
	p.t.Helper()
	p.server.Do(servertest.Request{Method: http.MethodPost, Path: "/v1/models", Body: definition})
}

// bar is a state's row as it is drawn. Lengths are shares of the bar's track.
type bar struct {
	Node, State, Text    string
	Length, Lower, Upper float64
}

func (p *tab) bars() []bar {
	p.t.Helper()
	return evaluate[[]bar](p, `[...document.querySelectorAll("#graph .state")].map(row => {
		const [, track, filled] = [...row.querySelectorAll("rect")]
			.map(e => ({x: e.x.baseVal.value, width: e.width.baseVal.value}));
		const whisker = row.querySelector(".interval")?.getBBox() ?? {x: track.x + filled.width, width: 0};
		return {Node: row.parentNode.dataset.node, State: row.dataset.state,
			Text: row.querySelector(".value").textContent,
			Length: filled.width / track.width,
			Lower: (whisker.x - track.x) / track.width, Upper: (whisker.x + whisker.width - track.x) / track.width};
	})`)
}

// reads reports whether a percentage on the page is a probability, rounded.
func reads(text string, probability float64) bool {
	percent, err := strconv.ParseFloat(strings.Trim(text, "≈>%"), 64)
	return err == nil && math.Abs(percent-100*probability) <= min(0.0501, 50*probability)
}

// expectBeliefs waits until the bars are the API's answer to a query, and the whiskers too if it asks for intervals.
func (p *tab) expectBeliefs(model, query string) {
	p.t.Helper()
	want := p.query(model, query)
	states := 0
	for _, marginal := range want.Marginals {
		states += len(marginal)
	}
	p.eventually(func() string {
		bars := slices.DeleteFunc(p.bars(), func(b bar) bool { return want.Marginals[b.Node] == nil })
		if len(bars) != states {
			return fmt.Sprintf("there are %d bars, want %d", len(bars), states)
		}
		for _, b := range bars {
			probability := want.Marginals[b.Node][b.State]
			if !reads(b.Text, probability) || math.Abs(b.Length-probability) > 1e-4 {
				return fmt.Sprintf("the bar is %+v, want %v", b, probability)
			}
			ends, asked := want.Intervals[b.Node][b.State]
			if asked && max(math.Abs(b.Lower-ends[0]), math.Abs(b.Upper-ends[1])) > 0.005 {
				return fmt.Sprintf("the bar is %+v, want the interval %v", b, ends)
			}
		}
		return ""
	})
}

func TestClicksSetEvidenceAndInterventions(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("")
	p.expectBeliefs("sprinkler", `{"interval": 0.95}`)

	p.click(state("WetGrass", "true"))
	p.expectBeliefs("sprinkler", `{"evidence": {"WetGrass": "true"}, "interval": 0.95}`)

	const both = `{"evidence": {"WetGrass": "true"}, "do": {"Sprinkler": "true"}, "interval": 0.95}`
	p.click(state("Sprinkler", "true"), chromedp.ButtonModifiers(chromedp.ModifierShift))
	p.expectBeliefs("sprinkler", both)

	p.open(evaluate[string](p, "location.hash.slice(1)"))
	p.expectBeliefs("sprinkler", both)
	p.expectAll(".chip", "WetGrass = true", "do(Sprinkler = true)")

	p.click(state("WetGrass", "true"))
	p.expectBeliefs("sprinkler", `{"do": {"Sprinkler": "true"}}`)
	evaluate[chromedp.Void](p, "history.back()")
	p.expectBeliefs("sprinkler", both)

	p.click("#clear")
	p.click(".segments .do")
	p.click(state("Rain", "false"))
	p.expectBeliefs("sprinkler", `{"do": {"Rain": "false"}}`)
}

func TestTheGraphWorksByKeyboard(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=sprinkler")
	p.expectBeliefs("sprinkler", `{}`)
	// chromedp types a key's character even if the page has consumed the key.
	p.do(chromedp.KeyEvent("/" + kb.Backspace + "wetg" + kb.Enter))
	p.expect("#node h2", "WetGrass")
	p.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown + kb.Enter))
	p.expectBeliefs("sprinkler", `{"evidence": {"WetGrass": "true"}}`)
}

func TestImpossibleEvidenceKeepsTheViewAndCanBeUndone(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(bellModel)
	p.open("model=bell")
	const possible = `{"evidence": {"Power": "off"}}`
	p.click(state("Power", "off"))
	p.expectBeliefs("bell", possible)

	p.click(state("Bell", "rings"))
	p.expect("#network .problem", p.refusal(servertest.Request{
		Method: http.MethodPost, Path: "/v1/models/bell/query", Body: `{"evidence": {"Power": "off", "Bell": "rings"}}`,
	}))
	p.expectBeliefs("bell", possible)
	p.expect(".stale #graph", "")
	if !evaluate[bool](p, `document.querySelector("#network .problem").getBoundingClientRect().bottom <=
		document.querySelector("#graph").getBoundingClientRect().top`) {
		t.Error("the message covers the graph")
	}

	p.click("#undo")
	p.expectAll(".problem")
	p.expectAll(".chip", "Power = off")
	p.until("the graph's focus", func() bool { return evaluate[string](p, "document.activeElement.id") == "graph" })

	p.open("model=bell&see.Power=off&see.Bell=rings")
	p.click("#undo")
	p.expectAll(".chip", "Power = off")
}

func TestBarsDoNotWaitForIntervals(t *testing.T) {
	p := newTab(t, servertest.Options{})
	_, release := p.delay(`"interval"`)
	p.open("model=sprinkler")
	p.click(state("Rain", "true"))
	p.expectBeliefs("sprinkler", `{"evidence": {"Rain": "true"}}`)
	p.expectAll("#graph .interval")
	release()
	p.expectBeliefs("sprinkler", `{"evidence": {"Rain": "true"}, "interval": 0.95}`)
}

func TestALateAnswerDoesNotOverwriteANewerOne(t *testing.T) {
	p := newTab(t, servertest.Options{})
	held, release := p.delay(`"Rain":"true"`)
	p.open("model=sprinkler")
	p.click(state("Rain", "true"))
	p.until("the first query", held)
	p.click(state("Rain", "false"))
	const newer = `{"evidence": {"Rain": "false"}, "interval": 0.95}`
	p.expectBeliefs("sprinkler", newer)

	release()
	p.click(card("Rain") + " .heading") // the panel's requests give the late answer time to arrive
	p.expect(`#draws[aria-busy="false"]`, "")
	p.expectBeliefs("sprinkler", newer)
}

func TestNamesStayText(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	p := newTab(t, servertest.Options{})
	p.create(`{"name": "odd", "nodes": [
		{"name": "` + markup + `", "states": ["10", "2", "1"], "prior": {"alpha": [1, 2, 3]}},
		{"name": "__proto__", "states": ["constructor", "__proto__", "</svg>&"], "parents": ["` + markup + `"],
		 "prior": {"alpha": [[1, 2, 7], [4, 1, 1], [2, 5, 1]]}},
		{"name": "do.a=b&c#d", "states": ["toString", "100%"], "parents": ["__proto__"]}]}`)
	p.open("model=odd")
	p.expectAll(card(markup)+" .state > text:first-of-type", "10", "2", "1")

	p.click(state("__proto__", "__proto__"))
	p.click(state("do.a=b&c#d", "100%"))
	p.open(evaluate[string](p, "location.hash.slice(1)"))
	p.expectBeliefs("odd", `{"evidence": {"__proto__": "__proto__", "do.a=b&c#d": "100%"}, "interval": 0.95}`)

	p.click(card("__proto__") + " .heading")
	p.expectAll("#table .table-row:first-child .name", "constructor", "__proto__", "</svg>&")
	p.expectAll("#table .given", markup+" = 10", markup+" = 2", markup+" = 1")
	p.expectAll("main img")

	p.click("#save-svg")
	elements, texts := parseXML(t, p.downloaded("odd.svg"))
	if slices.Contains(elements, "img") || !slices.Contains(texts, markup) || !slices.Contains(texts, "</svg>&") {
		t.Errorf("the saved picture has the elements %q and the texts %q", elements, texts)
	}
}

func parseXML(t *testing.T, document string) (elements, texts []string) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(document))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return elements, texts
		}
		if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token.Name.Local)
		case xml.CharData:
			texts = append(texts, string(token))
		}
	}
}

func TestSmallProbabilitiesAndIntervalsCanBeReadWithoutHovering(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(`{"name": "rare", "nodes": [{"name": "Flaw", "states": ["no", "yes"], "prior": {"alpha": [9997, 3]}}]}`)
	ends := p.query("rare", `{"interval": 0.95}`).Intervals["Flaw"]["yes"]
	want := fmt.Sprintf("yes: 0.030%% (%.2g%% to %.2g%%)", 100*ends[0], 100*ends[1])
	p.open("model=rare")
	p.expectAll("#graph .value", "99.97%", "0.030%")
	p.expect("#table .interval", fmt.Sprintf("%.2g–%.2g%%", 100*ends[0], 100*ends[1]))
	p.click(card("Flaw") + " .heading")
	p.expect("#readout[aria-live]", want)
	p.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowDown))
	p.expectAll("#readout", "Flaw "+want)
}

func TestAnEstimateShowsItsStandardErrors(t *testing.T) {
	const size = 30
	p := newTab(t, servertest.Options{Env: []string{"BAYESD_MAX_QUERY_BYTES=4KiB"}})
	p.create(generated("tangle", size))
	p.open("model=tangle")
	p.click("#sample")
	var targets []string
	for node := range size {
		targets = append(targets, fmt.Sprint("N", node))
	}
	query := `{"method": "sampling", "samples": 10000, "seed": 1, "targets": ` + jsonOf(targets) + `}`
	p.expectBeliefs("tangle", query)

	errorsOf := p.query("tangle", query).Errors
	worst := slices.MaxFunc(targets, func(a, b string) int { return cmp.Compare(errorsOf[a]["low"], errorsOf[b]["low"]) })
	p.expect(state(worst, "low")+" .value", "≈")
	p.expect(state(worst, "low")+" .interval", "")
	_, text, _ := strings.Cut(p.texts(state(worst, "low") + " title")[0], "standard error ")
	if want := errorsOf[worst]["low"]; !reads(strings.TrimSuffix(text, ")"), want) {
		t.Errorf("the standard error is %s, want %v", text, want)
	}
	p.click("#sampling a")
	p.expect("#sampling", "from 100,000 samples")
}

func TestBackUndoesOneStepAndThePanelKeepsAnIntervention(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=sprinkler")
	p.click(state("Rain", "true"), chromedp.ButtonModifiers(chromedp.ModifierShift))
	p.click(card("Cloudy") + " .heading")
	p.fill("#find", "Rain"+kb.Enter)
	p.choose("#node header select", "false")
	p.expectAll(".chip", "do(Rain = false)")
	for _, panel := range []string{"Rain", "Cloudy", "sprinkler"} {
		evaluate[chromedp.Void](p, "history.back()")
		p.expectAll(".chip", "do(Rain = true)")
		p.expectAll(".panel > article h2", panel)
	}
}
