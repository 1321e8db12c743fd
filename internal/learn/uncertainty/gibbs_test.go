package uncertainty

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/gaps"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

var pair = model.Definition{Nodes: []model.NodeDefinition{
	{Name: "A", States: []string{"0", "1"}},
	{Name: "B", States: []string{"0", "1"}, Parents: []string{"A"}},
}}

// stored returns a model as a restart and as a restored backup find it.
func stored(t *testing.T, p *learn.Posterior) []*learn.Posterior {
	t.Helper()
	checkpoint, err := codec.Encode(p.Model)
	testkit.Must(t, err)
	decoded, err := new(codec.Loader).Decode(checkpoint, "m", p.Version, nil)
	testkit.Must(t, err)
	text, err := json.Marshal(codec.Backup(p.Model))
	testkit.Must(t, err)
	var document codec.Document
	testkit.Must(t, json.Unmarshal(text, &document))
	restore, err := document.Edit(model.NoLimits)
	testkit.Must(t, err)
	change, err := restore(nil)
	testkit.Must(t, err)
	return []*learn.Posterior{learn.NewPosterior(decoded), learn.NewPosterior(edit.Apply(change, nil, "m", 1))}
}

// B is never shown, so A's interval is that of Beta(1 + its counts) in the rows that the estimate has.
func TestIntervalsRestOnTheRowsOfTheEstimate(t *testing.T) {
	first, second := []model.State{0, gap}, []model.State{1, gap}
	add := func(p *learn.Posterior, weight, fade float64) *learn.Posterior {
		return edited(t, p, edit.Learn(p.Model, batchOf(t, p, [][]model.State{first}, weight), fade, true, model.NoLimits))
	}
	input := learned(t, pair, [][]model.State{first, second}, 50, 30)
	p := fitted(t, input)
	during := add(input, 900, 0.5)
	change, err := fitOf(t, input)(during.Model)
	testkit.Must(t, err)
	entry, err := codec.AppendChange(nil, change, input.Network)
	testkit.Must(t, err)
	replayed, err := codec.Replay(stored(t, during)[0].Model, entry)
	testkit.Must(t, err)
	for name, c := range map[string]struct {
		p    *learn.Posterior
		a, b float64
	}{
		"no fit":             {input, 1, 1},
		"pending":            {add(p, 900, 1), 51, 31},
		"heavy pending":      {add(p, 1e18, 1), 51, 31},
		"faded":              {add(p, 900, 0.1), 6, 4},
		"added during a fit": {edited(t, during, fitOf(t, input)), 26, 16},
		"replayed":           {learn.NewPosterior(replayed), 26, 16},
		"retracted":          {edited(t, p, edit.Retract(p.Model, batchOf(t, p, [][]model.State{second}, 30), true)), 51, 31},
	} {
		wantLower, wantUpper := betaInterval(c.a, c.b, 0.95)
		for _, p := range append(stored(t, c.p), c.p) {
			lower, upper := tableIntervals(t, p, 0)
			answer, err := Query(t.Context(), engine, p, learn.Query{Targets: []int{0}, Interval: 0.95})
			testkit.Must(t, err)
			testkit.Close(t, name, []float64{p.Table(0)[0], lower[0], upper[0], answer.Lower[0][0], answer.Upper[0][0]},
				[]float64{c.a / (c.a + c.b), wantLower, wantUpper, wantLower, wantUpper}, 1e-9)
		}
	}
}

// With A's table fixed and B's first row too well known to move, P(B = 0 | A = 1) has a posterior in one dimension.
func TestIntervalsWithGapsAgreeWithIntegration(t *testing.T) {
	definition := model.Definition{Nodes: slices.Clone(pair.Nodes)}
	definition.Nodes[0].Table, definition.Nodes[0].Fixed = model.Table{{0.6, 0.4}}, true
	rows := [][]model.State{{0, 0}, {0, 1}, {1, 0}, {1, 1}, {gap, 0}, {gap, 1}}
	p := fitted(t, learned(t, definition, rows, 2e9, 8e9, 3, 1, 90, 110))
	const points = 10_000
	below := make([]float64, points)
	for i := range below {
		x := (float64(i) + 0.5) / points
		density := x * x * x * (1 - x) * math.Pow(0.12+0.4*x, 90) * math.Pow(0.88-0.4*x, 110)
		below[i] = below[max(i-1, 0)] + density
	}
	from, _ := slices.BinarySearch(below, 0.025*below[points-1])
	to, _ := slices.BinarySearch(below, 0.975*below[points-1])
	lower, upper := tableIntervals(t, p, 1)
	want := []float64{float64(from) / points, float64(to) / points}
	testkit.Close(t, "interval", []float64{lower[2], upper[2]}, want, 0.1*(want[1]-want[0]))
}

// Rows that never show A say nothing of it, however many they are, and pin P(B) all the same.
func TestWhatTheRowsLeaveOpenStaysOpen(t *testing.T) {
	t.Parallel()
	for _, weight := range []float64{1e7, 1e60} {
		p := fitted(t, learned(t, pair, [][]model.State{{gap, 0}, {gap, 1}}, 0.3*weight, 0.7*weight))
		lower, upper := tableIntervals(t, p, 0)
		answer, err := Query(t.Context(), engine, p, learn.Query{Targets: []int{0, 1}, Interval: 0.95})
		testkit.Must(t, err)
		if answer.IntervalMethod != methodUnmixed {
			t.Errorf("the method is %s", answer.IntervalMethod)
		}
		testkit.Close(t, "A", []float64{lower[0], upper[0], answer.Lower[0][0], answer.Upper[0][0]},
			[]float64{0.025, 0.975, 0.025, 0.975}, 0.05)
		testkit.Close(t, "B", []float64{answer.Lower[1][0], answer.Upper[1][0]}, []float64{0.3, 0.3}, 1e-3)
	}
}

