package bench

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/netfile"
	"github.com/bayesd/bayesd/internal/testkit"
)

// question is the JSON of a request.
type question map[string]any

var (
	copying   = post(learned+"/copy?replace=true", []byte(`{"name":"other"}`))
	fiveSteps = encode(question{"max_iterations": 5, "tolerance": 0, "accelerate": false, "restarts": 1})
)

// define makes a definition the other model.
func define(definition model.Definition) call {
	return post("/v1/models?name=other&replace=true", encode(definition))
}

// target is the query parameter that names the hub.
func (s *suite) target() string { return "target=" + url.QueryEscape(s.Nodes[s.hub].Name) }

func (s *suite) oneRow() table { return s.table(1, 0) }

func (s *suite) tenthWithGaps() table { return s.gappy()[:1+s.rows/10] }

func (s *suite) program() {
	for _, route := range []string{"/healthz", "/readyz", "/openapi.yaml", "/metrics", "/v1/limits", "/v1/models",
		"/v1/jobs"} {
		s.fixed(path.Base(route), get(route))
	}
	s.fixed("console", get("/"))
	for _, c := range []struct {
		name string
		of   func(path string) call
	}{{"job", get}, {"job-cancel", remove}} {
		s.route(c.name, func(tb testing.TB, base string) exchange {
			var job struct {
				ID string `json:"id"`
			}
			testkit.Must(tb, json.Unmarshal(post(learned+"/fit", fiveSteps).fetch(tb, base), &job))
			return just(c.of("/v1/jobs/" + job.ID))
		})
	}
}

func (s *suite) models() {
	s.fixed("create", define(s.definition), remove(other))
	s.fixed("create-without-tables", define(s.Definition()), remove(other))
	s.fixed("get", get(learned))
	s.fixed("graph", get(learned+"/graph"))
	s.fixed("graph-information", get(learned+"/graph?information=true"))
	s.fixed("forget", remove(learned+"/samples"))
	s.fixed("copy", copying, remove(other))
	s.route("delete", func(tb testing.TB, base string) exchange {
		copying.send(tb, base)
		return just(remove(other), copying)
	})
	s.fixed("tables", get(learned+"/tables"))
	s.fixed("tables-interval", get(learned+"/tables?interval=0.95"))
	s.fixed("tables-csv", get(learned+"/tables?node="+url.QueryEscape(s.Nodes[s.hub].Name)).accepting("text/csv"))
	s.fixed("draws", post(learned+"/draws", encode(question{"count": max(s.rows*len(s.Nodes)/s.Cells()/10, 1)})))
}

func (s *suite) files() {
	for _, format := range append(netfile.WriteFormats(), "json") {
		s.fixed("export-"+format, get(learned+"/export?format="+format))
	}
	for _, format := range append(netfile.ReadFormats(), "json") {
		s.route("import-"+format, func(tb testing.TB, base string) exchange {
			file := get(learned+"/export?format="+format).fetch(tb, base)
			return just(post("/v1/models?name=other&replace=true&format="+format, file), remove(other))
		})
	}
}

// edits are each made to a new copy.
func (s *suite) edits() {
	nodes := s.Definition().Nodes
	hub, child := nodes[s.hub], nodes[s.Children[s.hub][0]]
	of := func(change edit.NodePatch) question { return question{"nodes": []edit.NodePatch{change}} }
	added := model.NodeDefinition{Name: "Added", States: []string{"no", "yes"}, Parents: []string{hub.Name}}
	for _, c := range []struct {
		name   string
		change question
	}{
		{"prior", question{"prior": question{"alpha": 2}}},
		{"rename-node", question{"rename": question{hub.Name: "Renamed"}}},
		{"rename-state", of(edit.NodePatch{Name: hub.Name, RenameStates: map[string]string{hub.States[0]: "renamed"}})},
		{"drop-arrow", of(edit.NodePatch{Name: child.Name, Parents: child.Parents[1:]})},
		{"add-node", question{"add": []model.NodeDefinition{added}}},
		{"remove-node", question{"remove": []string{hub.Name}}},
	} {
		s.route("edit-"+c.name, func(tb testing.TB, base string) exchange {
			copying.send(tb, base)
			return just(patch(other, c.change), copying)
		})
	}
}

// asking returns requests with new evidence each, so that no plan is reused. fields gives the rest of each,
// for a node that is not observed.
func (s *suite) asking(path string, fields func(target *model.Node) question) (e exchange) {
	for number := range s.rows * 2 / 5 {
		name, evidence := s.evidence(number)
		target, _ := s.FindNode(name)
		request := question{"evidence": evidence}
		maps.Copy(request, fields(&s.Nodes[target]))
		e.calls = append(e.calls, post(path, encode(request)))
	}
	return e
}

