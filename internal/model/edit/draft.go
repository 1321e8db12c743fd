package edit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// draft is a node on its way through a patch.
type draft struct {
	model.NodeDefinition
	source int           // the node that it was, or added
	states []model.State // the state that each of its former states has become
	patch  NodePatch
}

// utilityRank puts utility nodes last, as a Spec has them.
func (d *draft) utilityRank() int {
	if d.Kind == model.UtilityNode {
		return 1
	}
	return 0
}

type drafts []draft

func (nodes drafts) definitions() []model.NodeDefinition {
	definitions := make([]model.NodeDefinition, len(nodes))
	for i := range nodes {
		definitions[i] = nodes[i].NodeDefinition
	}
	return definitions
}

// network validates the graph.
func (nodes drafts) network(limits model.Limits) (*model.Network, error) {
	graph := model.Definition{Nodes: nodes.definitions()}
	for i := range graph.Nodes {
		if node := &graph.Nodes[i]; node.Kind == model.UtilityNode { // its numbers have yet to follow
			node.Parents, node.Utilities = nil, model.Row{0}
		}
	}
	return graph.Network(limits)
}

// mapping covers the network's nodes, which the utility nodes follow.
func (nodes drafts) mapping(from, to *model.Network) *mapping {
	m := &mapping{from, to, make([]int, len(to.Nodes)), make([][]model.State, len(to.Nodes))}
	for i := range to.Nodes {
		m.sources[i], m.states[i] = nodes[i].source, nodes[i].states
	}
	return m
}

// finder returns a function that finds a node as Network.NodeNamed does.
func (nodes drafts) finder() func(name string) (*draft, error) {
	names := make([]string, len(nodes))
	for i := range nodes {
		names[i] = nodes[i].Name
	}
	index := model.NewNames(names)
	return func(name string) (*draft, error) {
		if node, found := index.Find(name); found {
			return &nodes[node], nil
		}
		err := model.Errorf(model.UnknownNode,
			`there is no node %s; a patch applies "remove", "rename", "add" and "nodes" in that order, `+
				"and at that point the nodes are %s", model.Quote(name), model.QuoteList(names))
		err.Node = name
		return nil, err
	}
}

// draftNodes applies the patch to all but the tables and lists that the model had. The result is not yet validated.
func (p *Patch) draftNodes(spec *model.Spec) (drafts, error) {
	nodes := make(drafts, len(spec.Definition.Nodes))
	for i, node := range spec.Definition.Nodes {
		nodes[i] = draft{NodeDefinition: node, source: i, states: firstStates(len(node.States))}
	}
	nodes, err := nodes.without(p.Remove)
	if err != nil {
		return nil, err
	}
	if err := nodes.rename(p.Rename); err != nil {
		return nil, err
	}
	for _, node := range p.Add {
		nodes = append(nodes, draft{NodeDefinition: node, source: added})
	}
	slices.SortStableFunc(nodes, func(a, b draft) int { return a.utilityRank() - b.utilityRank() })
	if err := nodes.checkNames(); err != nil {
		return nil, err
	}
	return nodes, nodes.change(p.Nodes)
}

func (nodes drafts) checkNames() error {
	taken := make(map[string]bool, len(nodes))
	for i := range nodes {
		name := nodes[i].Name
		if taken[name] {
			return model.NodeErrorf(model.Invalid, name, "the patch would give two nodes this name; each needs its own")
		}
		taken[name] = true
	}
	return nil
}

func (nodes drafts) without(names []string) (drafts, error) {
	if len(names) == 0 {
		return nodes, nil
	}
	find := nodes.finder()
	gone := map[string]bool{}
	for _, name := range names {
		node, err := find(name)
		if err != nil {
			return nil, err
		}
		gone[node.Name] = true
	}
	nodes = slices.DeleteFunc(nodes, func(node draft) bool { return gone[node.Name] })
	nodes.rewriteArrows(func(parents model.NameList) model.NameList {
		return slices.DeleteFunc(parents, func(parent string) bool { return gone[parent] })
	})
	return nodes, nil
}

func (nodes drafts) rename(names map[string]string) error {
	if len(names) == 0 {
		return nil
	}
	find := nodes.finder()
	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		node, err := find(name)
		if err != nil {
			return err
		}
		if _, twice := renamed[node.Name]; twice {
			return model.NodeErrorf(model.Invalid, node.Name, "the patch renames it twice")
		}
		if names[name] == "" {
			return model.NodeErrorf(model.Invalid, node.Name, "its new name is empty")
		}
		renamed[node.Name] = names[name]
	}
	for i := range nodes {
		nodes[i].Name = cmp.Or(renamed[nodes[i].Name], nodes[i].Name)
	}
	nodes.rewriteArrows(func(parents model.NameList) model.NameList {
		for i, parent := range parents {
			parents[i] = cmp.Or(renamed[parent], parent)
		}
		return parents
	})
	return nil
}

