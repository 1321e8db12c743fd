package wire

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
)

func TestAppendRowsReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width, rows := rapid.IntRange(1, 3).Draw(t, "width"), rapid.IntRange(1, 6).Draw(t, "rows")
		number := rapid.SampledFrom([]float64{0, 1, 1.0 / 3, math.NaN()})
		cells := rapid.SliceOfN(number, width*rows, width*rows).Draw(t, "cells")
		var got [][]*float64
		if err := json.Unmarshal(append(appendRows([]byte("["), cells, width), ']'), &got); err != nil || len(got) != rows {
			t.Fatalf("got %v, %v", got, err)
		}
		for i, want := range cells {
			row := got[i/width]
			if null := row == nil || row[i%width] == nil; null != math.IsNaN(want) || !null && *row[i%width] != want {
				t.Fatalf("cell %d differs in %s", i, appendRows(nil, cells, width))
			}
		}
	})
}

func TestAQueryAnswerIsLaidOutAsItsTagsSay(t *testing.T) {
	network, err := model.NewNetwork([]model.Node{
		{Name: `"A"`, States: []string{"x", "é\n"}}, {Name: "B", States: []string{"only"}, Values: []float64{7}},
	}, model.NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	numbers := ByState{Network: network, Nodes: []int{1, 0}, Values: [][]float64{{1}, {0.25, 0.75}}}
	intervals := numbers
	intervals.Upper = [][]float64{{1}, {0.5, math.NaN()}}
	for _, cells := range []int{1, pieceCells - 1, pieceCells, 3*pieceCells + 1} {
		joint := &Joint{Nodes: NamesOf(network, numbers.Nodes), Probabilities: make([]float64, cells)}
		for i := range joint.Probabilities {
			joint.Probabilities[i] = float64(i/2) / 8
		}
		for _, answer := range []*QueryAnswer{
			{Method: "exact", Marginals: numbers, Means: MeansOf(&numbers)},
			{
				Stamp:  Stamp{3, 2, &model.FitStatus{Version: 1, Stale: true}},
				Method: "sampling", StandardErrors: &numbers, Marginals: numbers, Joint: joint,
				LogEvidence: new(Number(math.Inf(-1))), Intervals: &intervals, IntervalMethod: "delta",
			},
		} {
			var page Page
			var got bytes.Buffer
			answer.Lay(&page)
			if err := page.Write(t.Context(), &got); err != nil || !bytes.Equal(got.Bytes(), Encode(answer)) {
				t.Errorf("with %d cells: got %.400s, %v; want %.400s", cells, &got, err, Encode(answer))
			}
		}
	}
}

func TestDrawsOfManyPiecesAreWhole(t *testing.T) {
	states := make([]string, 70)
	for i := range states {
		states[i] = strconv.Itoa(i)
	}
	network, err := model.NewNetwork([]model.Node{
		{Name: "A", States: states}, {Name: "B", States: states, Parents: []int{0}},
	}, model.NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	draw := func(index, node int, table []float64) {
		for cell := range table {
			table[cell] = float64(cell*100 + index*2 + node)
		}
	}
	answer := DrawsAnswer{Network: network, Nodes: []int{1, 0}, Count: 11, Draw: draw}
	var text bytes.Buffer
	var got struct {
		Draws []map[string]model.Table `json:"draws"`
	}
	err = errors.Join(answer.Write(t.Context(), &text), json.Unmarshal(text.Bytes(), &got))
	if err != nil || len(got.Draws) != answer.Count {
		t.Fatalf("%d draws, %v", len(got.Draws), err)
	}
	for index, tables := range got.Draws {
		for node, name := range network.NodeNames() {
			want := make([]float64, network.TableSize(node))
			draw(index, node, want)
			if !reflect.DeepEqual(tables[name], model.TableOf(want, len(states))) {
				t.Errorf("draw %d of %s differs", index, name)
			}
		}
	}
}
