package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

var bifNaming = naming{reserved: []string{"network", "variable", "probability", "property", "type", "discrete",
	"table", "default"}}

const bifUnsafe = "{};/"

func writeBIF(w *writer) {
	ids, states := w.ids(bifNaming), make([][]string, len(w.nodes))
	w.print("// ", Signature, "\nnetwork ", w.networkID(bifNaming), " {\n")
	w.bifProperties(w.title, w.description, nil)
	w.print("}\n")
	for i, node := range w.nodes {
		states[i] = naming{integers: true, reserved: bifNaming.reserved}.identifiers(node.States)
		w.printf("variable %s {\n  type discrete [ %d ] { %s };\n", ids[i], len(node.States), strings.Join(states[i], ", "))
		if ids[i] != node.Name {
			w.print("  property label = ", quote(bifUnsafe, "", node.Name), ";\n")
		}
		if !slices.Equal(states[i], node.States) {
			w.print("  property state_label = ", quote(bifUnsafe, ";\n  property state_label = ", node.States...), ";\n")
		}
		w.bifProperties(node.Title, node.Description, node.Position)
		w.print("}\n")
	}
	for i, node := range w.nodes {
		w.print("probability ( ", w.head(i, ids, ", "), " ) {\n")
		for parentStates, row := range w.rows(node.table) {
			before, after := "  (", "  table "
			for k, state := range parentStates {
				w.print(before, states[node.table.parents[k]][state])
				before, after = ", ", ") "
			}
			w.print(after)
			w.numbers(row, ", ")
			w.print(";\n")
		}
		w.print("}\n")
	}
}

func (w *writer) bifProperties(title, description string, position model.Row) {
	for _, property := range properties(title, description, position, bifUnsafe) {
		w.print("  property ", property, ";\n")
	}
}

// properties returns the free text in which BIF and XMLBIF hold remarks. The position is as JavaBayes has it.
func properties(title, description string, position model.Row, unsafe string) (texts []string) {
	if title != "" {
		texts = append(texts, "title = "+quote(unsafe, "", title))
	}
	if description != "" {
		texts = append(texts, "description = "+quote(unsafe, "", description))
	}
	if position != nil {
		texts = append(texts, fmt.Sprintf("position = (%.0f, %.0f)", position[0], position[1]))
	}
	return texts
}
