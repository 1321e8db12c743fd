package export

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// The size of a node in GeNIe's window, and the room for one that has no position.
const (
	shapeWidth, shapeHeight = 110, 50
	cellWidth, cellHeight   = 140, 100
)

func writeXDSL(w *writer) {
	ids, id, order := w.ids(naming{}), w.networkID(naming{}), w.parentsFirst()
	dynamic := slices.ContainsFunc(w.nodes, func(n node) bool { return n.previous != nil })
	w.print(xmlHead, `<smile version="1.0" id="`, id, "\">\n  <nodes>\n")
	for _, i := range order {
		w.xdslNode(&w.nodes[i], ids[i], ids, dynamic)
	}
	w.print("  </nodes>\n")
	if dynamic {
		w.xdslLaterSteps(order, ids)
	}
	w.print("  <extensions>\n", `    <genie version="1.0" app="bayesd" name="`, xmlEscape(cmp.Or(w.title, id)), "\">\n")
	w.xdslComment("      ", w.description)
	centres := w.layOut(order)
	if dynamic {
		w.xdslPlate(centres)
	}
	for _, i := range order {
		x, y := centres[i][0], centres[i][1]
		left, top := math.Floor(x-shapeWidth/2), math.Floor(y-shapeHeight/2)
		w.printf(xdslShape, ids[i], xmlEscape(w.nodes[i].label()), left, top, x+(x-left), y+(y-top))
		w.xdslComment("        ", w.nodes[i].Description)
		w.print("      </node>\n")
	}
	w.print("    </genie>\n  </extensions>\n</smile>\n")
}

const xdslShape = `      <node id="%s">
        <name>%s</name>
        <interior color="e5f6f7" />
        <outline color="000080" />
        <font color="000000" name="Arial" size="8" />
        <position>%.0f %.0f %.0f %.0f</position>
`

// layOut returns each node's centre, which GeNIe needs. Those without a
// position go below the others, each one level below its lowest parent.
func (w *writer) layOut(order []int) []model.Row {
	centres, top := make([]model.Row, len(w.nodes)), 45.0
	for i, node := range w.nodes {
		centres[i] = node.Position
		if node.Position != nil {
			top = max(top, node.Position[1]+cellHeight)
		}
	}
	levels, widths := make([]int, len(w.nodes)), make([]int, len(w.nodes))
	for _, node := range order {
		if centres[node] != nil {
			levels[node] = -1
			continue
		}
		for _, parent := range w.nodes[node].table.parents {
			levels[node] = max(levels[node], levels[parent]+1)
		}
		level := levels[node]
		centres[node] = model.Row{float64(75 + cellWidth*widths[level]), top + float64(cellHeight*level)}
		widths[level]++
	}
	return centres
}

// xdslPlate draws the temporal plate around all nodes, between the empty areas for anchor and terminal ones.
func (w *writer) xdslPlate(centres []model.Row) {
	left, top, right, bottom := centres[0][0], centres[0][1], centres[0][0], centres[0][1]
	for _, centre := range centres {
		left, right = min(left, centre[0]), max(right, centre[0])
		top, bottom = min(top, centre[1]), max(bottom, centre[1])
	}
	w.printf("      <plate leftwidth=\"10\" rightwidth=\"10\">%.0f %.0f %.0f %.0f</plate>\n",
		left-cellWidth/2, top-cellHeight/2, right+cellWidth/2, bottom+cellHeight/2)
}

func (w *writer) xdslComment(indent, text string) {
	if text != "" {
		w.print(indent, "<comment>", escapeEachLine(text, `\`, xmlEntities), "</comment>\n")
	}
}

func (w *writer) xdslNode(n *node, id string, ids []string, dynamic bool) {
	element := cmp.Or(string(n.Kind), "cpt")
	w.print("    <", element, ` id="`, id, `"`)
	if dynamic {
		w.print(` dynamic="plate"`)
	}
	w.print(">\n")
	for i, state := range (naming{}).identifiers(n.States) {
		w.print(`      <state id="`, state, `"`)
		if state != n.States[i] {
			w.print(` label="`, xmlEscape(n.States[i]), `"`)
		}
		w.print(" />\n")
	}
	if len(n.table.parents) > 0 {
		w.print("      <parents>", strings.Join(pick(ids, n.table.parents), " "), "</parents>\n")
	}
	if n.Kind != model.DecisionNode {
		list := "probabilities"
		if n.Kind == model.UtilityNode {
			list = "utilities"
		}
		w.print("      <", list, ">")
		w.numbers(n.table.cells, " ")
		w.print("</", list, ">\n")
	}
	if n.table.fixed { // not as a <deterministic> node, which pyAgrum drops
		w.xdslProperty(FixedKey, "true")
	}
	if n.later.fixed {
		w.xdslProperty(FixedLaterKey, "true")
	}
	if n.Title != "" {
		w.xdslProperty(NameKey, n.Name)
	}
	w.print("    </", element, ">\n")
}

func (w *writer) xdslProperty(id, value string) {
	w.print(`      <property id="`, id, `">`, xmlEscape(value), "</property>\n")
}

// xdslLaterSteps writes the tables in which the parents of the step before change fastest.
func (w *writer) xdslLaterSteps(order []int, ids []string) {
	w.print("  <dynamic numslices=\"10\">\n")
	for _, i := range order {
		n := &w.nodes[i]
		if n.previous == nil {
			continue
		}
		w.print(`    <cpt id="`, ids[i], "\" order=\"1\">\n")
		w.print("      <parents>", strings.Join(pick(ids, n.previous), " "), "</parents>\n      <probabilities>")
		separator, width := "", n.later.width
		for first := 0; first < len(n.table.cells); first += width {
			for at := first; at < len(n.later.cells); at += len(n.table.cells) {
				w.print(separator)
				w.numbers(n.later.cells[at:][:width], " ")
				separator = " "
			}
		}
		w.print("</probabilities>\n    </cpt>\n")
	}
	w.print("  </dynamic>\n")
}