func (s *suite) questions() {
	ask := func(name, route string, fields func(*model.Node) question) {
		s.route(name, func(testing.TB, string) exchange { return s.asking(learned+route, fields) })
	}
	always := func(fields question) func(*model.Node) question {
		return func(*model.Node) question { return fields }
	}
	targets := func(n *model.Node) question { return question{"targets": []string{n.Name}} }
	ask("query-target", "/query", targets)
	ask("query-all", "/query", always(nil))
	ask("query-target-interval", "/query", func(n *model.Node) question {
		return question{"targets": []string{n.Name}, "interval": 0.95}
	})
	ask("query-all-interval", "/query", always(question{"interval": 0.95}))
	ask("query-do", "/query", func(n *model.Node) question { return question{"do": question{n.Name: n.States[0]}} })
	ask("query-joint", "/query", always(question{"targets": s.NodeNames()[:3], "joint": true}))
	ask("query-sampling", "/query", always(question{"method": "sampling"}))
	ask("mpe", "/mpe", always(nil))
	ask("mpe-targets", "/mpe", always(question{"targets": s.NodeNames()[:3]}))
	ask("explain", "/explain", func(n *model.Node) question { return question{"target": n.Name} })
	ask("sensitivity", "/sensitivity", func(n *model.Node) question {
		return question{"target": n.Name, "state": n.States[0]}
	})
	ask("simulate-given-evidence", "/simulate", always(question{"rows": 1000}))
}

// diagram adds two decisions to the network: one that bears on the hub, and a later one on its child.
func (s *suite) diagram() model.Definition {
	definition := s.definition
	definition.Strength, definition.Nodes = new(100.0), slices.Clone(definition.Nodes)
	for i := range definition.Nodes {
		definition.Nodes[i].Fixed = false
	}
	known := model.NameList{}
	for _, node := range []*model.Node{&s.Nodes[s.hub], &s.Nodes[s.Children[s.hub][0]]} {
		decision, utilities := "Act on "+node.Name, make(model.Row, 2*len(node.States))
		utilities[0], utilities[1] = 100, -80
		definition.Nodes = append(definition.Nodes,
			model.NodeDefinition{Name: decision, Kind: "decision", States: []string{"yes", "no"}, Parents: known},
			model.NodeDefinition{Name: "Gain on " + node.Name, Kind: "utility",
				Parents: []string{decision, node.Name}, Utilities: utilities})
		known = model.NameList{decision, node.Name}
	}
	return definition
}

func (s *suite) decisions() {
	decide := func(name string, fields func(*model.Node) question) {
		s.route(name, func(tb testing.TB, base string) exchange {
			define(s.diagram()).send(tb, base)
			return s.asking(other+"/decide", fields)
		})
	}
	decide("decide", func(*model.Node) question { return nil })
	decide("decide-value", func(n *model.Node) question { return question{"value_of": []string{n.Name}} })
	decide("decide-interval", func(*model.Node) question { return question{"interval": 0.95} })
}

func (s *suite) learning() {
	s.upload("samples-one-row", learned+"/samples", s.oneRow)
	for _, format := range bodyFormats {
		s.route("samples-"+format.name, func(tb testing.TB, _ string) exchange {
			c := format.call(tb, s.complete())
			c.method, c.path = "POST", learned+"/samples"+c.path
			return just(c)
		})
	}
	s.route("retractions", func(tb testing.TB, base string) exchange {
		adding := postCSV(learned+"/samples", s.complete().csv())
		adding.send(tb, base)
		return just(postCSV(learned+"/retractions", adding.body), adding)
	})
	s.route("samples-kept", func(tb testing.TB, base string) exchange {
		definition := s.Definition()
		definition.KeepRows = true
		define(definition).send(tb, base)
		return just(postCSV(other+"/samples", s.complete().csv()), define(definition))
	})
	s.route("tables-learned-prior", func(tb testing.TB, base string) exchange {
		fresh := []call{copying, patch(other, question{"prior": question{"learned": true}})}
		sendAll(tb, base, fresh)
		return just(get(other+"/tables"), fresh...)
	})
	s.route("samples-one-row-learned-prior", func(tb testing.TB, base string) exchange {
		patch(learned, question{"prior": question{"learned": true}}).send(tb, base)
		return just(postCSV(learned+"/samples", s.oneRow().csv()))
	})
	s.upload("samples-gaps-fit-later", learned+"/samples?fit=later", s.gappy, remove(learned+"/samples"))
	s.route("samples-gaps-tenth", func(tb testing.TB, base string) exchange {
		copying.send(tb, base)
		return just(postCSV(other+"/samples", s.tenthWithGaps().csv()), copying)
	})
	s.route("fit-5-steps", func(tb testing.TB, base string) exchange {
		postCSV(learned+"/samples?fit=later", s.gappy().csv()).send(tb, base)
		return just(post(learned+"/fit", fiveSteps))
	})
}

