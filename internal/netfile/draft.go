package netfile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// draft collects what a file declares, in any order.
type draft struct {
	scan.Source
	remarks
	id       string // of the network
	exported bool   // by bayesd
	options  Options
	nodes    []*draftNode
	byName   map[string]*draftNode
	families []family
	states   int      // of all nodes so far
	indexes  []string // "0", "1", ...

	weights map[string]float64 // of the utility nodes that do not count once
	later   []laterTable
}

// draftNode is the declaration of a node.
type draftNode struct {
	remarks
	at          int
	index       int
	name        string
	kind        model.Kind
	states      []string
	cuts        []float64
	stateLabels []string // by state; may be short
	family      *family
	extra       bool // the reader has added it
	structural  bool // its table is kept even if tables are ignored
}

// family is the parents of a node, and the way to its table.
type family struct {
	at      int
	child   string
	parents []string
	read    func(*table) // nil where the file gives no table
}

// declare adds a node. Until the end, a utility node is a chance node of one state, whose table is its utilities.
func (d *draft) declare(node draftNode) {
	node.index = len(d.nodes)
	if node.kind == model.UtilityNode {
		node.states, node.stateLabels, node.cuts, node.structural = []string{"utility"}, nil, nil, true
	}
	if d.byName[node.name] != nil {
		d.Refuse(node.at, node.name, "it is declared twice; each node needs its own name")
	}
	if len(node.states) == 0 {
		d.Refuse(node.at, node.name, "it has no states; list at least one")
	}
	d.checkNodeCount(node.at, len(d.nodes)+1)
	d.checkStateCount(node.at, node.name, len(node.states))
	d.states += len(node.states)
	if d.states > d.options.Limits.TableCells {
		d.Fail(node.at, model.NodeErrorf(model.TooLarge, node.name,
			"its states take the model past the limit of %d table cells", d.options.Limits.TableCells))
	}
	d.nodes, d.byName[node.name] = append(d.nodes, &node), &node
}

// family takes "( child | parent, parent )", with or without the commas.
func (d *draft) family(l *scan.Lexer, at int) family {
	l.Expect("(")
	f := family{at: at, child: l.Name("the name of a node")}
	if !l.Is(")") && !l.Accept("|") {
		l.Expected(`"|" or ")" after the one node that a table is for`)
	}
	for l.Until(")") {
		f.parents = append(f.parents, l.Name("the name of a parent"))
		d.checkNodeCount(at, len(f.parents))
		l.Accept(",")
	}
	return f
}

func (d *draft) relate(f family) {
	d.checkNodeCount(f.at, max(len(d.families), len(f.parents))+1)
	d.families = append(d.families, f)
}

func (d *draft) checkNodeCount(at, count int) {
	if limit := d.options.Limits.Nodes; count > limit {
		d.Fail(at, model.Errorf(model.TooLarge, "the network has more nodes than the limit of %d", limit))
	}
}

func (d *draft) checkStateCount(at int, node string, count int) {
	if count > model.MaxStates {
		d.Fail(at, model.NodeErrorf(model.TooLarge, node, "it has more states than the limit of %d", model.MaxStates))
	}
}

// nameStates names each of count states from the first list that has a name
// for it, or else by its index. Each list that is not empty must be count long.
func (d *draft) nameStates(at int, node string, count int, lists ...[]string) []string {
	d.checkStateCount(at, node, count)
	for _, list := range lists {
		if len(list) > 0 && len(list) != count {
			d.Refuse(at, node, "it is declared with %d states, but %d are listed: %s", count, len(list), model.QuoteList(list))
		}
	}
	if !d.OK() {
		return nil
	}
	for len(d.indexes) < count {
		d.indexes = append(d.indexes, strconv.Itoa(len(d.indexes)))
	}
	states := d.indexes[:count:count] // shared, so that a mere count allocates nothing
	for _, list := range slices.Backward(lists) {
		if len(list) > 0 {
			states = slices.Clone(states)
		}
		for i, name := range list {
			states[i] = cmp.Or(name, states[i])
		}
	}
	return states
}

// assemble validates the graph and then reads the tables.
func (d *draft) assemble() (model.Definition, error) {
	if len(d.nodes) == 0 {
		d.Malformed(len(d.Text), "the file declares no nodes; check that it is of the format given")
	}
	d.attachFamilies()
	definition := model.Definition{Nodes: make([]model.NodeDefinition, len(d.nodes))}
	for i, node := range d.nodes {
		definition.Nodes[i] = model.NodeDefinition{Name: node.name, States: node.states, Cuts: node.cuts}
		if node.kind == model.DecisionNode {
			definition.Nodes[i].Kind = node.kind
		}
		if node.family != nil {
			definition.Nodes[i].Parents = node.family.parents
		}
	}
	network := d.validate(&definition)
	if d.OK() && slices.ContainsFunc(d.nodes, d.wantsTable) && d.options.BeforeTables != nil {
		if err := d.options.BeforeTables(network); err != nil {
			return model.Definition{}, err
		}
	}
	if d.OK() {
		d.readTables(network, definition.Nodes)
	}
	if d.OK() {
		definition.Nodes = d.foldSteps(network, definition.Nodes)
		d.finishUtilities(definition.Nodes)
		d.finishNames(&definition)
		d.validate(&definition)
	}
	if !d.OK() {
		return model.Definition{}, d.Err
	}
	return definition, nil
}