func someDraws(t *testing.T, p *learn.Posterior) (cells []float64) {
	t.Helper()
	sampler := samplerOf(t, p)
	for node := range p.Priors {
		table := make([]float64, p.Network.TableSize(node))
		sampler.Draw(3, node, table)
		lower, _ := tableIntervals(t, p, node)
		cells = slices.Concat(cells, table, lower)
	}
	answer, err := Query(t.Context(), engine, p, learn.Query{Targets: []int{len(p.Priors) - 1}, Interval: 0.9})
	testkit.Must(t, err)
	return append(cells, answer.Upper[0]...)
}

var wide = nettest.Shape{Nodes: 12, FewestStates: 2, MostStates: 3, MostParents: 2}

func TestDrawsDependOnNeitherCoresNorTheOrderOfRows(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, count := range []int{1500, 12_000} { // all rows, and a subsample
		random := nettest.Random(count)
		truth := wide.Net(random)
		rows := truth.Sample(random, count, 0.15)
		p := fitted(t, learned(t, withAlpha(truth.Network, 1), rows))
		slices.Reverse(rows)
		reversed := learned(t, p.Definition, rows)
		reversed = edited(t, reversed, edit.RecordFit(reversed.Model, p.Model.Fit.Expected.Delta(), true))
		runtime.GOMAXPROCS(1)
		want := someDraws(t, p)
		runtime.GOMAXPROCS(3)
		testkit.Close(t, "draws", someDraws(t, stored(t, reversed)[0]), want, 1e-9)
	}
}

func TestASubsampleGivesTheIntervalsOfAllRows(t *testing.T) {
	t.Parallel()
	random := nettest.Random(2)
	truth := wide.Net(random)
	p := fitted(t, learned(t, withAlpha(truth.Network, 1), truth.Sample(random, 8000, 0.25)))
	c, err := newChain(t.Context(), engine, p)
	testkit.Must(t, err)
	if c.rows.Len() > p.Incomplete.Len()/3 {
		t.Fatalf("the chain has %d of %d rows", c.rows.Len(), p.Incomplete.Len())
	}
	c.rows, c.offset = gaps.Sorted(p.Incomplete.Rows()), model.Delta{}
	testkit.Must(t, c.run(t.Context(), engine))
	all := &Sampler{posterior: p, completions: c.result}
	var ratio float64
	for node := range p.Priors {
		wantLower, wantUpper, err := all.TableIntervals(t.Context(), node, 0.95)
		testkit.Must(t, err)
		lower, upper := tableIntervals(t, p, node)
		for cell := range lower {
			width := wantUpper[cell] - wantLower[cell]
			testkit.Close(t, "ends", []float64{lower[cell], upper[cell]}, []float64{wantLower[cell], wantUpper[cell]}, 0.2*width)
			ratio += (upper[cell] - lower[cell]) / width / float64(p.Network.Cells())
		}
	}
	testkit.Close(t, "mean ratio of the widths", []float64{ratio}, []float64{1}, 0.03)
}

// impatient is a context that ends once it has been asked so often.
type impatient struct {
	context.Context
	left atomic.Int64
}

func (c *impatient) Err() error {
	if c.left.Add(-1) < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAnInterruptedChainGoesOn(t *testing.T) {
	random := nettest.Random(1)
	truth := drawnByGonum(random, learned(t, diamond, nil))
	p := fitted(t, learned(t, diamond, truth.Sample(random, 100, 0.3)))
	attempts := 0
	for err := context.DeadlineExceeded; err != nil; attempts++ {
		if !errors.Is(err, context.DeadlineExceeded) || attempts > 10_000 {
			t.Fatalf("attempt %d: %v", attempts, err)
		}
		ctx := &impatient{Context: t.Context()}
		ctx.left.Store(100)
		_, err = NewSampler(ctx, engine, p, 1)
	}
	if attempts < 5 {
		t.Errorf("it took only %d attempts", attempts)
	}
	testkit.Close(t, "draws", someDraws(t, p), someDraws(t, learn.NewPosterior(p.Model)), 0)
}

func TestAChainIsInTheBudgetUntilItsModelGoes(t *testing.T) {
	pool := budget.NewPool(budget.Limits{Bytes: 1 << 30, Waiting: 1})
	ctx, account := pool.Open(t.Context(), budget.Request)
	p := fitted(t, learned(t, pair, [][]model.State{{gap, 0}, {0, 1}}))
	_, err := NewSampler(ctx, engine, p, 1)
	testkit.Must(t, err)
	account.Close()
	if stats := pool.Stats(); stats.CachedBytes < 12*mostCompletions {
		t.Errorf("with a chain: %+v", stats)
	}
	runtime.KeepAlive(p)
	testkit.Eventually(t, "an empty cache", func() bool {
		runtime.GC()
		return pool.Stats().CachedBytes == 0
	})
}