func (s *suite) structures() {
	s.upload("structures", "/v1/structures", s.complete)
	s.upload("structures-named", "/v1/structures?name=other&replace=true", s.complete)
	s.upload("structures-target", "/v1/structures?"+s.target(), s.complete)
}

func (s *suite) answers() {
	for _, route := range [][2]string{
		{"predict", "/predict?" + s.target()}, {"impute", "/impute"}, {"score", "/score?per_row=true"},
	} {
		name, path := route[0], learned+route[1]
		s.upload(name+"-one-row", path, s.oneRow)
		for _, format := range answerFormats {
			for kind, rows := range []func() table{s.complete, s.gappy} {
				s.route(name+[]string{"-", "-gaps-"}[kind]+format.name, func(testing.TB, string) exchange {
					return just(postCSV(path, rows().csv()).accepting(format.media))
				})
			}
		}
	}
	s.upload("predict-all-gaps-tenth", learned+"/predict", s.tenthWithGaps)
	s.upload("predict-interval", learned+"/predict?interval=0.95&"+s.target(), s.complete)
	s.upload("predict-interval-gaps-tenth", learned+"/predict?interval=0.95&"+s.target(), s.tenthWithGaps)
	s.upload("evaluate", learned+"/evaluate?"+s.target(), s.complete)
	s.upload("evaluate-gaps", learned+"/evaluate?"+s.target(), s.gappy)
	for _, format := range answerFormats {
		s.fixed("simulate-"+format.name, post(learned+"/simulate", encode(question{"rows": s.rows})).accepting(format.media))
	}
}

// sequences are of 50 steps, to a model in which the hub also depends on its last state.
func (s *suite) sequences() {
	const steps = 50
	inSequences := func(rows table) []byte {
		return rows.with("id", func(row int) float64 { return float64(row / steps) }).csv()
	}
	complete := func() []byte { return inSequences(s.complete()) }
	hidden := func() []byte { return inSequences(s.complete().without(s.hub)) }
	gappy := func() []byte { return inSequences(s.tenthWithGaps()) }

	definition := s.Definition()
	definition.Nodes[s.hub].Previous, definition.Nodes[s.hub].Latent = []string{s.Nodes[s.hub].Name}, true
	dynamic := func(name string, prepare func(tb testing.TB, base string) exchange) {
		s.route("dynamic-"+name, func(tb testing.TB, base string) exchange {
			sendAll(tb, base, []call{define(definition), postCSV(other+"/samples", s.training())})
			return prepare(tb, base)
		})
	}
	upload := func(name, route string, body func() []byte, undo ...call) {
		dynamic(name, func(testing.TB, string) exchange {
			return just(postCSV(other+route+"sequence=id", body()).accepting("text/csv, */*;q=0.1"), undo...)
		})
	}
	fixed := func(name string, c call) { dynamic(name, func(testing.TB, string) exchange { return just(c) }) }

	upload("samples", "/samples?", complete)
	upload("samples-hidden-fit-later", "/samples?fit=later&", hidden, remove(other+"/samples"))
	dynamic("retractions", func(tb testing.TB, base string) exchange {
		adding := postCSV(other+"/samples?sequence=id", complete())
		adding.send(tb, base)
		return just(postCSV(other+"/retractions?sequence=id", adding.body), adding)
	})
	dynamic("fit-5-steps", func(tb testing.TB, base string) exchange {
		postCSV(other+"/samples?fit=later&sequence=id", hidden()).send(tb, base)
		return just(post(other+"/fit", fiveSteps))
	})
	upload("predict", "/predict?"+s.target()+"&", hidden)
	upload("predict-gaps-tenth", "/predict?"+s.target()+"&", gappy)
	upload("smooth", "/predict?smooth=true&"+s.target()+"&", hidden)
	upload("impute", "/impute?", hidden)
	upload("score", "/score?", hidden)
	upload("evaluate", "/evaluate?"+s.target()+"&", complete)
	upload("forecast", "/forecast?steps=7&"+s.target()+"&", hidden)
	simulate := encode(question{"rows": steps, "sequences": s.rows / steps})
	fixed("simulate", post(other+"/simulate", simulate).accepting("text/csv"))
	fixed("unroll", post(other+"/unroll?replace=true", encode(question{"name": "unrolled", "steps": 4})))
	fixed("tables", get(other+"/tables"))
	fixed("draws", post(other+"/draws", encode(question{"count": 1})))
	fixed("export-xdsl", get(other+"/export?format=xdsl"))
	s.route("dynamic-structures", func(testing.TB, string) exchange {
		return just(postCSV("/v1/structures?dynamic=true&sequence=id", complete()))
	})
}
