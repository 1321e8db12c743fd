package wire

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
)

// NodeList is distinct nodes. As the field of a request it needs DecodeQuestion.
type NodeList []int

// OrAll takes an empty list to mean all nodes. The result must not be modified.
func (l NodeList) OrAll(network *model.Network) []int {
	if len(l) == 0 {
		return allNodes.Of(network)
	}
	return l
}

var allNodes = model.Derivation[[]int]{Build: func(n *model.Network) []int {
	nodes := make([]int, len(n.Nodes))
	for i := range nodes {
		nodes[i] = i
	}
	return nodes
}}

// OneNode is a node that a request names. It needs DecodeQuestion.
type OneNode int

// Label is a state as a request spells it: a string, a number or a boolean.
type Label string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *Label) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	text, err := readScalar(in)
	*l = Label(text)
	return err
}

// Of returns the state of a node that the label stands for.
func (l Label) Of(network *model.Network, node int) (model.Assignment, error) {
	state, err := network.StateOf(node, string(l))
	if err == nil && state == model.Missing {
		err = model.NodeErrorf(model.UnknownState, network.Nodes[node].Name,
			"%s is a missing value; its states are %s", model.Quote(string(l)), model.QuoteList(network.Nodes[node].States))
	}
	return model.Assignment{Node: node, State: state}, err
}

// NodesNamed returns the distinct nodes that a parameter lists.
func NodesNamed(network *model.Network, field string, names []string) (NodeList, error) {
	var nodes NodeList
	seen := make(map[int]bool, len(names))
	for _, name := range names {
		node, err := network.NodeNamed(name)
		if err != nil {
			return nil, err
		}
		if seen[node] {
			return nil, namedTwice(network, node, field)
		}
		seen[node] = true
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// NamesOf returns the names of some nodes.
func NamesOf(network *model.Network, nodes []int) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = network.Nodes[node].Name
	}
	return names
}

func namedTwice(network *model.Network, node int, field string) error {
	return model.NodeErrorf(model.Invalid, network.Nodes[node].Name, "%q names it twice; name it once", field)
}

// resolver reads a network's nodes and states from JSON. Names that are spelled as declared cost no allocation.
type resolver struct {
	*model.Network
	exact map[string]int
}

func newResolver(network *model.Network) *resolver {
	r := &resolver{network, make(map[string]int, len(network.Nodes))}
	for node := range network.Nodes {
		r.exact[network.Nodes[node].Name] = node
	}
	return r
}

// readNodeList also takes a lone name, which is how R sends a list of one.
func (r *resolver) readNodeList(in *jsontext.Decoder, list *NodeList) error {
	if kind := in.PeekKind(); kind == '"' || kind == '0' {
		node, err := r.readNode(in)
		*list = NodeList{node}
		return err
	}
	return r.readNodes(in, '[', func(node int) error {
		*list = append(*list, node)
		return nil
	})
}

func (r *resolver) readOneNode(in *jsontext.Decoder, one *OneNode) error {
	name, err := readScalar(in)
	if err != nil {
		return err
	}
	node, err := r.NodeNamed(string(name))
	*one = OneNode(node)
	return err
}

// readNodes reads a list of distinct nodes, or an object with such names, whose values found must read.
func (r *resolver) readNodes(in *jsontext.Decoder, kind jsontext.Kind, found func(node int) error) error {
	var few [64]uint64
	seen := few[:]
	if words := len(r.Nodes)/64 + 1; words > len(seen) {
		seen = make([]uint64, words)
	}
	return readItems(in, kind, func() error {
		node, err := r.readNode(in)
		if err != nil {
			return err
		}
		word, bit := &seen[node/64], uint64(1)<<(node%64)
		if *word&bit != 0 {
			return namedTwice(r.Network, node, in.StackPointer().Parent().LastToken())
		}
		*word |= bit
		return found(node)
	})
}

func (r *resolver) readNode(in *jsontext.Decoder) (int, error) {
	name, err := readText(in)
	if err != nil {
		return 0, err
	}
	if node, found := r.exact[string(name)]; found {
		return node, nil
	}
	return r.NodeNamed(string(name))
}

// readState returns Missing for a gap and with any error.
func (r *resolver) readState(in *jsontext.Decoder, node int) (model.State, error) {
	declared := &r.Nodes[node]
	switch kind := in.PeekKind(); kind {
	case 'n':
		return model.Missing, in.SkipValue()
	case '{', '[':
		return model.Missing, model.NodeErrorf(model.Invalid, declared.Name,
			"expected one of its states, which are %s, not %s", model.QuoteList(declared.States), kindNames[kind])
	}
	text, err := readText(in)
	if err != nil {
		return model.Missing, err
	}
	const mostScanned = 16
	for state, label := range declared.States[:min(len(declared.States), mostScanned)] {
		if label == string(text) {
			return model.State(state), nil
		}
	}
	return r.StateOf(node, string(text))
}

// readItems reads an object, a list or null, calling item until its end.
func readItems(in *jsontext.Decoder, kind jsontext.Kind, item func() error) error {
	opening, err := in.ReadToken()
	switch {
	case err != nil || opening.Kind() == 'n':
		return err
	case opening.Kind() != kind:
		return errors.New("expected " + kindNames[kind] + ", not " + kindNames[opening.Kind()])
	}
	for next := in.PeekKind(); next != '}' && next != ']'; next = in.PeekKind() {
		if err := item(); err != nil {
			return err
		}
	}
	_, err = in.ReadToken()
	return err
}

// readScalar is readText, and refuses a list or an object.
func readScalar(in *jsontext.Decoder) ([]byte, error) {
	if kind := in.PeekKind(); kind == '[' || kind == '{' {
		return nil, errors.New("expected one name, not " + kindNames[kind])
	}
	return readText(in)
}

// readText returns a string's content, or a number or boolean as it is spelled. It lasts until the next read.
func readText(in *jsontext.Decoder) ([]byte, error) {
	value, err := in.ReadValue()
	switch {
	case err != nil || value[0] != '"':
		return value, err
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	}
	return jsontext.AppendUnquote(nil, value)
}
