package edit

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// extension appends states, and learns a batch that has them, in one version.
type extension struct {
	growth   reshaping
	learning Learning
}

func (e extension) apply(next *model.Model) {
	e.growth.apply(next)
	e.learning.apply(next)
}

// WithStates returns a model as it would be with states appended to some nodes, to parse and score rows against.
func WithStates(m *model.Model, labels map[int][]string, limits model.Limits) (*model.Model, error) {
	growth, err := grow(m, labels, limits)
	if err != nil {
		return nil, err
	}
	return Apply(growth, m, m.Name, m.Version), nil
}

func grow(m *model.Model, labels map[int][]string, limits model.Limits) (reshaping, error) {
	var patch Patch
	for index, node := range m.Network.Nodes {
		if len(labels[index]) == 0 {
			continue
		}
		if len(node.Cuts) > 0 {
			return reshaping{}, model.NodeErrorf(model.Invalid, node.Name,
				"its states are bins, so %s cannot be added to them; give a number", model.Quote(labels[index][0]))
		}
		patch.Nodes = append(patch.Nodes, NodePatch{Name: node.Name, States: slices.Concat(node.States, labels[index])})
	}
	c, err := patch.compile(context.Background(), m, limits, nil)
	if err != nil {
		return reshaping{}, err
	}
	return reshape(context.Background(), m, c, limits)
}

// LearnWithStates is Learn for a batch that was parsed against the result of WithStates on seen. It appends those
// of the new states that no other request has added meanwhile, and tells report of them, by the node's name.
func LearnWithStates(
	seen *model.Model, batch *model.Batch, fade float64, fitLater bool, limits model.Limits,
	report func(added map[string][]string),
) Edit {
	return existing(func(current *model.Model) (Change, error) {
		if err := checkUnchanged(current, seen); err != nil {
			return nil, err
		}
		labels, places := placeStates(seen.Network, batch.Network, current.Network)
		byName := map[string][]string{}
		for node, states := range labels {
			byName[current.Network.Nodes[node].Name] = states
		}
		report(byName)
		grown := current
		var change extension
		var err error
		if len(labels) > 0 {
			if change.growth, err = grow(current, labels, limits); err != nil {
				return nil, err
			}
			grown = change.growth.result
		}
		m := byNumber(batch.Network, grown.Network)
		m.states = places
		change.learning, err = learn(grown, m.moveBatch(batch), fade, fitLater, limits)
		if len(labels) == 0 {
			return change.learning, err
		}
		return change, err
	})
}

// placeStates returns the states that parsed has beyond seen and that current lacks,
// and the place that each state of parsed has in current once those are appended.
func placeStates(seen, parsed, current *model.Network) (labels map[int][]string, places [][]model.State) {
	labels = map[int][]string{}
	places = make([][]model.State, len(seen.Nodes))
	for node := range seen.Nodes {
		places[node] = firstStates(seen.Arity(node))
		for _, label := range parsed.Nodes[node].States[seen.Arity(node):] {
			state, err := current.StateOf(node, label)
			if err != nil || state == model.Missing {
				state = model.State(current.Arity(node) + len(labels[node]))
				labels[node] = append(labels[node], label)
			}
			places[node] = append(places[node], state)
		}
		if node >= len(seen.Step().Nodes) { // it follows its node of a step
			delete(labels, node)
		}
	}
	return labels, places
}
