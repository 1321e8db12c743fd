package structure

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/structuretest"
)

func TestRefusals(t *testing.T) {
	invalid := map[string]func(*Options, *model.Block){
		`no algorithm "guess"`: func(o *Options, _ *model.Block) { o.Algorithm = "guess" },
		`no score "aic"`:       func(o *Options, _ *model.Block) { o.Score = "aic" },
		"ess is NaN":           func(o *Options, _ *model.Block) { o.ESS = math.NaN() },
		"ess is -1":            func(o *Options, _ *model.Block) { o.ESS = -1 },
		"give class=":          func(o *Options, _ *model.Block) { o.Algorithm = algorithmTAN },
		"takes no class":       func(o *Options, _ *model.Block) { o.Class = 0 },
		"no edge_prob":         func(o *Options, _ *model.Block) { o.Algorithm, o.EdgeProbabilities = algorithmTabu, true },
		"in the order twice":   func(o *Options, _ *model.Block) { o.Order = []int{1, 1} },
		`"n1": it is not in`:   func(o *Options, _ *model.Block) { o.Algorithm, o.Order = algorithmK2, []int{0} },
		"form a cycle":         func(o *Options, _ *model.Block) { o.Require = arrows(0, 1, 1, 2, 2, 0) },
		`"n0" -> "n0" form`:    func(o *Options, _ *model.Block) { o.Require = arrows(0, 0) },
		"but is forbidden":     func(o *Options, _ *model.Block) { o.Require, o.Forbid = arrows(0, 1), arrows(0, 1) },
		"against the order":    func(o *Options, _ *model.Block) { o.Require, o.Order = arrows(0, 1), []int{1, 0} },
		"raise max_parents":    func(o *Options, _ *model.Block) { o.Require, o.MaxParents = arrows(0, 1), 0 },
		"is part of tan": func(o *Options, _ *model.Block) {
			o.Algorithm, o.Class, o.Forbid = algorithmTAN, 0,
				arrows(0, 1)
		},
		"chow_liu allows 1": func(o *Options, _ *model.Block) {
			o.Algorithm, o.Require = algorithmChowLiu,
				arrows(0, 2, 1, 2)
		},
		"no rows":      func(_ *Options, b *model.Block) { b.Len = 0 },
		"add up to 0;": func(_ *Options, b *model.Block) { b.Weights = make([]float64, b.Len) },
	}
	for want, spoil := range invalid {
		f, o := randomFixture(1, 3, 10), options("", "")
		spoil(&o, f.Rows)
		_, learnErr := Learn(t.Context(), nil, f.Net, f.Rows, o)
		for _, err := range []error{Check(f.Net, f.Rows, o), learnErr} {
			if model.CodeOf(err) != model.Invalid || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestLimitsOnColumns(t *testing.T) {
	for algorithm, limit := range map[string]int{algorithmExact: MaxExactNodes, algorithmAuto: MaxNodes} {
		for nodes := limit; nodes <= limit+1; nodes++ {
			rows := model.NewBlock(nodes, 1)
			rows.Len = 1
			err := Check(structuretest.NetworkOf(slices.Repeat([]int{2}, nodes)), rows, options(algorithm, ""))
			if (err != nil) != (nodes > limit) {
				t.Errorf("%s on %d columns: %v", algorithm, nodes, err)
			}
		}
	}
}
