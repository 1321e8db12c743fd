package bench

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	openapi "github.com/bayesd/bayesd/api"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var (
	bodyCells  = flag.Int("cells", 1_000_000, "in each body of rows of BenchmarkRoutes")
	onlyListed = flag.Bool("listed", false, "run only the cases of BenchmarkRoutes that docs/performance.md lists")
)

// BenchmarkRoutes times every route in every format, the subcommands and the Python package, each on a new
// server with its default settings. It ends with a table in Markdown. x-floor is the time over that of a floor:
//
//   - for a route, moving the same bytes to and from a server that does nothing;
//   - for a subcommand, cat reading its files;
//   - for a method of the Python package, its route with a body of CSV or JSON that is ready.
func BenchmarkRoutes(b *testing.B) {
	var names []string
	figures := map[string][2]string{}
	for size, network := range []func(*testing.B) network{small, large} {
		b.Run([]string{"small", "large"}[size], func(b *testing.B) {
			s := newSuite(network(b), *bodyCells)
			if *onlyListed {
				s.cases = s.listed(b)
			}
			for _, c := range s.cases {
				b.Run(c.name, func(b *testing.B) {
					row, known := figures[c.name]
					if !known {
						names = append(names, c.name)
					}
					row[size] = s.measure(b, c)
					figures[c.name] = row
				})
			}
		})
	}
	fmt.Print("\n| case | small | large |\n|---|---|---|\n")
	for _, name := range names {
		fmt.Printf("| `%s` | %s | %s |\n", name, figures[name][0], figures[name][1])
	}
}

// TestEveryRouteAndCommandHasACase runs each case once, on a tiny network. A test of internal/api holds the
// description's operations to the router's.
func TestEveryRouteAndCommandHasACase(t *testing.T) {
	description, err := openapi3.NewLoader().LoadFromData(openapi.Document)
	testkit.Must(t, err)
	router, lacking := http.NewServeMux(), map[string]bool{}
	for path, item := range description.Paths.Map() {
		for method := range item.Operations() {
			router.Handle(method+" "+path, http.NotFoundHandler())
			lacking[method+" "+path] = true
		}
	}
	for _, name := range subcommands(t) {
		lacking[name] = true
	}

	shape := nettest.Shape{Nodes: 12, FewestStates: 2, MostStates: 3, MostParents: 3, Window: 4}
	definition := shape.Definition(nettest.Random(1))
	s := newSuite(network{nettest.NetOf(definition), definition}, 2400)
	server := servertest.Start(t, servertest.Options{DB: "memory"})
	for _, c := range s.cases {
		t.Run(c.name, func(t *testing.T) {
			s.reset(t, server.URL)
			task := c.prepare(t, server.URL)
			for round := range 2 {
				task.run(round)
				sendAll(t, server.URL, task.undo)
			}
			if method, path, isRoute := strings.Cut(task.subject, " "); isRoute {
				_, task.subject = router.Handler(httptest.NewRequest(method, path, nil))
			}
			delete(lacking, task.subject)
		})
	}
	for subject := range lacking {
		t.Errorf("%s has no case", subject)
	}
	if len(s.listed(t)) == 0 {
		t.Error("docs/performance.md lists no case")
	}
}

// suite is the cases on one network.
type suite struct {
	network
	cases []benchCase

	rows            int // of a body
	hub             int // the node with the most children
	training        func() []byte
	complete, gappy func() table
}

type benchCase struct {
	name    string
	prepare func(tb testing.TB, base string) task
}

// task is the work of a case, ready to be timed.
type task struct {
	subject string // a method and a path, or a subcommand
	run     func(round int)
	undo    []call               // follows each run, off the clock
	floor   func() time.Duration // of the last run
}

// The model that every case finds, with tables learned from some rows, and one that a case may create.
const learned, other = "/v1/models/learned", "/v1/models/other"

