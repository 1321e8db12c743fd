package structure

import (
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/structure/score"
)

// The most columns that a search takes.
const (
	MaxNodes      = 4096 // searches hold a number per pair of nodes
	MaxExactNodes = 20   // exact holds a number per node and set of nodes
)

// Within these bounds no score overflows, and no prior count underflows.
const (
	minESS, maxESS = 1e-9, 1e9
	maxTotalWeight = 1e15
)

var (
	algorithms = []string{algorithmAuto, algorithmTabu, algorithmHillClimb, algorithmK2, algorithmChowLiu,
		algorithmTAN, algorithmNaiveBayes, algorithmExact, algorithmMCMC}
	scores = []string{score.BIC, score.BDeu, score.K2}
)

// Check makes every refusal that Learn would make before it searches.
func Check(net *model.Network, rows *model.Block, options Options) error {
	_, err := newTask(nil, net, rows, options)
	return err
}

// validate checks the options, and makes the rules of them.
func (t *task) validate() (err error) {
	if err := t.options.checkNames(); err != nil {
		return err
	}
	if err := t.options.checkAlgorithm(t.net, t.columns()); err != nil {
		return err
	}
	t.rules, err = newRules(t.net, t.columns(), t.options)
	return err
}

func invalid(format string, args ...any) error { return model.Errorf(model.Invalid, format, args...) }

func (o Options) checkNames() error {
	switch {
	case !slices.Contains(algorithms, o.Algorithm):
		return invalid("there is no algorithm %s; use one of %s", model.Quote(o.Algorithm), strings.Join(algorithms, ", "))
	case !slices.Contains(scores, o.Score):
		return invalid("there is no score %s; use one of %s", model.Quote(o.Score), strings.Join(scores, ", "))
	case o.ESS >= minESS && o.ESS <= maxESS:
		return nil
	}
	return invalid("ess is %v; give a number from %g to %g", o.ESS, minESS, maxESS)
}

func (o Options) checkAlgorithm(net *model.Network, columns int) error {
	nodes := len(net.Nodes)
	copies := nodes / columns // two in a dynamic search
	classifies := o.Algorithm == algorithmTAN || o.Algorithm == algorithmNaiveBayes
	switch {
	case nodes > MaxNodes:
		return model.Errorf(model.TooLarge, "the rows have %d columns, and a search takes at most %d; ignore some", columns,
			MaxNodes/copies)
	case o.Algorithm == algorithmExact && nodes > MaxExactNodes:
		return model.Errorf(model.TooComplex,
			"exact takes at most %d columns, and the rows have %d; use algorithm=auto, or ignore some columns",
			MaxExactNodes/copies, columns).SettledBy("algorithm")
	case classifies && o.Class < 0:
		return model.Errorf(model.Invalid,
			"%s needs the column to predict; give class=COLUMN", o.Algorithm).SettledBy("class")
	case !classifies && o.Class >= 0:
		return invalid("%s takes no class; leave it out, or use algorithm=tan or algorithm=naive_bayes", o.Algorithm)
	case o.EdgeProbabilities && !slices.Contains([]string{algorithmAuto, algorithmExact, algorithmMCMC}, o.Algorithm):
		return invalid("%s finds one graph and gives no edge_probabilities; use auto, exact or mcmc", o.Algorithm)
	}
	return o.checkOrder(net, columns)
}

func (o Options) checkOrder(net *model.Network, columns int) error {
	listed := make([]bool, len(net.Nodes))
	for _, node := range o.Order {
		if listed[node] {
			return model.NodeErrorf(model.Invalid, net.Nodes[node].Name, "it is in the order twice; list it once")
		}
		listed[node] = true
	}
	if node := slices.Index(listed[:columns], false); node >= 0 && o.Algorithm == algorithmK2 {
		return model.NodeErrorf(model.Invalid, net.Nodes[node].Name,
			"it is not in the order, and k2 needs every column there; "+
				"give order=COLUMN for each, causes first").SettledBy("order")
	}
	return nil
}

func checkRows(nodes int, rows *model.Block) error {
	count, total := 0, 0.0
	for row := range rows.Len {
		if !isEmptyRow(nodes, rows, row) {
			count++
			total += rows.Weight(row)
		}
	}
	if count == 0 {
		return invalid("there are no rows to find a network for; send at least one")
	}
	if total < 1 || total > maxTotalWeight {
		return invalid("the weights add up to %g; a weight is a number of observations, "+
			"so scale them to a total from 1 to %g", total, maxTotalWeight)
	}
	return nil
}
