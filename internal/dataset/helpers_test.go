package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

const (
	csvType    = "text/csv"
	jsonType   = "application/json"
	ndjsonType = "application/x-ndjson"
)

// fataler is a testing.TB or a rapid.T.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func networkOf(t fataler, nodes ...model.Node) *model.Network {
	t.Helper()
	network, err := model.NewNetwork(nodes, model.NoLimits)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return network
}

func node(name string, states ...string) model.Node { return model.Node{Name: name, States: states} }

func shop(t fataler) *model.Network {
	return networkOf(t, node("Town", "Zürich", "Bern, BE"), node("Size", "1", "2", "10"), node("Paid", "false", "true"))
}

func sourceOf(contentType, body string) Source {
	return Source{Body: strings.NewReader(body), ContentType: contentType, MaxBytes: 1 << 24}
}

// withChunks makes the bodies of a test fall into many pieces.
func withChunks(size int) (restore func()) {
	before := chunkBytes
	chunkBytes = size
	return func() { chunkBytes = before }
}

// rowText spells a row as its states between bars, with ? for a gap and its weight after a star.
func rowText(network *model.Network, b *model.Block, row int) string {
	cells := make([]string, len(network.Nodes))
	for v := range cells {
		if cells[v] = "?"; b.Column(v)[row] != model.Missing {
			cells[v] = network.Nodes[v].States[b.Column(v)[row]]
		} else if !b.Gaps {
			cells[v] = "a gap in a block that promises none"
		}
	}
	if b.Weights != nil {
		return fmt.Sprintf("%s*%v", strings.Join(cells, "|"), b.Weights[row])
	}
	return strings.Join(cells, "|")
}

func loadRows(network *model.Network, source Source, options Options) (rows []string, summary Summary, err error) {
	spool, err := Load(context.Background(), source, network, options)
	if err != nil {
		return nil, Summary{}, err
	}
	defer spool.Close()
	var b loadedBlock
	for i := range spool.blocks {
		if err := spool.Load(i, &b); err != nil {
			return nil, Summary{}, err
		}
		for row := range b.Len {
			rows = append(rows, rowText(network, &b.Block, row))
		}
	}
	return rows, spool.Summary, nil
}

// expectRows checks that a source holds the given rows, which are separated by " / ".
func expectRows(t fataler, network *model.Network, source Source, options Options, want string) Summary {
	t.Helper()
	rows, summary, err := loadRows(network, source, options)
	if got := strings.Join(rows, " / "); err != nil || got != want || summary.Rows != int64(len(rows)) {
		t.Fatalf("got %d rows %q and the error %v, want %q", summary.Rows, got, err, want)
	}
	return summary
}

// expectError checks the code, row and line of an error, and that its detail holds that of want.
func expectError(t fataler, err error, want model.Error) {
	t.Helper()
	got, ok := errors.AsType[*model.Error](err)
	if !ok || got.Code != want.Code || got.Row != want.Row || got.Line != want.Line || !strings.Contains(got.Detail, want.Detail) ||
		want.Column != "" && got.Column != want.Column || want.Node != "" && got.Node != want.Node {
		t.Fatalf("got %#v, want %#v", err, want)
	}
}

// endless repeats a byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	model.Fill(p, byte(e))
	return len(p), nil
}

// expectCleanEnd is the property of every fuzz target: rows, or an error that a client may see.
func expectCleanEnd(t *testing.T, err error) {
	t.Helper()
	if err != nil && model.CodeOf(err) == model.Internal {
		t.Fatal(err)
	}
}

func endlessAfter(contentType, start string) Source {
	return Source{Body: io.MultiReader(strings.NewReader(start), endless('x')), ContentType: contentType}
}