// rewriteArrows replaces each list of parents by what rewrite makes of a copy.
func (nodes drafts) rewriteArrows(rewrite func(parents model.NameList) model.NameList) {
	for i := range nodes {
		nodes[i].Parents = rewrite(slices.Clone(nodes[i].Parents))
		previous := rewrite(slices.Clone(nodes[i].Previous))
		if len(previous) == 0 {
			previous, nodes[i].Initial = nil, nil
		}
		nodes[i].Previous = previous
	}
}

func (nodes drafts) change(patches []NodePatch) error {
	find := nodes.finder()
	for _, patch := range patches {
		node, err := find(patch.Name)
		if err != nil {
			return err
		}
		if node.patch.Name != "" {
			return model.NodeErrorf(model.Invalid, node.Name, "the patch lists it twice; put its changes in one entry")
		}
		if patch.Kind != nil && cmp.Or(*patch.Kind, "chance") != cmp.Or(node.Kind, "chance") {
			return model.NodeErrorf(model.Invalid, node.Name, `its "kind" cannot change; remove it, and add it anew`)
		}
		node.patch = patch
		if err := node.renameStates(); err != nil {
			return err
		}
		if err := node.orderStates(); err != nil {
			return err
		}
		node.mergeInitial()
		patch.merge(&node.NodeDefinition)
		if patch.Previous != nil && len(node.Previous) == 0 && patch.Initial == nil {
			node.Initial = nil
		}
	}
	return nil
}

// renameStates merges the states that come to have one name, at the earliest of their places.
func (d *draft) renameStates() error {
	renames := d.patch.RenameStates
	if len(renames) == 0 {
		return nil
	}
	index := model.NewNames(d.States)
	renamed, seen := slices.Clone(d.States), map[int]bool{}
	for _, name := range slices.Sorted(maps.Keys(renames)) {
		state, found := index.Find(name)
		if !found {
			return model.NodeErrorf(model.UnknownState, d.Name, "it has no state %s to rename; its states are %s",
				model.Quote(name), model.QuoteList(d.States))
		}
		if seen[state] {
			return model.NodeErrorf(model.Invalid, d.Name, "the patch renames its state %s twice", model.Quote(name))
		}
		renamed[state], seen[state] = renames[name], true
	}
	places := map[string]model.State{}
	moves := make([]model.State, len(renamed))
	d.States = nil
	for former, name := range renamed {
		if _, placed := places[name]; !placed {
			places[name] = model.State(len(d.States))
			d.States = append(d.States, name)
		}
		moves[former] = places[name]
	}
	d.move(moves)
	return d.mergeBins(moves)
}

// mergeBins drops the cuts between bins that have merged, unless the patch gives cuts.
func (d *draft) mergeBins(moves []model.State) error {
	if d.patch.Cuts != nil || len(d.Cuts) != len(moves)-1 || len(d.Cuts) == 0 {
		return nil
	}
	if !slices.IsSorted(moves) {
		return model.NodeErrorf(model.Invalid, d.Name,
			`its states are bins, and only neighbouring ones can merge; or give "cuts": [] to make them plain states`)
	}
	var cuts model.Row
	for i, cut := range d.Cuts {
		if moves[i] != moves[i+1] {
			cuts = append(cuts, cut)
		}
	}
	d.Cuts = cuts
	return nil
}

// orderStates takes the patch's list of states, which must hold all that the node has.
func (d *draft) orderStates() error {
	listed := d.patch.States
	if listed == nil {
		return nil
	}
	places := make(map[string]int, len(listed))
	for i, name := range listed {
		places[name] = i
	}
	moves := make([]model.State, len(d.States))
	for former, name := range d.States {
		place, found := places[name]
		if !found {
			return model.NodeErrorf(model.Invalid, d.Name,
				`its "states" lack %s; list all that it has, in any order, and use "rename_states" to rename or merge some`,
				model.Quote(name))
		}
		moves[former] = model.State(place)
	}
	d.States = listed
	d.move(moves)
	return nil
}

// move notes that each present state goes to another place.
func (d *draft) move(places []model.State) {
	for former, state := range d.states {
		d.states[former] = places[state]
	}
}
