package learn

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/learn/tally"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var slice = nettest.Shape{Nodes: 4, FewestStates: 1, MostStates: 3, MostParents: 2}

// untaught returns a model of a dynamic network's graph.
func untaught(t *testing.T, network *model.Network, prior model.PriorDefinition) *Posterior {
	t.Helper()
	definition := model.Definition{Prior: &prior}
	for node, own := range network.Step().Nodes {
		definition.Nodes = append(definition.Nodes, model.NodeDefinition{
			Name: own.Name, States: own.States,
			Parents: network.NamesOf(own.Parents), Previous: network.NamesOf(network.Previous(node)),
		})
	}
	return learned(t, definition, nil)
}

func flat(alpha float64) model.PriorDefinition {
	return model.PriorDefinition{Alpha: &model.Numbers{Number: alpha}}
}

// countSequences gives a counter the complete sequences step by step, with gaps in the columns that it must not read.
func countSequences(t *testing.T, p *Posterior, sequences model.Rows) (*model.Batch, Score) {
	t.Helper()
	counter, dynamics := NewCounter(t.Context(), p, model.NoLimits.IncompleteRows), p.Network.Dynamics
	nodes := len(dynamics.Step.Nodes)
	var incomplete model.Rows
	for sequence, weight := range sequences.All() {
		if model.HasGap(sequence[nodes:]) {
			incomplete.Append(sequence, weight)
			continue
		}
		for at := nodes; at < len(sequence); at += nodes {
			first := at == nodes && !dynamics.Continues(sequence)
			row := slices.Repeat([]model.State{model.Missing}, len(p.Network.Nodes))
			for node, state := range sequence[at:][:nodes] {
				row[node] = state
				if first {
					row[dynamics.Initial[node]] = state
				} else if before := dynamics.Before[node]; before >= 0 {
					row[before] = sequence[at-nodes+node]
				}
			}
			block := nettest.Block([][]model.State{row})
			block.Weights = []float64{weight}
			testkit.Must(t, counter.AddSteps(block, first))
		}
	}
	testkit.Must(t, counter.AddSequences(incomplete))
	batch, score, err := counter.Finish()
	testkit.Must(t, err)
	return batch, score
}

func withSequences(t *testing.T, p *Posterior, sequences model.Rows) *Posterior {
	t.Helper()
	batch, _ := countSequences(t, p, sequences)
	return NewPosterior(&model.Model{
		Spec: p.Spec, Counts: model.Counts{}.Plus(batch.Complete), Incomplete: model.RowSet{}.Plus(batch.Incomplete),
	})
}

func logLikelihoodOf(net nettest.Net, sequences model.Rows) (total float64) {
	for sequence, weight := range sequences.All() {
		total += weight * math.Log(net.Unroll(sequence).Total)
	}
	return total
}

func TestOneStepOnSequencesAgreesWithTheUnrolledNetwork(t *testing.T) {
	for seed := range 60 {
		random, alpha := nettest.Random(seed), float64(seed%3)/2
		start := slice.DynamicNet(random)
		sequences := start.RandomSequences(random, 8)
		want := slices.Repeat([]float64{alpha}, start.Offset(start.Network.Tables()))
		for sequence, weight := range sequences.All() {
			worlds := start.Unroll(sequence)
			floats.AddScaled(want, weight/worlds.Total, worlds.Counts[:len(want)])
		}
		p := withSequences(t, untaught(t, start.Network, flat(alpha)), sequences)
		after, result := fitted(t, p, FitOptions{MaxIterations: 1, Start: start.Tables})
		got := make([]float64, len(want))
		for node := range start.Network.Tables() {
			after.PseudoCounts(got[start.Offset(node):start.Offset(node+1)], node, 0)
		}
		testkit.Close(t, "pseudo-counts", got, want, 1e-11)
		testkit.Close(t, "log-likelihoods", append(result.LogLikelihoods, result.FinalLogLikelihood),
			[]float64{logLikelihoodOf(start, sequences), logLikelihoodOf(netOf(after), sequences)}, 1e-11)
	}
}

