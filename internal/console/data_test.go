package console_test

import (
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/servertest"
)

const ovenFile = `network oven {}
variable Heat { type discrete [ 2 ] { low, high }; }
variable Cake { type discrete [ 3 ] { raw, good, burnt }; }
probability ( Heat ) { table 0.6, 0.4; }
probability ( Cake | Heat ) { (low) 0.5, 0.45, 0.05; (high) 0.1, 0.6, 0.3; }
`

// refusal returns the detail with which the API refuses a request.
func (p *tab) refusal(request servertest.Request) string {
	p.t.Helper()
	reply, err := p.server.Try(request)
	p.must(err)
	var problem struct {
		Detail string `json:"detail"`
	}
	p.must(json.Unmarshal(reply.Body, &problem))
	if problem.Detail == "" {
		p.t.Fatalf("the request was not refused: %s", reply.Body)
	}
	return problem.Detail[1:] // the page begins it with a capital
}

func read[T any](p *tab, path string) T {
	p.t.Helper()
	return servertest.JSON[T](p.server, http.MethodGet, path, "")
}

// post sends JSON or, if the body is none, CSV.
func post[T any](p *tab, path, body string) (answer T) {
	p.t.Helper()
	request := servertest.Request{Method: http.MethodPost, Path: path, Body: body}
	if !strings.HasPrefix(body, "{") {
		request.ContentType = "text/csv"
	}
	p.must(json.Unmarshal(p.server.Do(request).Body, &answer))
	return answer
}

func gzipped(text string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text)) // a Builder does not fail
	writer.Close()
	return packed.String()
}

func TestImportLearnPredictAndExport(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("view=new")
	p.drop("#import", "my oven.bif.gz", gzipped(ovenFile))
	p.expect("#guide h2", "my-oven")
	p.expectBeliefs("my-oven", `{}`)

	p.click(`aside a[href*="panel=data"]`)
	p.click("#strength button")
	p.expectAll("#strength")
	const rows = "id,Heat,Cake\n1,high,burnt\n2,high,burnt\n3,low,good\n"
	p.drop("#learn", "bakes.csv", rows)
	p.expect("#learn .receipt", "Learned 3 rows, as version 3. Ignored columns: id.")
	p.expectBeliefs("my-oven", `{"interval": 0.95}`)
	p.expect(state("Heat", "high"), "46.2%") // (4 + 2) / (10 + 3)

	p.choose("#predict [name=target]", "Cake")
	p.drop("#predict", "bakes.csv", rows)
	want := p.server.Do(servertest.Request{
		Method: http.MethodPost, Path: "/v1/models/my-oven/predict?target=Cake", Body: rows,
		ContentType: "text/csv", Header: http.Header{"Accept": {"text/csv"}},
	})
	if got := p.downloaded("bakes-predictions.csv"); got != string(want.Body) {
		t.Errorf("the predictions are %q, want %q", got, want.Body)
	}

	p.click(`aside a[href*="panel=export"]`)
	p.click("#exports [name=net]")
	want = p.server.Do(servertest.Request{Method: http.MethodGet, Path: "/v1/models/my-oven/export?format=net"})
	if got := p.downloaded("my-oven.net"); got != string(want.Body) {
		t.Errorf("the export is %q, want %q", got, want.Body)
	}
}

func TestARefusedFileCanBeSentAgainWithOtherOptions(t *testing.T) {
	const rows = "Cloudy,Sprinkler,Rain,WetGrass\ntrue,false,true,true\ntrue,false,<b>maybe,true\n"
	p := newTab(t, servertest.Options{})
	p.open("model=sprinkler&panel=data")
	p.drop("#learn", "week.csv", rows)
	p.expect("#learn .problem", p.refusal(servertest.Request{
		Method: http.MethodPost, Path: "/v1/models/sprinkler/samples", Body: rows, ContentType: "text/csv",
	}))
	p.click("#learn .remedy")
	p.expect("#learn .receipt", "Learned 2 rows, 1 with gaps")
	p.expect("#learn .sent", "A value that is no state: is missing")
}

type tableReport struct {
	Counts        [][]float64 `json:"counts"`
	Alpha         [][]float64 `json:"alpha"`
	Probabilities [][]float64 `json:"probabilities"`
	Lower         [][]float64 `json:"lower"`
	Upper         [][]float64 `json:"upper"`
}

