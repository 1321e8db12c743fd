package bench

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/servertest"
)

func patchNode(change edit.NodePatch) call {
	return patch(learned, edit.Patch{Nodes: []edit.NodePatch{change}})
}

// timeEach times some calls, each after one that prepares it off the clock.
func timeEach(b *testing.B, base string, cases map[string][2]call) {
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				cases[name][0].send(b, base)
				b.StartTimer()
				cases[name][1].send(b, base)
			}
		})
	}
}

// BenchmarkEdit compares edits of the large network, which has learned 5,000 rows, with copying it.
func BenchmarkEdit(b *testing.B) {
	n := large(b)
	withTables := n.definition
	withTables.Strength = new(1.0)
	b.Run("priors", func(b *testing.B) { timeEdits(b, n, n.blank()) })
	b.Run("given tables", func(b *testing.B) { timeEdits(b, n, encode(withTables)) })
}

func timeEdits(b *testing.B, n network, definition []byte) {
	base := servertest.Start(b, servertest.Options{DB: b.TempDir() + "/bayesd.db"}).URL
	post("/v1/models?name=original", definition).send(b, base)
	postCSV("/v1/models/original/samples", n.table(5000, 0).csv()).send(b, base)
	node := n.Definition().Nodes[n.Order[len(n.Order)-1]]
	reset := post("/v1/models/original/copy?replace=true", []byte(`{"name": "learned"}`))
	timeEach(b, base, map[string][2]call{
		"copy": {reset, reset},
		"rename a state": {reset, patchNode(edit.NodePatch{
			Name: node.Name, RenameStates: map[string]string{node.States[0]: "renamed"},
		})},
		"drop an arrow": {reset, patchNode(edit.NodePatch{Name: node.Name, Parents: node.Parents[1:],
			PriorPatch: edit.PriorPatch{Prior: &model.PriorDefinition{BDeu: new(1.0)}}})},
	})
}

// BenchmarkKeptRows compares gaining a parent, with a million kept rows of the small network, with learning them.
func BenchmarkKeptRows(b *testing.B) {
	n := small(b)
	base := servertest.Start(b, servertest.Options{DB: b.TempDir() + "/bayesd.db"}).URL
	rows, row := postCSV(learned+"/samples", n.table(1_000_000, 0).csv()), postCSV(learned+"/samples", n.table(1, 0).csv())
	create := func(keep bool) call {
		return post(fmt.Sprint("/v1/models?name=learned&replace=true&keep_rows=", keep), n.blank())
	}
	timeEach(b, base, map[string][2]call{"learn": {create(false), rows}, "learn and keep": {create(true), rows}})

	node := n.Definition().Nodes[n.Order[len(n.Order)-1]]
	withParents := func(parents model.NameList) call {
		return patchNode(edit.NodePatch{Name: node.Name,
			Parents: parents})
	}
	timeEach(b, base, map[string][2]call{
		"gain a parent": {withParents(node.Parents[1:]), withParents(node.Parents)},
		"one more row":  {get("/healthz"), row},
	})
}
