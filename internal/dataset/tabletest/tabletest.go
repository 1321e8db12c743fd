// Package tabletest has what the tests of the readers and writers of rows share.
package tabletest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// The content types.
const (
	CSV     = "text/csv"
	JSON    = "application/json"
	NDJSON  = "application/x-ndjson"
	Parquet = "application/vnd.apache.parquet"
	XLSX    = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

// T is a testing.TB or a rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Network returns a network without arrows.
func Network(t T, nodes ...model.Node) *model.Network {
	t.Helper()
	network, err := model.NewNetwork(nodes, model.NoLimits)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return network
}

// Node returns a node without parents.
func Node(name string, states ...string) model.Node { return model.Node{Name: name, States: states} }

// Shop returns a network of Town, Size and Paid.
func Shop(t T) *model.Network {
	return Network(t, Node("Town", "Zürich", "Bern, BE"), Node("Size", "1", "2", "10"), Node("Paid", "false", "true"))
}

// Source returns a body.
func Source(contentType, body string) dataset.Source {
	return dataset.Source{Body: strings.NewReader(body), ContentType: contentType, MaxBytes: 1 << 24}
}

// RowText spells a row as its states between bars, with ? for a gap and its weight after a star.
func RowText(network *model.Network, b *model.Block, row int) string {
	cells := make([]string, len(network.Nodes))
	for node := range cells {
		switch state := b.Column(node)[row]; {
		case state != model.Missing:
			cells[node] = network.Nodes[node].States[state]
		case b.Gaps:
			cells[node] = "?"
		default:
			cells[node] = "a gap in a block that promises none"
		}
	}
	if b.Weights != nil {
		return fmt.Sprintf("%s*%v", strings.Join(cells, "|"), b.Weights[row])
	}
	return strings.Join(cells, "|")
}

// Load returns the rows of a source in order, as the routes that answer read them.
func Load(network *model.Network, source dataset.Source, options dataset.Options) ([]string, dataset.Summary, error) {
	spool, err := dataset.Load(context.Background(), source, network, options)
	if err != nil {
		return nil, dataset.Summary{}, err
	}
	defer spool.Close()
	var rows []string
	var b table.Block
	for index := range spool.Blocks() {
		if err := spool.Load(index, &b); err != nil {
			return nil, dataset.Summary{}, err
		}
		for row := range b.Len {
			rows = append(rows, RowText(network, &b.Block, row))
		}
	}
	return rows, spool.Summary, nil
}

// ExpectError checks the code, row and line of an error, and that its detail holds that of want.
func ExpectError(t T, err error, want model.Error) {
	t.Helper()
	got, ok := errors.AsType[*model.Error](err)
	if !ok || got.Code != want.Code || got.Row != want.Row || got.Line != want.Line ||
		!strings.Contains(got.Detail, want.Detail) ||
		want.Column != "" && got.Column != want.Column || want.Node != "" && got.Node != want.Node {
		t.Fatalf("got %#v, want %#v", err, want)
	}
}
