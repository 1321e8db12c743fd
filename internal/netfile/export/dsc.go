package export

import "strconv"

var dscNaming = naming{reserved: []string{
	"network", "node", "probability", "properties", "type", "discrete", "default", "name", "position", "function", "is",
}}

func writeDSC(w *writer) {
	const unsafe = "{}/"
	ids := w.ids(dscNaming)
	w.print("belief network ", quote(unsafe, "", w.name), "\n// ", Signature, "\n")
	for i, node := range w.nodes {
		w.print("node ", ids[i], " {\n")
		if ids[i] != node.Name || node.Title != "" {
			w.print("  name : ", quote(unsafe, "", node.label()), ";\n")
		}
		if node.Title != "" {
			w.print("  ", NameKey, " : ", quote(unsafe, "", node.Name), ";\n")
		}
		w.printf("  type : discrete [ %d ] = { %s };\n", len(node.States), quote(unsafe, ", ", node.States...))
		if node.Position != nil {
			w.printf("  position : (%.0f, %.0f);\n", node.Position[0], node.Position[1])
		}
		w.print("}\n")
	}
	for i, node := range w.nodes {
		w.print("probability ( ", w.head(i, ids, ", "), " ) {\n")
		for states, row := range w.rows(node.table) {
			before, after := "  (", "  "
			for _, state := range states {
				w.print(before, strconv.Itoa(state))
				before, after = ", ", ") : "
			}
			w.print(after)
			w.numbers(row, ", ")
			w.print(";\n")
		}
		w.print("}\n")
	}
}
