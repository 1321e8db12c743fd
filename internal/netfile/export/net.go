package export

import (
	"cmp"
	"math"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

var netNaming = naming{reserved: []string{
	"net", "class", "node", "potential", "discrete", "continuous", "decision", "utility", "function", "instance",
	"temporal", "data", "states", "label", "name", "position", "experience", "model_data", "model_nodes",
}}

// netUnsafe is what readers that go by lines would take for syntax.
const netUnsafe = "{}%"

func writeNET(w *writer) {
	ids := w.ids(netNaming)
	left, top := w.netOrigin()
	w.print("% ", Signature, "\nnet\n{\n")
	w.netAttribute("name", w.name)
	w.netAttribute(TitleKey, w.title)
	w.netDescription(w.description)
	if w.hasPositions() {
		w.printf("  %s = \"%.0f %.0f\";\n", OriginKey, left, top)
	}
	w.print("}\n")
	for i, node := range w.nodes {
		w.print(cmp.Or(string(node.Kind), "node"), " ", ids[i], "\n{\n")
		w.netAttribute("label", node.label())
		if node.Title != "" {
			w.netAttribute(NameKey, node.Name)
		}
		w.netDescription(node.Description)
		if node.Position != nil {
			w.printf("  position = (%.0f %.0f);\n", node.Position[0]-left, top-node.Position[1])
		}
		if node.Kind != model.UtilityNode {
			w.print("  states = ( ", quote(netUnsafe+"()", " ", node.States...), " );\n")
		}
		if len(node.Cuts) > 0 { // not as an interval node, whose infinite ends pyAgrum cannot read
			w.print("  ", CutsKey, ` = "`)
			w.numbers(node.Cuts, " ")
			w.print("\";\n")
		}
		w.print("}\n")
	}
	for i := range w.nodes {
		w.print("potential ( ", w.head(i, ids, " "), " )\n{\n")
		w.netTable(&w.nodes[i])
		w.print("}\n")
	}
}

// netOrigin returns the point from which Hugin's coordinates run right and upwards, so that none is negative.
func (w *writer) netOrigin() (left, top float64) {
	for _, node := range w.nodes {
		if node.Position != nil {
			left, top = min(left, node.Position[0]), max(top, node.Position[1])
		}
	}
	return math.Floor(left), math.Ceil(top)
}

func (w *writer) netAttribute(name, text string) {
	if text != "" {
		w.print("  ", name, " = ", quote(netUnsafe, "", text), ";\n")
	}
}

func (w *writer) netDescription(text string) {
	if text != "" {
		w.print(`  HR_Desc = "`, escapeEachLine(text, `"\`+netUnsafe, strings.NewReplacer()), "\";\n")
	}
}

func (w *writer) netTable(n *node) {
	const betweenRows = "\n    "
	if n.Kind == model.DecisionNode {
		return
	}
	w.print("  data = ")
	if n.Kind == model.UtilityNode {
		w.numberPerRow(n.table, betweenRows, n.Utilities)
	} else {
		w.nestedTable(n.table, betweenRows, " ")
	}
	w.print(";\n")
	if n.experience != nil {
		w.print("  experience = ")
		w.numberPerRow(n.table, betweenRows, n.experience)
		w.print(";\n")
	}
}
