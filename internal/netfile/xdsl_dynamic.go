package netfile

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// A dynamic network is drafted as an ordinary one. A node has its table of the first step. That
// of the later steps belongs to an extra node, whose last parents are extra roots for the step before.

const laterSuffix = " at later steps"

// laterTable ties such an extra node to the file's.
type laterTable struct {
	node, holder int
	previous     []string
}

func (r *xdslReader) notePlace(node scan.Element) {
	switch id, place := node.Attribute("id"), node.Attribute("dynamic"); place {
	case "":
	case "plate":
		r.inPlate[id] = true
	default:
		r.Refuse(node.At, id, "its place in the dynamic network is %s, and anchor and terminal nodes cannot be imported; "+
			"move it into the plate or out of it", model.Quote(place))
	}
}

// laterSteps takes a table of <dynamic>, which lists only the parents in the step before.
func (r *xdslReader) laterSteps(start scan.Element) {
	id := start.Attribute("id")
	c := r.content(id)
	switch {
	case !r.inPlate[id]:
		r.Refuse(start.At, id, `it has a table in <dynamic>, but is no node with dynamic="plate"`)
	case start.Attribute("order") != "1":
		r.Refuse(start.At, id, "it has an arc of order %s, and only those from the step before can be imported",
			model.Quote(start.Attribute("order")))
	case xdslTables[start.Name] == "" || r.draft.byName[id] == nil || r.draft.byName[id].kind != model.ChanceNode:
		r.RefuseKind(start.At, id, "dynamic "+start.Name)
	case len(c.parents) == 0:
		r.Refuse(start.At, id, "its table in <dynamic> has no parents; list them, or remove it")
	default:
		r.declareLater(start.At, id, c.parents, c.tableReader(start.Name, r.fixedLater[id]))
	}
}

func (r *xdslReader) declareLater(at int, id string, previous []string, read func(*table)) {
	d := r.draft
	node := d.byName[id]
	parents := slices.Clone(d.families[node.index].parents) // each node has come with its family
	for _, name := range previous {
		parent := d.byName[name]
		if parent == nil {
			r.Fail(at, model.NodeErrorf(model.UnknownNode, id, "its parent %s is not a node", model.Quote(name)))
			return
		}
		before := name + model.BeforeSuffix
		if d.byName[before] == nil {
			d.declare(draftNode{at: at, name: before, states: parent.states, extra: true})
			d.relate(family{at, before, nil, func(*table) {}})
		}
		parents = append(parents, before)
	}
	d.later = append(d.later, laterTable{node.index, len(d.nodes), previous})
	d.declare(draftNode{at: at, name: id + laterSuffix, states: node.states, extra: true})
	d.relate(family{at, id + laterSuffix, parents, read})
}

// keepStatesOutsideThePlate gives such nodes a fixed table that repeats the step before.
func (r *xdslReader) keepStatesOutsideThePlate() {
	d := r.draft
	for _, node := range d.nodes {
		if len(r.inPlate) == 0 || r.inPlate[node.name] || node.extra || !r.OK() {
			continue
		}
		if slices.ContainsFunc(d.families[node.index].parents, func(parent string) bool { return r.inPlate[parent] }) {
			r.Refuse(node.at, node.name, "it is outside the plate, but has a parent in it; move it into the plate")
		}
		r.declareLater(node.at, node.name, []string{node.name}, func(t *table) {
			cells := make([]float64, t.size())
			for row := range t.rows() {
				cells[row*t.width()+row%t.width()] = 1
			}
			t.set(t.at, cells)
			t.definition.Fixed = true
		})
		d.nodes[len(d.nodes)-1].structural = true
	}
}

// foldSteps gives the file's nodes their previous parents and later tables, and drops the extra nodes.
func (d *draft) foldSteps(network *model.Network, nodes []model.NodeDefinition) []model.NodeDefinition {
	for _, later := range d.later {
		node, holder := &nodes[later.node], &nodes[later.holder]
		if node.Table != nil {
			node.Initial = &model.InitialDefinition{Table: node.Table, Fixed: node.Fixed}
		}
		node.Previous, node.Fixed, node.Table = later.previous, holder.Fixed, slices.Clone(holder.Table)
		own := network.TableRows(later.node)
		before := network.TableRows(later.holder) / own
		for i, row := range holder.Table { // the model has the step before change slowest
			node.Table[i%before*own+i/before] = row
		}
	}
	var kept []model.NodeDefinition
	for i, node := range d.nodes {
		if !node.extra {
			kept = append(kept, nodes[i])
		}
	}
	d.nodes = slices.DeleteFunc(d.nodes, func(node *draftNode) bool { return node.extra })
	return kept
}
