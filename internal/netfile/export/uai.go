package export

import (
	"strconv"
	"strings"
)

func writeUAI(w *writer) {
	w.printf("BAYES\n%d\n", len(w.nodes))
	sizes := make([]string, len(w.nodes))
	for i, node := range w.nodes {
		sizes[i] = strconv.Itoa(len(node.States))
	}
	w.printf("%s\n%d\n", strings.Join(sizes, " "), len(w.nodes))
	for i, node := range w.nodes {
		w.printf("%d", len(node.table.parents)+1)
		for _, parent := range node.table.parents {
			w.printf(" %d", parent)
		}
		w.printf(" %d\n", i)
	}
	for _, node := range w.nodes {
		w.printf("\n%d\n", len(node.table.cells))
		for _, row := range w.rows(node.table) {
			w.numbers(row, " ")
			w.print("\n")
		}
	}
}