func TestSequencesAreCountedAndScoredByTheStep(t *testing.T) {
	for seed := range 30 {
		random := nettest.Random(seed)
		truth := slice.DynamicNet(random)
		before := withSequences(t, untaught(t, truth.Network, flat(1)), truth.RandomSequences(random, 10*(seed%3)))
		sequences := truth.RandomSequences(random, 8)
		batch, score := countSequences(t, before, sequences)
		rest, err := before.ScoreIncomplete(t.Context(), engine, batch.Incomplete)
		testkit.Must(t, err)
		score = score.Plus(rest)
		steps, weight := truth.Measure(sequences.All())
		_, incompleteWeight := truth.Measure(batch.Incomplete.All())
		testkit.Close(t, "score and totals",
			[]float64{score.LogLoss, score.Scored, float64(batch.Rows), batch.CompleteWeight + incompleteWeight},
			[]float64{-logLikelihoodOf(netOf(before), sequences), weight, float64(steps), weight}, 1e-11)
	}
}

func TestAnImpossibleStepFailsTheRestOfItsSequence(t *testing.T) {
	const gap = model.Missing
	p := learned(t, nettest.HiddenMarkov(model.Table{{1, 0}, {0, 1}}, model.Table{{1, 0}, {0, 1}}), nil)
	var sequences model.Rows
	sequences.Append([]model.State{gap, gap, gap, 0, gap, 0, gap, 1, gap, 0, gap, 0}, 2)
	score, err := p.ScoreIncomplete(t.Context(), engine, sequences)
	testkit.Must(t, err)
	want := []float64{2 * math.Ln2, 4, 6}
	testkit.Close(t, "score", []float64{score.LogLoss, score.Scored, score.Impossible}, want, 1e-12)
}

func TestCompleteSequencesShowAllTheirCounts(t *testing.T) {
	random := nettest.Random(1)
	truth := slice.DynamicNet(random)
	var sequences model.Rows
	want := make([]float64, truth.Cells())
	for i := range 1500 { // more steps than a block holds
		sequence := truth.Sequence(random, 2+i%7)[i%2*slice.Nodes:]
		sequences.Append(sequence, 0.5)
		worlds := truth.Unroll(sequence)
		floats.AddScaled(want, 0.5/worlds.Total, worlds.Counts)
	}
	counts, err := tally.Observed(t.Context(), truth.Network, sequences, func(int) bool { return true })
	testkit.Must(t, err)
	got := make([]float64, len(want))
	counts.AddTo(got, 0)
	testkit.Close(t, "counts", got, want, 1e-9)
}

func TestTheDefaultFitRecoversAHiddenMarkovModel(t *testing.T) {
	emit := model.Table{{0.75, 0.2, 0.05}, {0.1, 0.2, 0.7}}
	for seed, stay := range []float64{0.93, 0.93, 0.1} {
		random := nettest.Random(seed)
		truth := nettest.NetOf(nettest.HiddenMarkov(model.Table{{stay, 1 - stay}, {1 - stay, stay}}, emit))
		var sequences model.Rows
		for range 30 {
			sequences.Append(truth.Hide(truth.Sequence(random, 200), 0), 1)
		}
		prior := []model.PriorDefinition{flat(1), {Learned: new(true)}}[seed%2]
		after, result := fitted(t, withSequences(t, untaught(t, truth.Network, prior), sequences), DefaultFitOptions)
		move, seen := after.Table(0), after.Table(1)
		testkit.Close(t, "tables", []float64{move[0], move[3], max(seen[0], seen[3]), min(seen[0], seen[3])},
			[]float64{stay, stay, 0.75, 0.1}, 0.04)
		testkit.Close(t, "fitted weight", []float64{after.fittedWeight()}, []float64{6000}, 1e-9)
		if !result.Converged {
			t.Errorf("seed %d did not converge", seed)
		}
	}
}
