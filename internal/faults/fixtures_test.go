package faults

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/servertest"
)

func post(path, body string) servertest.Request {
	return servertest.Request{Method: http.MethodPost, Path: path, Body: body}
}

func postCSV(path, csv string) servertest.Request {
	return servertest.Request{Method: http.MethodPost, Path: path, Body: csv, ContentType: "text/csv"}
}

func remove(path string) servertest.Request {
	return servertest.Request{Method: http.MethodDelete, Path: path}
}

func define(name string, nodes ...model.NodeDefinition) servertest.Request {
	text, err := json.Marshal(model.Definition{Nodes: nodes})
	if err != nil {
		panic(err)
	}
	return post("/v1/models?name="+name, string(text))
}

// node has the states 0, 1, ...
func node(name string, states int, parents ...string) model.NodeDefinition {
	defined := model.NodeDefinition{Name: name, Parents: parents}
	for state := range states {
		defined.States = append(defined.States, strconv.Itoa(state))
	}
	return defined
}

func column(number int) string { return fmt.Sprint("N", number) }

// square has side² cells in the table of N1.
func square(side int) []model.NodeDefinition {
	return []model.NodeDefinition{node("N0", side), node("N1", side, "N0")}
}

// grid has binary nodes with the parents to their left and above, so its treewidth is at least its width.
func grid(width, height int) (nodes []model.NodeDefinition) {
	for i := range width * height {
		var parents []string
		if i%width > 0 {
			parents = append(parents, column(i-1))
		}
		if i >= width {
			parents = append(parents, column(i-width))
		}
		nodes = append(nodes, node(column(i), 2, parents...))
	}
	return nodes
}

// noise is CSV of independent cells in the columns N0, N1, ...
type noise struct {
	rows, columns, states int
	gaps                  float64 // the chance of an empty cell
}

func (n noise) csv(seed int) string {
	random := nettest.Random(seed)
	var text strings.Builder
	for row := range 1 + n.rows {
		for i := range n.columns {
			if i > 0 {
				text.WriteByte(',')
			}
			if row == 0 {
				text.WriteString(column(i))
			} else if random.Float64() >= n.gaps {
				text.WriteString(strconv.Itoa(random.IntN(n.states)))
			}
		}
		text.WriteByte('\n')
	}
	return text.String()
}
