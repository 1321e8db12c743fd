package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

var dneNaming = naming{longest: 30}

const dneBetweenRows = ",\n\t\t"

var dneEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// dneText quotes a title or a comment with Netica's own escapes.
func dneText(text string) string { return `"` + escapeEachLine(text, "", dneEscapes) + `"` }

func writeDNE(w *writer) {
	ids, id := w.ids(dneNaming), w.networkID(dneNaming)
	w.print("// ~->[DNET-1]->~\n// ", Signature, "\n\nbnet ", id, " {\ntitle = ", dneText(cmp.Or(w.title, id)), ";\n")
	if w.description != "" {
		w.print("comment = ", dneText(w.description), ";\n")
	}
	if w.hasPositions() {
		w.print("\nvisual V1 {\n\tdefdispform = BELIEFBARS;\n\tnodelabeling = TITLE;\n\t};\n")
	}
	for _, i := range w.parentsFirst() {
		node := &w.nodes[i]
		states := dneNaming.identifiers(node.States)
		w.print("\nnode ", ids[i], " {\n\tkind = ", strings.ToUpper(cmp.Or(string(node.Kind), "nature")), ";\n")
		w.dneStates(node, states)
		w.print("\tparents = (", strings.Join(pick(ids, node.table.parents), ", "), ");\n")
		w.dneTable(node, states)
		w.print("\ttitle = ", dneText(node.label()), ";\n")
		if node.Description != "" {
			w.print("\tcomment = ", dneText(node.Description), ";\n")
		}
		if node.Title != "" {
			w.print("\tuser U1 {\n\t\t", NameKey, " = ", dneText(node.Name), ";\n\t\t};\n")
		}
		if node.Position != nil {
			w.printf("\tvisual V1 {\n\t\tcenter = (%.0f, %.0f);\n\t\t};\n", node.Position[0], node.Position[1])
		}
		w.print("\t};\n")
	}
	w.print("};\n")
}

func (w *writer) dneStates(n *node, states []string) {
	if len(n.Cuts) > 0 || n.Kind == model.UtilityNode {
		w.print("\tdiscrete = FALSE;\n")
	} else {
		w.print("\tdiscrete = TRUE;\n")
	}
	if len(states) > 0 {
		w.print("\tstates = (", strings.Join(states, ", "), ");\n")
	}
	if !slices.Equal(states, n.States) {
		w.print("\tstatetitles = (", quote("", ", ", n.States...), ");\n")
	}
	if len(n.Cuts) > 0 {
		w.print("\tlevels = (-INFINITY, ")
		w.numbers(n.Cuts, ", ")
		w.print(", INFINITY);\n")
	}
}

func (w *writer) dneTable(n *node, states []string) {
	const functionHead = "\tchance = DETERMIN;\n\tfunctable =\n\t\t"
	switch function := n.table.function(); {
	case n.Kind == model.DecisionNode:
		return
	case n.Kind == model.UtilityNode:
		w.print(functionHead)
		w.numberPerRow(n.table, dneBetweenRows, n.Utilities)
	case function != nil && len(n.Cuts) == 0: // that of a continuous node would have to give values, not states
		w.print(functionHead)
		w.perRow(n.table, dneBetweenRows, func(row int) { w.print(states[function[row]]) })
	default:
		w.print("\tchance = CHANCE;\n\tprobs =\n\t\t")
		w.nestedTable(n.table, dneBetweenRows, ", ")
		if n.experience != nil {
			w.print(";\n\tnumcases = ")
			w.nested(n.table, dneBetweenRows, func(row int, _ []float64) { w.numbers(n.experience[row:row+1], "") })
		}
	}
	w.print(";\n")
}

// function returns the state in each row of a fixed table whose parents determine it, or else nil.
func (t table) function() []int {
	if !t.fixed {
		return nil
	}
	var states []int
	for row := range slices.Chunk(t.cells, t.width) {
		state := slices.Index(row, 1)
		if state < 0 || slices.ContainsFunc(row, func(p float64) bool { return p != 0 && p != 1 }) {
			return nil
		}
		states = append(states, state)
	}
	return states
}
