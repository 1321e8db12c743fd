package learn

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestCountsAndScoresAgreeWithARowByRowTally(t *testing.T) {
	for seed := range 48 {
		random, shape := nettest.Random(seed), nettest.Awkward
		if seed%4 == 0 {
			shape = nettest.Shape{Nodes: 7, FewestStates: 6, MostStates: 9, MostParents: 5}
		}
		truth := shape.Net(random)
		before := learned(t, withAlpha(truth.Network, float64(seed%2)), truth.Sample(random, 20, 0))
		rows := truth.Sample(random, []int{1, 9, 1003}[seed%3], []float64{0, 0.05}[seed/12%2])
		weight := []float64{1, 0.25}[seed/24]

		counter, parts := NewCounter(t.Context(), before, len(rows)), slices.Collect(slices.Chunk(rows, 203))
		testkit.Must(t, parallel.Workers(t.Context(), len(parts), func(_ context.Context, part int) error {
			block := nettest.Block(parts[part])
			if weight != 1 {
				block.Weights = slices.Repeat([]float64{weight}, block.Len)
			}
			return counter.Add(block)
		}))
		batch, score, err := counter.Finish()
		testkit.Must(t, err)

		counts, want, incomplete := tallyByHand(netOf(before), rows, weight)
		got := make([]float64, len(counts))
		model.Counts{}.Plus(batch.Complete).AddTo(got, 0)
		testkit.Close(t, "counts", got, counts, 0)
		testkit.Close(t, "score and totals",
			[]float64{score.LogLoss, score.Scored, score.Impossible, batch.CompleteWeight, model.Sum(batch.Incomplete.Weights),
				float64(batch.IncompleteRows)},
			[]float64{want.LogLoss, want.Scored, want.Impossible, want.Scored + want.Impossible, weight * incomplete,
				incomplete}, 1e-10)
	}
}

func tallyByHand(net nettest.Net, rows [][]model.State, weight float64) (counts []float64, score Score,
	incomplete float64) {
	counts = make([]float64, net.Cells())
	for _, row := range rows {
		if slices.Contains(row, model.Missing) {
			incomplete++
			continue
		}
		for node := range row {
			counts[net.Offset(node)+net.Cell(node, row)] += weight
		}
		if p := net.Weight(row, model.Evidence{}); p > 0 {
			score.LogLoss, score.Scored = score.LogLoss-weight*math.Log(p), score.Scored+weight
		} else {
			score.Impossible += weight
		}
	}
	return counts, score, incomplete
}

func TestTooManyIncompleteRows(t *testing.T) {
	random := nettest.Random(1)
	truth := nettest.Awkward.Net(random)
	err := NewCounter(t.Context(), learned(t, withAlpha(truth.Network, 1), nil),
		5).Add(nettest.Block(truth.Sample(random, 100, 0.5)))
	if model.CodeOf(err) != model.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestIncompleteRowsAreScoredWithTheirGapsSummedOut(t *testing.T) {
	impossible := 0
	for seed := range 120 {
		random := nettest.Random(seed)
		truth := nettest.Awkward.Net(random)
		before := learned(t, withAlpha(truth.Network, float64(seed%2)), truth.Sample(random, 20*min(seed%5, 1), 0))
		rows := learned(t, before.Definition, truth.Sample(random, []int{1, 6, 90}[seed%3], 0.12)).Incomplete.Rows()
		var want Score
		for i, weight := range rows.Weights {
			if p := netOf(before).Enumerate(nettest.Observing(rows.Row(i))).Total; p > 0 {
				want = want.Plus(Score{LogLoss: -weight * math.Log(p), Scored: weight})
			} else {
				want.Impossible += weight
				impossible++
			}
		}
		got, err := before.ScoreIncomplete(t.Context(), engine, rows)
		testkit.Must(t, err)
		testkit.Close(t, "score", []float64{got.LogLoss, got.Scored, got.Impossible},
			[]float64{want.LogLoss, want.Scored, want.Impossible}, 1e-10)
	}
	if impossible == 0 {
		t.Error("no row was impossible")
	}
}
