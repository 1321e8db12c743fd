package console_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/bayesd/bayesd/internal/servertest"
)

// figure is a number on the page.
var figure = regexp.MustCompile(`-?\d+(\.(\d+))?(%?)`)

// expectFigures waits until the numbers in a selector's elements are these, each rounded as the page writes it.
func (p *tab) expectFigures(selector string, want ...float64) {
	p.t.Helper()
	matches := func(parts []string, want float64) bool {
		got, err := strconv.ParseFloat(strings.TrimSuffix(parts[0], "%"), 64)
		if parts[3] == "%" {
			want *= 100
		}
		return err == nil && math.Abs(got-want) <= 0.501*math.Pow10(-max(1, len(parts[2])))
	}
	p.eventually(func() string {
		text := strings.Join(p.texts(selector), " ")
		if !slices.EqualFunc(figure.FindAllStringSubmatch(text, -1), want, matches) {
			return fmt.Sprintf("%s holds %q, want %v", selector, text, want)
		}
		return ""
	})
}

type (
	byName    = map[string]float64
	marginals = map[string]byName
)

type losses struct {
	Accuracy float64 `json:"accuracy"`
	LogLoss  float64 `json:"log_loss"`
	Brier    float64 `json:"brier"`
}

type evaluation struct {
	losses    `json:",inline"`
	Baseline  losses    `json:"baseline"`
	AUC       byName    `json:"auc"`
	Confusion marginals `json:"confusion"`
}

func (p *tab) expectEvaluation(part string, e evaluation) {
	p.t.Helper()
	p.expectFigures(part+" .losses td",
		e.Accuracy, e.Baseline.Accuracy, e.LogLoss, e.Baseline.LogLoss, e.Brier, e.Baseline.Brier)
	no, yes := e.Confusion["no"], e.Confusion["yes"]
	p.expectFigures(part+" .confusion td", no["no"], no["yes"], yes["no"], yes["yes"])
	p.expectFigures(part+" .roc .legend", e.AUC["no"], e.AUC["yes"])
	p.expect(part+" .calibration canvas[aria-label*='was right in']", "")
}

func TestFromAFileToAJudgedModel(t *testing.T) {
	p := newTab(t, servertest.Options{})
	lines := []string{`Id,"Weight, kg",A,B,C`}
	for i, line := range strings.Split(chainRows(300, 0), "\n")[1:] {
		lines = append(lines, fmt.Sprintf("case-%d,%d.5,%s", i, 50+i*37%41, line))
	}
	table := strings.Join(lines, "\n")
	p.open("view=new")
	p.drop("#discover", "cases.csv", table)
	p.expectAll(".columns b", "Weight, kg", "A", "B", "C", "Id")
	p.expect(".columns li:first-child", "numbers, in bins")
	p.expect(".columns li:last-child", "skipped, since")
	p.choose("#search [name=use-0]", "ignore")
	p.choose("#search [name=target]", "C")
	p.click("#find-network")
	p.expect("#validation h2", "predicts C")
	p.expectAll(card("Weight, kg"))
	type found struct {
		Result struct {
			Evaluation evaluation `json:"evaluation"`
		} `json:"result"`
	}
	p.expectEvaluation("#validation", read[found](p, "/v1/jobs/"+p.newestJob().ID).Result.Evaluation)

	p.drop("#judge", "more.csv", chainRows(100, 0.1))
	p.expectEvaluation("#judge", post[evaluation](p, "/v1/models/cases/evaluate?target=C", chainRows(100, 0.1)))
}

func TestWhyAndWhatNext(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("model=sprinkler&panel=why&see.WetGrass=true")
	p.choose("#why [name=target]", "Rain")
	const question = `{"target": "Rain", "evidence": {"WetGrass": "true"}`
	why := post[struct {
		Marginal    byName    `json:"marginal"`
		Without     marginals `json:"without"`
		Information byName    `json:"information"`
	}](p, "/v1/models/sprinkler/explain", question+"}")
	p.expectFigures("#effects .figure", why.Without["WetGrass"]["true"], why.Marginal["true"])
	best := []float64{why.Information["Cloudy"], why.Information["Sprinkler"]}
	p.expectFigures("#next .figure", slices.Max(best), slices.Min(best))

	type parameter struct {
		At0 float64 `json:"at_0"`
		At1 float64 `json:"at_1"`
	}
	top := post[struct {
		Parameters []parameter `json:"parameters"`
	}](p, "/v1/models/sprinkler/sensitivity", question+`, "state": "true"}`).Parameters[0]
	p.expect("#tornado .figure", fmt.Sprintf("%.1f%% to %.1f%%", 100*top.At0, 100*top.At1))

	type edge struct {
		From        string  `json:"from"`
		To          string  `json:"to"`
		Information float64 `json:"information"`
	}
	edges := read[struct {
		Edges []edge `json:"edges"`
	}](p, "/v1/models/sprinkler/graph?information=true").Edges
	widths := map[float64]float64{}
	for _, e := range edges {
		title := fmt.Sprintf("%s → %s: %.3f nats", e.From, e.To, e.Information)
		p.expect("#graph .arrow", title)
		widths[e.Information] = evaluate[float64](p, `+[...document.querySelectorAll(".arrow")]
			.find(arrow => arrow.textContent === %s).getAttribute("stroke-width")`, title)
	}
	for a := range widths {
		for b := range widths {
			if a < b && widths[a] >= widths[b] {
				t.Errorf("by information, the widths are %v", widths)
			}
		}
	}
}

