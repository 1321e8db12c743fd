package netfile

import (
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

var yesNo = []string{"yes", "no"}

// oilDiagram lists a child of its last decision first, which must not move that decision forward.
var oilDiagram = model.Definition{Nodes: []model.NodeDefinition{
	{Name: "Spill", States: yesNo, Parents: []string{"Drill"}, Table: model.Table{{0.25, 0.75}, {0, 1}}},
	{Name: "Oil", States: []string{"dry", "wet", "soaking"}, Table: model.Table{{0.5, 0.25, 0.25}}},
	{Name: "Insure it", Kind: model.DecisionNode, States: yesNo},
	{Name: "Drill", Kind: model.DecisionNode, States: yesNo, Parents: []string{"Oil"}},
	{Name: "Net profit", Kind: model.UtilityNode, Parents: []string{"Drill", "Oil"},
		Utilities: model.Row{-70, 50, 2e30, 0, 0.1, 0}},
	{Name: "Fee", Kind: model.UtilityNode, Utilities: model.Row{-3}},
}}

// described returns what a file gives back of each node, by name, without positions.
func described(nodes []model.NodeDefinition) map[string]string {
	byName := map[string]string{}
	for _, node := range nodes {
		node.Position = nil
		byName[node.Name] = describe(node)
	}
	return byName
}

func wantNodes(t *testing.T, got, want []model.NodeDefinition) {
	t.Helper()
	if !maps.Equal(described(got), described(want)) {
		t.Errorf("got  %v\nwant %v", described(got), described(want))
	}
}

func TestFourFormatsCarryDiagrams(t *testing.T) {
	for _, format := range []string{"xdsl", "net", "dne", "xmlbif"} {
		file := written(format, modelOf(oilDiagram))
		nodes := read(t, format, string(file))
		wantNodes(t, nodes, oilDiagram.Nodes)
		nodes = slices.DeleteFunc(nodes, func(node model.NodeDefinition) bool { return node.Kind != model.DecisionNode })
		wantList(t, []string{nodes[0].Name, nodes[1].Name}, "Insure it", "Drill")

		bare, err := Read(format, file, Options{IgnoreTables: true, Limits: model.NoLimits})
		testkit.Must(t, err)
		wantNodes(t, bare.Nodes[4:], oilDiagram.Nodes[4:])
	}
}

func TestOtherFormatsRefuseDiagramsAndDynamicModels(t *testing.T) {
	for _, format := range WriteFormats() {
		diagramErr, dynamicErr := Write(io.Discard, format, modelOf(oilDiagram)), Write(io.Discard, format, modelOf(weather))
		if (model.CodeOf(diagramErr) == model.Invalid) != slices.Contains([]string{"bif", "dsc", "uai"}, format) ||
			(model.CodeOf(dynamicErr) == model.Invalid) == slices.Contains([]string{"xdsl", "dot"}, format) {
			t.Errorf("%s: %v, %v", format, diagramErr, dynamicErr)
		}
	}
}

func TestDOTDrawsEveryKind(t *testing.T) {
	text := string(written("dot", modelOf(oilDiagram))) + string(written("dot", modelOf(weather)))
	for _, line := range []string{
		`"Drill" [label="Drill", shape=box];`, `"Fee" [label="Fee", shape=diamond];`, `"Oil" -> "Net_profit";`,
		`"Oil" -> "Drill" [style=dashed];`, `"Road" -> "Road" [label="t-1", style=dotted, constraint=false];`,
	} {
		if !strings.Contains(text, line) {
			t.Errorf("%s is not in\n%s", line, text)
		}
	}
}

func TestSavedPoliciesAreNoTables(t *testing.T) {
	want := []model.NodeDefinition{
		{Name: "Go", Kind: model.DecisionNode, States: yesNo},
		{Name: "U", Kind: model.UtilityNode, Parents: []string{"Go"}, Utilities: model.Row{0, 0}},
	}
	wantNodes(t, read(t, "net", `discrete decision Go { states = ("yes" "no"); } utility U {}
		potential (Go) { data = (1 1); } potential (U | Go) {}`), want)
	wantNodes(t, read(t, "dne", `bnet N {
		node Go { kind = DECISION; chance = DETERMIN; states = (yes, no); functable = (no); };
		node U { kind = UTILITY; discrete = FALSE; levels = (0, 1, 2); parents = (Go); functable = (0, @imposs); };
	};`), want)
}

const weighedXDSL = `<smile><nodes><decision id="D"><state id="a"/><state id="b"/></decision>
<utility id="U"><parents>D</parents><utilities>1 2</utilities></utility>
<utility id="V"><utilities>10</utilities></utility><utility id="W"><utilities>7</utilities></utility>
<mau id="M"><parents>U V</parents><weights>2 -1</weights></mau>
<mau id="N"><parents>M U</parents><weights>3 0.5</weights></mau></nodes></smile>`

func TestMAUWeightsMultiplyTheUtilities(t *testing.T) {
	nodes := read(t, "xdsl", weighedXDSL)
	wantList(t, slices.Concat(nodes[1].Utilities, nodes[2].Utilities, nodes[3].Utilities), 6.5, 13, -30, 7)
	wantRefusals(t, "xdsl", []refusal{
		{edit(weighedXDSL, "3 0.5", "3"), model.Invalid, 5, "one number"},
		{edit(weighedXDSL, "U V", "U N"), model.Invalid, 4, "earlier mau"},
		{edit(weighedXDSL, "M U", "M D"), model.Invalid, 5, "neither"},
		{edit(weighedXDSL, "1 2", "1"), model.Invalid, 2, "needs 2"},
		{edit(weighedXDSL, "3 0.5", "1e308 1"), model.Invalid, 2, "finite"},
		{edit(weighedXDSL, `"V">`, `"V"><parents>W</parents>`), model.Invalid, 3, "no children"},
	})
}
