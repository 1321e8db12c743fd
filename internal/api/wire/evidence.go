package wire

import (
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
)

// Given is the fields of a question that say something about nodes. It needs DecodeQuestion.
type Given struct {
	Observations  observations  `json:"evidence" validate:"-"`
	Likelihoods   likelihoods   `json:"likelihood" validate:"-"`
	Interventions interventions `json:"do" validate:"-"`
}

// Evidence returns all that is given.
func (g *Given) Evidence() model.Evidence {
	return model.Evidence{
		Observed:    g.Observations.states,
		Likelihoods: slices.Concat(g.Observations.sets, g.Likelihoods),
		Do:          g.Interventions,
	}
}

type observations struct {
	resolver *resolver
	states   []model.Assignment
	sets     []model.Likelihood
}

type (
	likelihoods   []model.Likelihood
	interventions []model.Assignment
)

// readObservations turns off the decoder's search for equal names, which costs
// as much as all the rest: readNodes finds them by their numbers.
func (r *resolver) readObservations(in *jsontext.Decoder, o *observations) error {
	o.resolver = r
	return json.UnmarshalDecode(in, (*observationTokens)(o), anyNames...)
}

var anyNames = []json.Options{jsontext.AllowDuplicateNames(true)}

type observationTokens observations

func (o *observationTokens) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	const usualMemberBytes = 12
	o.states = make([]model.Assignment, 0, min(len(o.resolver.Nodes), len(in.UnreadBuffer())/usualMemberBytes))
	return o.resolver.readNodes(in, '{', func(node int) error {
		if in.PeekKind() == '[' {
			return o.readSet(in, node)
		}
		state, err := o.resolver.readState(in, node)
		if state != model.Missing {
			o.states = append(o.states, model.Assignment{Node: node, State: state})
		}
		return err
	})
}

func (o *observationTokens) readSet(in *jsontext.Decoder, node int) error {
	weights := make([]float64, o.resolver.Arity(node))
	name := o.resolver.Nodes[node].Name
	err := readItems(in, '[', func() error {
		state, err := o.resolver.readState(in, node)
		if err != nil {
			return err
		}
		if state == model.Missing {
			return model.NodeErrorf(model.Invalid, name, "its list of states holds a missing value; list only states")
		}
		weights[state] = 1
		return nil
	})
	first := slices.Index(weights, 1)
	switch {
	case err != nil:
		return err
	case first < 0:
		return model.NodeErrorf(model.Invalid, name,
			"its list of states is empty; list the states that it may have, or give null")
	case slices.Contains(weights[first+1:], 1):
		o.sets = append(o.sets, model.Likelihood{Node: node, Weights: weights})
	default:
		o.states = append(o.states, model.Assignment{Node: node, State: model.State(first)})
	}
	return nil
}

func (r *resolver) readInterventions(in *jsontext.Decoder, list *interventions) error {
	return r.readNodes(in, '{', func(node int) error {
		state, err := r.readState(in, node)
		if state != model.Missing {
			*list = append(*list, model.Assignment{Node: node, State: state})
		}
		return err
	})
}

func (r *resolver) readLikelihoods(in *jsontext.Decoder, list *likelihoods) error {
	return r.readNodes(in, '{', func(node int) error {
		if in.PeekKind() == 'n' {
			return in.SkipValue()
		}
		weights := slices.Repeat([]float64{math.NaN()}, r.Arity(node))
		if err := readItems(in, '{', func() error { return r.readWeight(in, node, weights) }); err != nil {
			return err
		}
		if state := slices.IndexFunc(weights, math.IsNaN); state >= 0 {
			return model.NodeErrorf(model.Invalid, r.Nodes[node].Name,
				"its likelihood has no number for %s; give one for every state", model.Quote(r.Nodes[node].States[state]))
		}
		*list = append(*list, model.Likelihood{Node: node, Weights: weights})
		return nil
	})
}

func (r *resolver) readWeight(in *jsontext.Decoder, node int, weights []float64) error {
	declared := &r.Nodes[node]
	state, err := r.readState(in, node)
	switch {
	case err != nil:
		return err
	case state == model.Missing:
		return model.NodeErrorf(model.UnknownState, declared.Name,
			"its likelihood names a missing value; its states are %s", model.QuoteList(declared.States))
	case !math.IsNaN(weights[state]):
		return model.NodeErrorf(model.Invalid, declared.Name,
			"its likelihood names %s twice; name it once", model.Quote(declared.States[state]))
	}
	value, err := in.ReadValue()
	if err != nil {
		return err
	}
	weight, ok := model.ParseNumber(string(value))
	if !ok || weight < 0 {
		return model.NodeErrorf(model.Invalid, declared.Name,
			"the likelihood of %s is %.40s, but must be a finite number from 0 on", model.Quote(declared.States[state]), value)
	}
	weights[state] = weight
	return nil
}
