package output_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
)

var contentTypes = map[output.Format]string{output.CSV: tt.CSV, output.JSON: tt.JSON, output.NDJSON: tt.NDJSON}

// randomRows fills blocks as a function of their index, leaving out a share of the cells.
func randomRows(network *model.Network, gaps float64) func(int64, *model.Block) {
	return func(index int64, b *model.Block) {
		random := rand.New(rand.NewPCG(1, uint64(index)))
		b.Gaps = gaps > 0
		for v := range network.Nodes {
			for row := range b.Len {
				b.Column(v)[row] = model.State(random.IntN(network.Arity(v)))
				if random.Float64() < gaps {
					b.Column(v)[row] = model.Missing
				}
			}
		}
	}
}

func TestWrittenRowsReadBack(t *testing.T) {
	label := rapid.OneOf(rapid.StringMatching(`[ab=+\-@,;"\\\t\r\n é1]{1,6}`),
		rapid.StringMatching(`same head[ab]{0,30}same tail`),
		rapid.SampledFrom([]string{"NA", "null", "?", "1", "1.0", "-1"}))
	labels := func(most int) *rapid.Generator[[]string] { return rapid.SliceOfNDistinct(label, 1, most, rapid.ID) }
	rapid.Check(t, func(t *rapid.T) {
		var nodes []model.Node
		for _, name := range labels(5).Draw(t, "names") {
			nodes = append(nodes, tt.Node(name+"x", labels(200).Draw(t, "states")...))
		}
		network, rows := tt.Network(t, nodes...), rapid.SampledFrom([]int{0, 1, 3, 700, 4200}).Draw(t, "rows")
		format, fill := output.Format(rapid.IntRange(0, 2).Draw(t, "format")),
			randomRows(network, rapid.SampledFrom([]float64{0, 0.001, 0.5}).Draw(t, "gaps"))
		defer tt.WithChunks(rapid.SampledFrom([]int{100, 5000, scan.ChunkBytes}).Draw(t, "chunk"))()
		var want []string
		for index := 0; len(want) < rows; index++ {
			b := model.NewBlock(len(nodes), network.BlockRows())
			b.Len = min(b.Stride, rows-len(want))
			fill(int64(index), b)
			for row := range b.Len {
				want = append(want, tt.RowText(network, b, row))
			}
		}
		var body bytes.Buffer
		if err := output.WriteRows(t.Context(), &body, format, network, int64(rows), fill); err != nil {
			t.Fatal(err)
		}
		tt.ExpectRows(t, network, tt.Source(contentTypes[format], body.String()), dataset.Options{},
			strings.Join(want, " / "))

		got, _, err := tt.Learn(network, tt.Source(contentTypes[format], body.String()), dataset.Options{})
		slices.Sort(want)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("Read gave other rows than were written (%v)", err)
		}
	})
}

func TestWriteInOrder(t *testing.T) {
	var got, want bytes.Buffer
	for i := range 500 {
		fmt.Fprint(&want, i, " ")
	}
	err := output.WriteInOrder(t.Context(), &got, 500,
		func(i int64, dst []byte) ([]byte, error) { return fmt.Append(dst, i, " "), nil })
	if err != nil || got.String() != want.String() {
		t.Errorf("got %q, %v", got.String(), err)
	}
	err = output.WriteInOrder(t.Context(), io.Discard, math.MaxInt64, func(i int64, dst []byte) ([]byte, error) {
		if i == 70 {
			return nil, io.ErrShortWrite
		}
		return dst, nil
	})
	if !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	if err := output.WriteInOrder(t.Context(), io.Discard, 9,
		func(int64, []byte) ([]byte, error) { panic("piece") }); err == nil {
		t.Error("a panic was lost")
	}
}

func TestNoCSVCellIsAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "@a": "'@a", "-a": "'-a", "+1,2": `"'+1,2"`, "\tx": "\"'\tx\"", "a;=b": `"a;=b"`,
		"-1.5e3": "-1.5e3", "+-": "+-", `a"b`: `"a""b"`, "a=b": "a=b",
	} {
		var got bytes.Buffer
		network := tt.Network(t, tt.Node("A", text))
		if err := output.WriteRows(t.Context(), &got, output.CSV, network, 1, randomRows(network, 0)); err != nil ||
			got.String() != "A\n"+want+"\n" {
			t.Errorf("%q is written as %q (%v), want %s", text, got.String(), err, want)
		}
	}
}

func TestStepsBeginWithTheirSequence(t *testing.T) {
	network := tt.Network(t, tt.Node("A", "a"))
	for format, want := range map[output.Format]string{
		output.CSV:  "sequence,A\n1,\n1,\n2,\n",
		output.JSON: `[{"sequence":1,"A":null},{"sequence":1,"A":null},{"sequence":2,"A":null}]`,
	} {
		var got bytes.Buffer
		err := output.WriteSteps(t.Context(), &got, format, network, 3, 2, randomRows(network, 1))
		if err != nil || got.String() != want {
			t.Errorf("got %q (%v), want %q", got.String(), err, want)
		}
	}
}