func (d *draft) attachFamilies() {
	for i := range d.families {
		f := &d.families[i]
		switch node := d.byName[f.child]; {
		case node == nil:
			d.Fail(f.at, model.NodeErrorf(model.UnknownNode, f.child,
				"it has a table, but is not declared; declare it, or correct the name"))
		case node.family != nil:
			d.Refuse(f.at, f.child, "it has two tables; remove one")
		default:
			node.family = f
		}
	}
}

// validate checks the graph, and puts a fault at the line of the node that it is about.
func (d *draft) validate(definition *model.Definition) *model.Network {
	if !d.OK() {
		return nil
	}
	network, err := definition.Network(d.options.Limits)
	if fault, failed := errors.AsType[*model.Error](err); failed {
		i := slices.IndexFunc(definition.Nodes, func(node model.NodeDefinition) bool { return node.Name == fault.Node })
		node := d.nodes[max(i, 0)]
		if node.family != nil && fault.Code != model.Invalid {
			d.Fail(node.family.at, fault)
		}
		d.Fail(node.at, fault)
	}
	return network
}

// wantsTable reports whether a node's table is to be read. What a file holds for a decision is a saved policy.
func (d *draft) wantsTable(node *draftNode) bool {
	return node.kind != model.DecisionNode && (node.structural || !d.options.IgnoreTables)
}

func (d *draft) readTables(network *model.Network, nodes []model.NodeDefinition) {
	stateNames := make([]*model.Names, len(nodes))
	for i := range nodes {
		stateNames[i] = model.NewNames(nodes[i].States)
	}
	for i, node := range d.nodes {
		if !d.wantsTable(node) {
			continue
		}
		t := &table{
			Source: &d.Source, at: node.at, network: network, node: i, stateNames: stateNames, definition: &nodes[i],
			utilities: node.kind == model.UtilityNode, optional: d.options.IgnoreTables,
		}
		if node.family != nil && node.family.read != nil {
			t.at = node.family.at
			node.family.read(t)
		} else {
			t.missing()
		}
		if !d.OK() {
			return
		}
	}
}

func (d *draft) finishUtilities(nodes []model.NodeDefinition) {
	for i, node := range d.nodes {
		if node.kind != model.UtilityNode {
			continue
		}
		utilities := slices.Concat(nodes[i].Table...)
		if weight, weighted := d.weights[node.name]; weighted {
			floats.Scale(weight, utilities)
		}
		nodes[i] = model.NodeDefinition{Kind: node.kind, Parents: nodes[i].Parents, Utilities: utilities}
	}
}

// finishNames gives the nodes of an export their own names back, and copies
// all texts so that the model does not keep the file's alive.
func (d *draft) finishNames(definition *model.Definition) {
	definition.Title, definition.Description = d.texts(&d.remarks, d.id)
	names := make(map[string]string, len(d.nodes))
	for i, node := range d.nodes {
		finished := &definition.Nodes[i]
		finished.Name = d.finishName(node, node.name, cmp.Or(node.trueName, node.label))
		names[node.name] = finished.Name
		if d.exported && node.trueName == "" {
			node.label = ""
		}
		finished.Title, finished.Description = d.texts(&node.remarks, node.name)
		finished.Position = node.position
		labels := make([]string, len(node.states))
		copy(labels, node.stateLabels)
		finished.States = slices.Clone(finished.States)
		for state, name := range finished.States {
			finished.States[state] = d.finishName(node, name, labels[state])
		}
	}
	renamed := func(ids []string) (list []string) {
		for _, id := range ids {
			list = append(list, names[id])
		}
		return list
	}
	for i := range definition.Nodes {
		node := &definition.Nodes[i]
		node.Parents, node.Previous = renamed(node.Parents), renamed(node.Previous)
	}
}

// finishName returns the name of a node or of one of its states.
func (d *draft) finishName(node *draftNode, name, label string) string {
	if d.exported {
		name = cmp.Or(label, name)
	}
	valid := !scan.Undecoded(name)
	if d.exported {
		name = export.Unescape(name)
	}
	if !valid || !utf8.ValidString(name) {
		d.Fail(node.at, model.NodeErrorf(model.Malformed, strings.ToValidUTF8(node.name, "?"),
			"the name %s is not UTF-8; %s", model.Quote(name), model.CharsetAdvice).SettledBy("charset"))
	}
	return strings.Clone(name)
}