// expectTable waits until the panel shows the API's table of a node with whole counts and priors.
func (p *tab) expectTable(model, node string) {
	p.t.Helper()
	type answer struct {
		Tables map[string]tableReport `json:"tables"`
	}
	path := "/v1/models/" + model + "/tables?interval=0.95&node=" + node
	table := servertest.JSON[answer](p.server, http.MethodGet, path, "").Tables[node]
	var counts []string
	var numbers []float64
	for row := range table.Counts {
		for i, count := range table.Counts[row] {
			counts = append(counts, fmt.Sprint(count, " + ", table.Alpha[row][i]))
			numbers = append(numbers, table.Probabilities[row][i], table.Lower[row][i], table.Upper[row][i])
		}
	}
	p.expectAll("#table .count", counts...)
	p.eventually(func() string {
		got := strings.Split(strings.Join(p.texts("#table b, #table .interval"), "–"), "–")
		if !slices.EqualFunc(got, numbers, reads) {
			return fmt.Sprintf("the table holds %q, want %v", got, numbers)
		}
		return ""
	})
}

func TestANodeShowsItsTableAndTakesAnotherPrior(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(`{"name": "pair", "nodes": [{"name": "A", "states": ["a", "b"]},
		{"name": "B", "states": ["x", "y"], "parents": ["A"]}]}`)
	p.server.Do(servertest.Request{
		Method: http.MethodPost, Path: "/v1/models/pair/samples?weight=n", Body: "A,B,n\na,x,9\na,y,3\nb,y,1\n",
		ContentType: "text/csv",
	})
	p.open("model=pair")
	p.click(card("B") + " .heading")
	p.expectTable("pair", "B")
	p.expectAll("#table .sparse", "only 1 seen")
	p.click("#table .table-row:nth-child(2)")
	p.expect("#node h3", "When A = b")
	p.expect(`#draws[aria-busy="false"] canvas`, "")

	p.fill("#prior [name=numbers]", "2 5"+kb.Enter)
	p.expectAll("#table .count", "9 + 2", "3 + 5", "0 + 2", "1 + 5")
	p.expectTable("pair", "B")
	p.expectBeliefs("pair", `{"interval": 0.95}`)

	probabilities := p.texts("#table b")
	p.choose("#prior [name=kind]", "clamp")
	p.click("#prior button")
	p.expect("#prior-now", "Clamped")

	p.click(state("A", "b"))
	p.click(state("B", "x"))
	p.click("#learn-row")
	p.expectAll("#table .count", "9", "3", "1", "1")
	p.expectAll("#table b", probabilities...)
	p.expectAll(".problem")
}

// chainRows draws rows in which B mostly copies A, and C mostly copies B. It blanks the share `hidden` of the cells.
func chainRows(count int, hidden float64) string {
	random := rand.New(rand.NewPCG(3, 4))
	lines := []string{"A,B,C"}
	for range count {
		cells, value := make([]string, 3), random.IntN(2)
		for i := range cells {
			if random.Float64() < 0.15 {
				value = 1 - value
			}
			if random.Float64() >= hidden {
				cells[i] = []string{"no", "yes"}[value]
			}
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, "\n")
}

type job struct {
	ID     string `json:"id"`
	State  string `json:"state"`
	Result struct {
		Iterations int     `json:"iterations"`
		Final      float64 `json:"final_log_likelihood"`
		Score      float64 `json:"score"`
	} `json:"result"`
}

func (p *tab) newestJob() job {
	p.t.Helper()
	type list struct {
		Jobs []job `json:"jobs"`
	}
	id := servertest.JSON[list](p.server, http.MethodGet, "/v1/jobs", "").Jobs[0].ID
	return servertest.JSON[job](p.server, http.MethodGet, "/v1/jobs/"+id, "")
}

// twoDecimals writes a number under 1,000 as the page does.
func twoDecimals(number float64) string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.2f", number), "0"), ".")
}

