package export

import (
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// Graphviz reads backslashes and HTML entities in labels.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(text string) string { return `"` + escapeEachLine(text, "", dotEscapes) + `"` }

var dotShapes = map[model.Kind]string{model.DecisionNode: ", shape=box", model.UtilityNode: ", shape=diamond"}

func writeDOT(w *writer) {
	ids := w.ids(naming{integers: true})
	w.print(`digraph "`, w.networkID(naming{}), "\" {\n")
	if w.title != "" {
		w.print("  label=", dotText(w.title), ";\n")
	}
	if w.description != "" {
		w.print("  tooltip=", dotText(w.description), ";\n")
	}
	for i, node := range w.nodes {
		w.print(`  "`, ids[i], `" [label=`, dotText(node.label()), dotShapes[node.Kind])
		if node.Latent {
			w.print(", style=dashed")
		}
		if node.Description != "" {
			w.print(", tooltip=", dotText(node.Description))
		}
		if node.Position != nil { // in points, y growing upwards
			w.printf(`, pos="%g,%g"`, node.Position[0], 0-node.Position[1])
		}
		w.print("];\n")
	}
	for i, node := range w.nodes {
		style := ""
		if node.Kind == model.DecisionNode {
			style = " [style=dashed]"
		}
		for _, parent := range node.table.parents {
			w.print(`  "`, ids[parent], `" -> "`, ids[i], `"`, style, ";\n")
		}
		for _, parent := range node.previous {
			w.print(`  "`, ids[parent], `" -> "`, ids[i], `" [label="t-1", style=dotted, constraint=false];`, "\n")
		}
	}
	w.print("}\n")
}