func TestOptionsAndPolicies(t *testing.T) {
	type decision struct {
		Expected  float64               `json:"expected_utility"`
		Options   byName                `json:"options"`
		Intervals map[string][2]float64 `json:"intervals"`
		Best      byName                `json:"probability_best"`
		Values    byName                `json:"value_of_information"`
		Marginals marginals             `json:"marginals"`
		Policies  map[string]struct {
			Choices []string `json:"choices"`
		} `json:"policies"`
	}
	p := newTab(t, servertest.Options{})
	p.open("model=picnic&panel=decide")
	p.expect(card("Place")+"[data-kind=decision]", "")
	want := post[decision](p, "/v1/models/picnic/decide", `{"value_of": ["Weather", "Forecast"]}`)
	p.expectFigures("#expected, [data-kind=utility] .utility", want.Expected, want.Expected)
	p.expectAll(".policy td", want.Policies["Place"].Choices...)
	p.expectFigures("#values .figure", want.Values["Weather"], want.Values["Forecast"])
	p.expectFigures(card("Place")+" .value", want.Marginals["Place"]["park"], want.Marginals["Place"]["hall"])

	p.click(state("Forecast", "cloudy"))
	want = post[decision](p, "/v1/models/picnic/decide", `{"evidence": {"Forecast": "cloudy"}, "interval": 0.95}`)
	for i, option := range []string{"park", "hall"} {
		ends := want.Intervals[option]
		selector := fmt.Sprintf("#options li:nth-child(%d) .figure", i+1)
		p.expectFigures(selector, want.Options[option], ends[0], ends[1], want.Best[option])
	}
	p.click(state("Place", "hall"))
	p.expect("#decide", "No decision is open")
	p.expectFigures("#expected", want.Options["hall"])
}

func TestStepsArePlottedWithTheirForecast(t *testing.T) {
	type steps []struct {
		Marginals marginals `json:"marginals"`
	}
	type answer struct {
		Results   steps `json:"results"`
		Forecasts steps `json:"forecasts"`
	}
	const log = "unit,Scale,Noise\na,,quiet\nb,,loud\nb,,loud\na,,loud\nb,,quiet\n"
	p := newTab(t, servertest.Options{})
	p.open("model=boiler&panel=time")
	p.expectAll("#graph .lagged title", "Scale → Scale")
	p.fill("#time [name=sequence]", "unit")
	p.drop("#time", "log.csv", log)
	p.choose(".timeline [name=id]", "b")
	p.expect(".timeline canvas", "")
	now := post[answer](p, "/v1/models/boiler/predict?sequence=unit", log).Results[4].Marginals["Scale"]
	p.expectFigures(card("Scale")+" .value", now["clean"], now["furred"])

	p.click(".timeline [type=range]")
	p.do(chromedp.KeyEvent(kb.End))
	p.expect("#findings", "step 13 of b, a forecast")
	last := post[answer](p, "/v1/models/boiler/forecast?sequence=unit&steps=10", log).Forecasts[19].Marginals["Scale"]
	p.expectFigures(card("Scale")+" .value", last["clean"], last["furred"])

	p.click(card("Scale") + " .heading")
	p.expectAll("#table .given", "Scale (t−1) = clean", "Scale (t−1) = furred")
	p.expectAll("#first-step .count", "1 + 1", "0 + 1")
	p.click(`aside a[href*="panel=edit"]`)
	p.choose("#previous select", "Noise")
	p.expectNode("boiler", "Scale", `"previous":["Scale","Noise"]`)
	p.expectAll(".problem")
}

func TestADynamicNetworkIsFoundAndJudged(t *testing.T) {
	rows := "unit,Light,Fan\n"
	for step := range 200 {
		rows += fmt.Sprintf("%c,%s,%s\n", 'a'+step/100, []string{"no", "yes"}[step/10%2], []string{"no", "yes"}[step%2])
	}
	p := newTab(t, servertest.Options{})
	p.open("view=new")
	p.click("#discover summary")
	p.fill("#discover [name=sequence]", "unit")
	p.drop("#discover", "room.csv", rows)
	p.click("#find-network")
	p.expect("#graph .lagged", "Light → Light")

	p.click(`aside a[href*="panel=judge"]`)
	p.fill("#judge [name=sequence]", "unit")
	p.drop("#judge", "room.csv", rows)
	p.expectEvaluation("#judge", post[evaluation](p, "/v1/models/room/evaluate?target=Light&sequence=unit", rows))
}
