// Package tabletest has what the tests of the readers and writers of rows share.
package tabletest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/scan"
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

// ExpectRows checks that Load gives the rows that are separated by " / " in want.
func ExpectRows(t T, network *model.Network, source dataset.Source, options dataset.Options,
	want string) dataset.Summary {
	t.Helper()
	rows, summary, err := Load(network, source, options)
	if got := strings.Join(rows, " / "); err != nil || got != want || summary.Rows != int64(len(rows)) {
		t.Fatalf("got %d rows %q and the error %v, want %q", summary.Rows, got, err, want)
	}
	return summary
}

// Learn returns the rows of a source as the routes that learn read them, sorted.
func Learn(network *model.Network, source dataset.Source, options dataset.Options) ([]string, dataset.Summary, error) {
	var rows []string
	var mutex sync.Mutex
	summary, err := dataset.Read(context.Background(), source, network, options, func(b *model.Block) error {
		mutex.Lock()
		defer mutex.Unlock()
		for row := range b.Len {
			rows = append(rows, RowText(network, b, row))
		}
		return nil
	})
	slices.Sort(rows)
	return rows, summary, err
}

// Raw reads a source without a model. It returns each column as name=cell|cell, and the skipped lines if there are any.
func Raw(source dataset.Source, options dataset.Options) (string, error) {
	var columns rawColumns
	summary, err := dataset.ReadRaw(context.Background(), source, options, &columns)
	var parts []string
	for i, name := range columns.names {
		parts = append(parts, name+"="+strings.Join(columns.cells[i], "|"))
	}
	if len(summary.SkippedLines) > 0 {
		parts = append(parts, fmt.Sprint(summary.SkippedLines))
	}
	return strings.Join(parts, " / "), err
}

type rawColumns struct {
	names []string
	cells [][]string
}

func (c *rawColumns) Expect([]string) {}

func (c *rawColumns) Column(name string) (int, error) {
	if !slices.Contains(c.names, name) {
		c.names, c.cells = append(c.names, name), append(c.cells, nil)
	}
	return slices.Index(c.names, name), nil
}

func (c *rawColumns) Code(column, _ int, cell dataset.Cell) (model.State, error) {
	c.cells[column] = append(c.cells[column], cell.Text)
	return dataset.Uncoded, nil
}

func (c *rawColumns) Add(*model.Block) error { return nil }

// WithChunks makes the bodies of a test fall into many pieces.
func WithChunks(size int) (restore func()) {
	before := scan.ChunkBytes
	scan.ChunkBytes = size
	return func() { scan.ChunkBytes = before }
}

// ExpectCleanEnd is the property of every fuzz target: rows, or an error that a client may see.
func ExpectCleanEnd(t T, err error) {
	t.Helper()
	if err != nil && model.CodeOf(err) == model.Internal {
		t.Fatalf("%v", err)
	}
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
