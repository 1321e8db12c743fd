package api

import (
	"math/rand/v2"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/learn/uncertainty"
	"github.com/bayesd/bayesd/internal/model"
)

type queryRequest struct {
	Targets nodeList `json:"targets" validate:"-"`
	given
	Joint       bool     `json:"joint" validate:"-"`
	LogEvidence bool     `json:"log_evidence" validate:"-"`
	Interval    *float64 `json:"interval" validate:"omitnil,gt=0,lt=1"`
	Method      string   `json:"method" validate:"omitempty,oneof=exact sampling"`
	Samples     *whole   `json:"samples" validate:"omitnil,gte=1"`
	Seed        *uint64  `json:"seed" validate:"-"`
}

const usualSamples = 10000

func (r *queryRequest) query(mostSamples int) (learn.Query, error) {
	q := learn.Query{
		Evidence: r.evidence(), Targets: r.Targets.orAll(), Joint: r.Joint, LogEvidence: r.LogEvidence,
		Interval: valueOr(r.Interval, 0), Sampling: r.Method == "sampling",
	}
	if !q.Sampling {
		if r.Samples != nil {
			return q, model.Errorf(model.Invalid, `"samples" applies only with "method": "sampling"`)
		}
		q.Seed = valueOr(r.Seed, 0) // intervals may need draws, and an exact query repeats its answer
		return q, nil
	}
	q.Samples, q.Seed = r.Samples.or(min(usualSamples, mostSamples)), valueOr(r.Seed, rand.Uint64())
	return q, checkLimit("samples", int64(q.Samples), mostSamples, "--max-samples")
}

func query(c *call) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	request := queryRequest{Targets: nodeList{network: p.Network, field: "targets"}, given: newGiven(p.Network)}
	if err := readRequest(c, &request); err != nil {
		return reply{}, err
	}
	q, err := request.query(c.Limits.Samples)
	if err != nil {
		return reply{}, err
	}
	answer, err := uncertainty.Query(c.ctx, c.Engine, p, q)
	if err != nil {
		return reply{}, err
	}
	c.out = appendAnswer(c.stamp.open(c.out), dataset.JSONLabels(p.Network), &q, answer)
	return reply{Body: c.out}, nil
}

func appendAnswer(dst []byte, labels *dataset.Labels, q *learn.Query, answer *learn.Answer) []byte {
	if q.Sampling {
		dst = appendByState(append(dst, `,"method":"sampling","standard_errors":`...), labels, q.Targets, answer.StandardErrors, nil)
	} else {
		dst = append(dst, `,"method":"exact"`...)
	}
	dst = appendByState(append(dst, `,"marginals":`...), labels, q.Targets, answer.Marginals, nil)
	if q.Joint {
		dst = appendNames(append(dst, `,"joint":{"nodes":`...), labels, q.Targets)
		dst = append(appendRows(append(dst, `,"probabilities":`...), answer.Joint, len(answer.Joint)), '}')
	}
	if q.LogEvidence {
		dst = dataset.AppendNumber(append(dst, `,"log_evidence":`...), answer.LogEvidence)
	}
	if q.Interval > 0 {
		dst = appendByState(append(dst, `,"intervals":`...), labels, q.Targets, answer.Lower, answer.Upper)
		dst = append(append(append(dst, `,"interval_method":"`...), answer.IntervalMethod...), '"')
	}
	return append(dst, '}')
}

// appendByState writes {node: {state: number}}, or with upper {node: {state: [number, upper]}}.
func appendByState(dst []byte, labels *dataset.Labels, nodes []int, numbers, upper [][]float64) []byte {
	for i, node := range nodes {
		dst = append(append(append(dst, separator('{', i)), labels.Nodes[node]...), ':')
		for state, x := range numbers[i] {
			dst = append(append(append(dst, separator('{', state)), labels.States[node][state]...), ':')
			if upper == nil {
				dst = dataset.AppendNumber(dst, x)
			} else {
				dst = append(dataset.AppendNumber(append(dst, '['), x), ',')
				dst = append(dataset.AppendNumber(dst, upper[i][state]), ']')
			}
		}
		dst = append(dst, '}')
	}
	return append(dst, '}')
}

// separator returns what comes before an item of an object or list that is not empty.
func separator(opening byte, index int) byte {
	if index == 0 {
		return opening
	}
	return ','
}

func appendNames(dst []byte, labels *dataset.Labels, nodes []int) []byte {
	dst = append(dst, '[')
	for i, node := range nodes {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, labels.Nodes[node]...)
	}
	return append(dst, ']')
}

func mpe(c *call) (reply, error) {
	p, err := c.snapshot()
	if err != nil {
		return reply{}, err
	}
	request := newGiven(p.Network)
	if err := readRequest(c, &request); err != nil {
		return reply{}, err
	}
	states, logProbability, err := p.MPE(c.ctx, c.Engine, request.evidence())
	if err != nil {
		return reply{}, err
	}
	labels := dataset.JSONLabels(p.Network)
	out := append(c.stamp.open(c.out), `,"states":`...)
	for node, state := range states {
		out = append(append(append(out, separator('{', node)), labels.Nodes[node]...), ':')
		out = append(out, labels.States[node][state]...)
	}
	c.out = append(dataset.AppendNumber(append(out, `},"log_probability":`...), logProbability), '}')
	return reply{Body: c.out}, nil
}