func TestAStructureIsFoundForATable(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.open("view=new")
	p.drop("#discover", "chain.csv", chainRows(400, 0))
	p.click("#find-network")
	p.expect("#guide", "3 nodes and 2 arrows")
	p.expect("#status", "400 rows")
	p.expectBeliefs("chain", `{"interval": 0.95}`)

	p.click(`#top a[href*="view=jobs"]`)
	p.expect("#jobs .summary", "3 nodes, 2 arrows, score "+twoDecimals(p.newestJob().Result.Score))
}

func TestFitsAreFollowedAndCancelled(t *testing.T) {
	p := newTab(t, servertest.Options{})
	p.create(`{"name": "chain", "nodes": [{"name": "A", "states": ["no", "yes"]},
		{"name": "B", "states": ["no", "yes"], "parents": ["A"]}, {"name": "C", "states": ["no", "yes"], "parents": ["B"]}]}`)
	p.open("model=chain&panel=data")
	p.drop("#learn", "gaps.csv", chainRows(300, 0.3))
	p.expect("#learn .job[data-state=done] canvas", "")
	fit := p.newestJob().Result
	p.expect("#learn .summary",
		fmt.Sprintf("after %d iterations, at log-likelihood %s", fit.Iterations,
			twoDecimals(fit.Final)))
	p.expectBeliefs("chain", `{}`)

	jobs := func() int { return len(read[map[string][]job](p, "/v1/jobs")["jobs"]) }
	before := jobs()
	p.click("#fit [type=submit]")
	p.expect("#fit .job[data-state=done]", "")
	p.click("#fit [type=submit]", chromedp.ClickCount(2)) // the second half of a double click

	p.click("#fit summary")
	p.fill("#fit [name=tolerance]", "0")
	p.fill("#fit [name=restarts]", "1000")
	p.fill("#fit [name=max_iterations]", "100000"+kb.Enter)
	p.expect("#fit .job[data-state=running] canvas", "")
	p.click("#fit .cancel")
	p.expect("#fit .job .state", "cancelled")
	if state := p.newestJob().State; state != "cancelled" {
		t.Errorf("the job is %s", state)
	}
	if started := jobs() - before; started != 2 {
		t.Errorf("%d fits were started, want 2", started)
	}
}

func TestTokens(t *testing.T) {
	full, read := strings.Repeat("full", 8), strings.Repeat("read", 8)
	p := newTab(t, servertest.Options{Token: full, Env: []string{"BAYESD_READ_TOKEN=" + read}})
	p.open("model=sprinkler&node=Rain&see.WetGrass=true")
	p.fill("#token input", "wrong"+kb.Enter)
	p.expect("#token .problem", "")

	p.fill("#token input", read+kb.Enter)
	p.expectBeliefs("sprinkler", `{"evidence": {"WetGrass": "true"}}`)
	p.do(chromedp.Reload())
	p.expect("#read-only", "")
	controls := []string{"#prior button:disabled", "#learn [type=file]:disabled", "#predict [type=file]:enabled"}
	for _, control := range controls {
		p.expect(control, "")
	}
	if address := evaluate[string](p, "location.href"); strings.Contains(address, read) {
		t.Errorf("the address is %s", address)
	}

	p.click("#sign-out")
	p.fill("#token input", full+kb.Enter)
	p.expect("#prior-now", "Learned from the counts")
	p.fill("#prior [name=numbers]", "3"+kb.Enter)
	p.expect("#prior-now", "A pseudo-count of 3")
	p.expectAll("#read-only")
}

func TestTheReferenceLoadsOnlyOnItsOwnView(t *testing.T) {
	p := newTab(t, servertest.Options{})
	loaded := func() []string {
		return evaluate[[]string](p, `performance.getEntriesByType("resource").map(entry => entry.name)`)
	}
	p.open("model=die")
	p.expectBeliefs("die", `{}`)
	if slices.Contains(loaded(), p.server.URL+"/assets/swagger.js") {
		t.Error("the viewer is loaded before it is needed")
	}
	p.click(`#top a[href*="view=api"]`)
	p.click(`#reference .opblock-post [data-path="/v1/models/{name}/query"]`)
	p.expect("#reference .opblock-body", "evidence")
	for _, address := range loaded() {
		if !strings.HasPrefix(address, p.server.URL+"/") {
			t.Errorf("the page loaded %s", address)
		}
	}
}
