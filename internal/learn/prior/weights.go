package prior

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/budget"
)

// trial is how well a table's components predicted its sampled rows.
type trial struct {
	*table
	likelihoods, posteriors [][]float64 // by sampled row and component
	// A component's weight is what the whole model suggests, plus the sum of its posteriors.
	suggested, earned []float64
	usual             [kinds]float64 // the share that each kind has before any data
}

func newTrial(t *table, sample []*row) *trial {
	count := len(t.components)
	trial := &trial{table: t, suggested: make([]float64, count), earned: make([]float64, count)}
	trial.likelihoods = slices.Collect(slices.Chunk(make([]float64, len(sample)*count), count))
	trial.posteriors = slices.Collect(slices.Chunk(make([]float64, len(sample)*count), count))
	for i, r := range sample {
		r.posterior = trial.posteriors[i]
	}
	for _, c := range t.components {
		trial.usual[c.kind] += c.usual
	}
	normalise(trial.usual[:])
	return trial
}

const (
	rounds = 12
	// In a table's weights the model's are worth so many rows, and in the model's the usual ones.
	modelRows, usualRows = 5, 6
	// leastWeight is that below which a component is not worth its time.
	leastWeight = 0.01
)

// record is what the components of each kind have earned throughout the model.
type record [kinds]struct {
	usual           float64 // the share that the kind has before any data
	earned, offered float64
}

// factor returns how much more a kind has earned than its usual weight offered it.
func (r *record) factor(kind int) float64 {
	pull := usualRows * r[kind].usual
	if pull == 0 {
		return 1
	}
	return (r[kind].earned + pull) / (r[kind].offered + pull)
}

// weigh sets the weights of all tables' components. They are drawn from a Dirichlet distribution around the
// model's, and found by collapsed variational Bayes (CVB0), which leaves each row out of its own weights.
func weigh(ctx context.Context, trials []*trial) error {
	var last [2]record // of roots, and of the other tables
	for range rounds {
		var next [2]record
		for _, t := range trials {
			if err := budget.Yield(ctx); err != nil {
				return err
			}
			class := min(len(t.parents), 1)
			t.suggest(&last[class])
			t.update()
			t.report(&next[class], &last[class])
		}
		last = next
	}
	for _, t := range trials {
		t.conclude()
	}
	return nil
}

func (t *trial) suggest(model *record) {
	for k, c := range t.components {
		t.suggested[k] = c.usual * model.factor(c.kind)
	}
	floats.Scale(modelRows/floats.Sum(t.suggested), t.suggested)
}

func (t *trial) update() {
	suggested := t.suggested
	earned := t.earned[:len(suggested)]
	for i, posterior := range t.posteriors {
		posterior, likelihoods, total := posterior[:len(suggested)], t.likelihoods[i][:len(suggested)], 0.0
		for k, weight := range suggested {
			earned[k] = math.Abs(earned[k] - posterior[k]) // below 0 only by rounding
			posterior[k] = (weight + earned[k]) * likelihoods[k]
			total += posterior[k]
		}
		scale := 1 / total
		for k := range posterior {
			posterior[k] *= scale
			earned[k] += posterior[k]
		}
	}
}

// report adds the table to the model's record. Its rows share their weights, so many count for little more than few.
func (t *trial) report(next, last *record) {
	rows := float64(len(t.posteriors))
	if rows == 0 {
		return
	}
	votes := modelRows * math.Log1p(rows/modelRows)
	perEarned, perSuggested := votes/rows, votes/modelRows
	for k := range t.components {
		kind := t.components[k].kind
		entry := &next[kind]
		entry.earned += perEarned * t.earned[k]
		entry.offered += perSuggested * t.suggested[k] / last.factor(kind)
		if t.usual[kind] > entry.usual {
			entry.usual = t.usual[kind]
		}
	}
}

func (t *trial) conclude() {
	floats.Add(t.earned, t.suggested)
	normalise(t.earned)
	t.weights = t.earned
	for k := range t.components {
		c := &t.components[k]
		c.dropped = t.weights[k] < leastWeight && (c.source != uniformSource || c.peak > 0)
	}
}