func newSuite(n network, cells int) *suite {
	s := &suite{network: n, rows: max(cells/len(n.Nodes), 100)}
	s.hub = slices.MaxFunc(n.Order, func(x, y int) int { return len(n.Children[x]) - len(n.Children[y]) })
	s.training = sync.OnceValue(func() []byte { return n.table(5000, 0).csv() })
	s.complete = sync.OnceValue(func() table { return n.table(s.rows, 0) })
	s.gappy = sync.OnceValue(func() table { return n.table(s.rows, 0.2) })
	for _, add := range []func(){
		s.program, s.models, s.files, s.edits, s.questions, s.decisions, s.learning, s.structures, s.answers,
		s.sequences, s.commands, s.python,
	} {
		add()
	}
	return s
}

// listed returns the cases of the table in docs/performance.md, in its order.
func (s *suite) listed(tb testing.TB) (cases []benchCase) {
	page, err := os.ReadFile("../../docs/performance.md")
	testkit.Must(tb, err)
	_, section, _ := strings.Cut(string(page), "\n## Routes\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\S+)` \\|").FindAllStringSubmatch(section, -1) {
		at := slices.IndexFunc(s.cases, func(c benchCase) bool { return c.name == row[1] })
		if at < 0 {
			tb.Fatalf("docs/performance.md lists %s, which is no case", row[1])
		}
		cases = append(cases, s.cases[at])
	}
	return cases
}

func (s *suite) reset(tb testing.TB, base string) {
	post("/v1/models?name=learned&replace=true", s.blank()).send(tb, base)
	postCSV(learned+"/samples", s.training()).send(tb, base)
}

// measure returns the milliseconds of a case, and in brackets how many times that is its floor.
func (s *suite) measure(b *testing.B, c benchCase) string {
	server := servertest.Start(b, servertest.Options{})
	s.reset(b, server.URL)
	task, round := c.prepare(b, server.URL), 0
	for ; b.Loop(); round++ {
		task.run(round)
		if len(task.undo) > 0 {
			b.StopTimer()
			sendAll(b, server.URL, task.undo)
			b.StartTimer()
		}
	}
	seconds := b.Elapsed().Seconds() / float64(round)
	ratio := seconds / task.floor().Seconds()
	b.ReportMetric(ratio, "x-floor")
	b.ReportMetric(server.PeakMegabytes(), "peak-MB")
	return fmt.Sprintf("%s (%s)", twoDigits(1000*seconds), twoDigits(ratio))
}

func twoDigits(x float64) string {
	decimals := 1 - math.Floor(math.Log10(x))
	unit := math.Pow(10, -decimals)
	return strconv.FormatFloat(math.Round(x/unit)*unit, 'f', int(max(decimals, 0)), 64)
}

func sendAll(tb testing.TB, base string, calls []call) {
	for _, c := range calls {
		c.send(tb, base)
	}
}

// exchange is the calls of a case, which take turns, and what undoes each.
type exchange struct{ calls, undo []call }

func just(c call, undo ...call) exchange { return exchange{[]call{c}, undo} }

// route adds a case that sends requests.
func (s *suite) route(name string, prepare func(tb testing.TB, base string) exchange) {
	s.cases = append(s.cases, benchCase{name, func(tb testing.TB, base string) task {
		e, answerBytes := prepare(tb, base), 0
		return task{
			subject: e.calls[0].method + " " + e.calls[0].path,
			run:     func(round int) { answerBytes = e.calls[round%len(e.calls)].send(tb, base) },
			undo:    e.undo,
			floor:   func() time.Duration { return floor(tb, e.calls[0].body, answerBytes) },
		}
	}})
}

// fixed adds a case that sends one request again and again.
func (s *suite) fixed(name string, c call, undo ...call) {
	s.route(name, func(testing.TB, string) exchange { return just(c, undo...) })
}

// upload adds a case that posts rows as CSV.
func (s *suite) upload(name, path string, rows func() table, undo ...call) {
	s.route(name, func(testing.TB, string) exchange { return just(postCSV(path, rows().csv()), undo...) })
}
