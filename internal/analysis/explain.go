package analysis

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Explanation says why a target's marginal is what it is, and what could change it.
type Explanation struct {
	Marginal []float64
	Entropy  float64
	Conflict float64 // Σ log P(finding) − log P(all findings) (Jensen and others, 1990)

	Findings []int
	Without  [][]float64 // by finding: the marginal with it alone left out

	Others      []int     // the nodes that could still be observed
	Information []float64 // of each with the target, given the findings
}

// Explain takes a few passes for each state of the target, however many findings and nodes there are.
func Explain(
	ctx context.Context, engine *infer.Engine, p *learn.Posterior, evidence model.Evidence, target int,
) (*Explanation, error) {
	evidence, err := TakeDecisions(p.Network, evidence, []int{target})
	if err != nil {
		return nil, err
	}
	x := explainer{subject: subject{p, ctx, engine}, evidence: evidence, target: target}
	x.answer, err = x.ask(infer.Question{Evidence: evidence, Targets: []int{target}, LogEvidence: true})
	if err != nil {
		return nil, err
	}
	x.Marginal, x.Findings = x.answer.Marginals[0], findingsOf(evidence)
	x.Entropy = entropy(x.Marginal)
	memory, err := budget.Reserve(ctx, 8*int64(len(x.Findings))*int64(len(x.Marginal)))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	if err := x.leaveOut(x.Findings); err != nil {
		return nil, err
	}
	if err := x.measureConflict(); err != nil {
		return nil, err
	}
	if err := x.measureInformation(); err != nil {
		return nil, err
	}
	return &x.Explanation, nil
}

type explainer struct {
	subject
	Explanation
	evidence model.Evidence
	target   int
	answer   infer.Result
}

// entropy is never −0.
func entropy(distribution []float64) float64 { return max(stat.Entropy(distribution), 0) }

// leaveOut appends to Without for some findings. Observations cut loops and rule out states, which the passes
// that serve all findings cannot use. Where that makes them the dearer way, fewer findings are taken at a time.
func (x *explainer) leaveOut(findings []int) error {
	const mostAskedSingly = 64
	if len(findings) == 0 {
		return nil
	}
	singly := float64(len(findings)) * x.answer.Work
	marginals, err := x.engine.LeaveOneOut(x.ctx, x.Network, x.Posterior, x.evidence, x.target, findings, singly)
	if err != nil {
		return err
	}
	if half := len(findings) / 2; marginals[0] == nil && len(findings) > mostAskedSingly {
		if err := x.leaveOut(findings[:half]); err != nil {
			return err
		}
		return x.leaveOut(findings[half:])
	}
	for i, marginal := range marginals {
		if marginal == nil {
			rest := keeping(x.evidence, func(node int) bool { return node != findings[i] })
			result, err := x.ask(infer.Question{Evidence: rest, Targets: []int{x.target}, Possible: true})
			if err != nil {
				return err
			}
			marginal = result.Marginals[0]
		}
		x.Without = append(x.Without, marginal)
	}
	return nil
}

// keeping returns the evidence with all of Do, and only some findings.
func keeping(evidence model.Evidence, keep func(node int) bool) model.Evidence {
	evidence.Observed = slices.DeleteFunc(slices.Clone(evidence.Observed),
		func(a model.Assignment) bool { return !keep(a.Node) })
	evidence.Likelihoods = slices.DeleteFunc(slices.Clone(evidence.Likelihoods),
		func(l model.Likelihood) bool { return !keep(l.Node) })
	return evidence
}

// priorMarginals returns those of the findings' nodes without any finding, which leaves every loop above them open.
func (x *explainer) priorMarginals() (marginals [][]float64, err error) {
	const fewestToDivide = 32
	evidence, parts := model.Evidence{Do: x.evidence.Do}, 1
	if len(x.Findings) >= fewestToDivide {
		parts, err = x.cheapestParts(evidence, x.Findings)
	}
	for part := 0; part < parts && err == nil; part++ {
		from, to := parallel.Share(len(x.Findings), part, parts)
		var some [][]float64
		some, err = x.marginals(evidence, x.Findings[from:to])
		marginals = append(marginals, some...)
	}
	return marginals, err
}

// measureConflict takes each finding's probability from its node's marginal without findings.
func (x *explainer) measureConflict() error {
	if len(x.Findings) < 2 {
		return nil
	}
	weighted, err := x.priorMarginals()
	if err != nil {
		return err
	}
	of := func(node int) []float64 {
		position, _ := slices.BinarySearch(x.Findings, node)
		return weighted[position]
	}
	for _, a := range x.evidence.Observed {
		clear(of(a.Node)[:a.State])
		clear(of(a.Node)[a.State+1:])
	}
	// A marginal may have underflowed by 1e-300, which weights of up to 1e50 leave without effect on a sum of 1e-150.
	const largestWeight, leastSum = 1e50, 1e-150
	for _, likelihood := range x.evidence.Likelihoods {
		floats.Mul(of(likelihood.Node), likelihood.Weights)
		if floats.Max(likelihood.Weights) > largestWeight {
			clear(of(likelihood.Node))
		}
	}
	sum, size := 0.0, 1.0
	for i, finding := range x.Findings {
		logProbability := math.Log(floats.Sum(weighted[i]))
		if logProbability < math.Log(leastSum) {
			alone := keeping(x.evidence, func(node int) bool { return node == finding })
			result, err := x.ask(infer.Question{Evidence: alone, LogEvidence: true})
			if err != nil {
				return err
			}
			logProbability = result.LogEvidence
		}
		sum += logProbability
		size += math.Abs(logProbability)
	}
	x.Conflict = difference(sum, x.answer.LogEvidence, size)
	return nil
}
