package netfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
)

var awkwardText = rapid.OneOf(
	rapid.StringN(1, 40, -1),
	rapid.StringMatching(`[-aA2F^"\\/*%#;,|(){}<>&= \n\t\x00é\x{FFFD}\x{A0}]{1,8}`),
	rapid.SampledFrom([]string{"a", "A", "a_", "0", "007", "table", "node", "type", "property", "discrete", "]]>",
		"@imposs", export.Signature}),
)

// modelOf has the tables that a definition gives.
func modelOf(definition model.Definition) export.Model {
	spec, err := model.Compile(definition, model.NoLimits)
	if err != nil {
		panic(err)
	}
	m := export.Model{Name: "1.small-net", Spec: spec, Experience: make([][]float64, len(spec.Priors))}
	for _, prior := range spec.Priors {
		m.Tables = append(m.Tables, prior.Given)
	}
	return m
}

// exportOf gives nodes random tables. Every third node is a fixed function, and every third has experience.
func exportOf(nodes []model.Node, seed uint64) export.Model {
	network, err := model.NewNetwork(nodes, model.NoLimits)
	if err != nil {
		panic(err)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	definition, experience := network.Definition(), make([][]float64, len(nodes))
	for i := range nodes {
		node, kind := &definition.Nodes[i], random.IntN(3)
		node.Table, node.Fixed = model.TableOf(make([]float64, network.TableSize(i)), network.Arity(i)), kind == 0
		for _, row := range node.Table {
			rest, first := 1.0, random.IntN(len(row))
			for state := range row {
				if state != first && kind != 0 {
					row[state] = rest * math.Pow(random.Float64(), 8)
					rest -= row[state]
				}
			}
			row[first] = rest
			if kind == 1 {
				experience[i] = append(experience[i], 100*random.Float64())
			}
		}
	}
	m := modelOf(definition)
	m.Experience = experience
	return m
}

func drawExport(t *rapid.T) export.Model {
	names := rapid.SliceOfNDistinct(awkwardText, 1, 5, rapid.ID).Draw(t, "names")
	nodes, order := make([]model.Node, len(names)), rapid.Permutation([]int{0, 1, 2, 3, 4}[:len(names)]).Draw(t, "order")
	for rank, i := range order {
		nodes[i] = model.Node{Name: names[i], States: rapid.SliceOfNDistinct(awkwardText, 1, 3, rapid.ID).Draw(t, "states")}
		nodes[i].Parents = rapid.Permutation(order[:rank]).Draw(t, "parents")[:rapid.IntRange(0, rank).Draw(t, "count")]
		if len(nodes[i].States) > 1 && rapid.Bool().Draw(t, "binned") {
			nodes[i].Cuts = []float64{-1.5, 1e22}[:len(nodes[i].States)-1]
		}
	}
	m := exportOf(nodes, rapid.Uint64().Draw(t, "seed"))
	text, definition := rapid.OneOf(rapid.Just(""), awkwardText), &m.Spec.Definition
	definition.Title, definition.Description = text.Draw(t, "title"), text.Draw(t, "description")
	for i := range definition.Nodes {
		node := &definition.Nodes[i]
		node.Title, node.Description = text.Draw(t, "title"), text.Draw(t, "description")
		for range 2 {
			node.Position = append(node.Position, float64(rapid.IntRange(-300, 900).Draw(t, "coordinate")))
		}
	}
	return m
}

func written(format string, m export.Model) []byte {
	var file bytes.Buffer
	if err := Write(&file, format, m); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// kept returns what a format promises to keep of a node.
func kept(format string, m export.Model, node int) model.NodeDefinition {
	want := m.Spec.Network.Definition().Nodes[node]
	given := m.Spec.Definition.Nodes[node]
	if format != "uai" {
		want.Title, want.Position = given.Title, given.Position
	}
	if format != "uai" && format != "dsc" {
		want.Description = given.Description
	}
	want.Table = model.TableOf(m.Tables[node], len(want.States))
	want.Fixed = m.Spec.Priors[node].Fixed && (format == "xdsl" || format == "dne" && len(want.Cuts) == 0)
	if totals := m.Experience[node]; format != "net" && format != "dne" {
		want.Cuts = nil
	} else if len(totals) == 1 {
		want.Strength = &model.Numbers{Number: totals[0]}
	} else if totals != nil {
		want.Strength = &model.Numbers{Row: totals}
	}
	if format == "uai" {
		want.Name, want.States = strconv.Itoa(node), []string{"0", "1", "2"}[:len(want.States)]
		for i, parent := range m.Spec.Network.Nodes[node].Parents {
			want.Parents[i] = strconv.Itoa(parent)
		}
	}
	return want
}

func describe(nodes ...model.NodeDefinition) string {
	text, err := json.Marshal(nodes)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := drawExport(t)
		for _, format := range ReadFormats() {
			file := written(format, m)
			definition, err := Read(format, file, testOptions)
			if err != nil || len(definition.Nodes) != len(m.Tables) {
				t.Fatalf("%v\n%s", err, file)
			}
			about := m.Spec.Definition
			if format != "uai" && format != "dsc" {
				if definition.Title != about.Title || definition.Description != about.Description {
					t.Fatalf("got %q and %q from\n%s", definition.Title, definition.Description, file)
				}
			}
			for i, got := range definition.Nodes {
				if format == "xdsl" || format == "dne" {
					i = m.Spec.Network.Order[i]
				}
				if want := kept(format, m, i); describe(got) != describe(want) {
					t.Fatalf("got  %s\nwant %s\n%s", describe(got), describe(want), file)
				}
			}
		}
	})
}

func TestWithoutTheSignatureLabelsAreOnlyLabels(t *testing.T) {
	m := exportOf([]model.Node{{Name: "Blood type", States: []string{"A", "B"}}}, 1)
	for _, format := range []string{"bif", "xdsl", "net", "dne", "dsc"} {
		text := edit(string(written(format, m)), export.Signature, "")
		if node := read(t, format, text)[0]; node.Name != "Blood_type" || node.Title != "Blood type" {
			t.Errorf("%s gave %+v from\n%s", format, node, text)
		}
	}
}

func TestDOTKeepsNamesAsText(t *testing.T) {
	m := exportOf([]model.Node{
		{Name: `a"]; \N &lt;`, States: []string{"x"}, Latent: true},
		{Name: "B", States: []string{"x"}, Parents: []int{0}},
	}, 1)
	const want = `digraph "x1_small_net" {
  "a_N_lt" [label="a\"]; \\N &amp;lt;", style=dashed];
  "B" [label="B"];
  "a_N_lt" -> "B";
}
`
	if got := string(written("dot", m)); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	for _, format := range WriteFormats() {
		if err := Write(closed, format, exportOf([]model.Node{{Name: "A", States: []string{"x"}}}, 1)); !errors.Is(err,
			io.ErrClosedPipe) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

// BenchmarkRead reads 400 nodes with 400,000 cells.
func BenchmarkRead(b *testing.B) {
	nodes := make([]model.Node, 400)
	for i := range nodes {
		nodes[i] = model.Node{Name: fmt.Sprint("node", i), States: strings.Split("abcdefghij", "")}
		if i > 1 {
			nodes[i].Parents = []int{i - 1, i - 2}
		}
	}
	m := exportOf(nodes, 1)
	for _, format := range ReadFormats() {
		b.Run(format, func(b *testing.B) {
			file := written(format, m)
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if _, err := Read(format, file, Options{Limits: model.NoLimits}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
