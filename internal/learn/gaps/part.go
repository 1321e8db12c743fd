// Package gaps prepares incomplete rows for EM and for Gibbs sampling: it cuts out the
// part of a model that their gaps reach, and lets a subsample stand in for many rows.
package gaps

import (
	"context"
	"slices"
	"strconv"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/infer"
	"github.com/bayesd/bayesd/internal/model"
)

// Part is a network of only the tables in whose family some rows have a gap. A node without
// gaps keeps only the states that the rows show. In its own table a last state pools the
// others, which is exact since sums of a Dirichlet distribution's cells are Dirichlet.
type Part struct {
	Network *model.Network
	whole   *model.Network
	nodes   []partNode
	tables  []int // by node of the whole: the part's node with its table, or -1
}

// partNode stands for a node of the whole. Unless it has the table it is only a
// parent of others: it is always observed, and has a table of ones.
type partNode struct {
	origin   int
	hasTable bool
	states   []model.State // of the origin, rising; nil if it has them all
}

// Reader writes whole rows of a table of the whole network, from firstRow on.
type Reader func(dst []float64, node, firstRow int)

// NewPart returns the part that the gaps of the rows reach. Of a dynamic network, that is all.
func NewPart(ctx context.Context, whole *model.Network, rows model.Rows) (*Part, error) {
	if whole.Dynamics != nil {
		return wholePart(whole), nil
	}
	missing, shown, err := survey(ctx, whole, rows)
	if err != nil {
		return nil, err
	}
	reached := slices.Clone(missing)
	for node := range whole.Nodes {
		for _, parent := range whole.Nodes[node].Parents {
			reached[node] = reached[node] || missing[parent]
		}
	}
	p := &Part{whole: whole, tables: slices.Repeat([]int{-1}, len(whole.Nodes))}
	asParent := make([]int, len(whole.Nodes))
	for node, states := range shown {
		isParent := slices.ContainsFunc(whole.Children[node], func(child int) bool { return reached[child] })
		asParent[node] = len(p.nodes)
		if isParent && (!reached[node] || states != nil) {
			p.nodes = append(p.nodes, partNode{origin: node, states: states})
		}
		if reached[node] {
			p.tables[node] = len(p.nodes)
			p.nodes = append(p.nodes, partNode{origin: node, hasTable: true, states: states})
		}
	}
	if len(p.nodes) == 0 { // a network needs a node
		p.nodes = []partNode{{states: []model.State{0}}}
	}
	p.Network, err = p.connect(missing, asParent)
	return p, err
}

func wholePart(whole *model.Network) *Part {
	p := &Part{Network: whole, whole: whole}
	for node := range whole.Nodes {
		p.nodes = append(p.nodes, partNode{origin: node, hasTable: true})
		p.tables = append(p.tables, node)
	}
	return p
}

// survey returns, by node, whether a row has a gap there, and otherwise the states shown, or nil if all are.
func survey(ctx context.Context, network *model.Network, rows model.Rows) ([]bool, [][]model.State, error) {
	missing, shown := make([]bool, len(network.Nodes)), make([][]model.State, len(network.Nodes))
	var seen []bool
	var pacer budget.Pacer
	for node := range network.Nodes {
		if err := pacer.Visit(ctx, rows.Len()+network.Arity(node)); err != nil {
			return nil, nil, err
		}
		seen = model.Resized(seen, network.Arity(node))
		clear(seen)
		for at := node; at < len(rows.Cells) && !missing[node]; at += rows.Width {
			if state := rows.Cells[at]; state == model.Missing {
				missing[node] = true
			} else {
				seen[state] = true
			}
		}
		if missing[node] || !slices.Contains(seen, false) {
			continue
		}
		for state, isSeen := range seen {
			if isSeen {
				shown[node] = append(shown[node], model.State(state))
			}
		}
	}
	return missing, shown, nil
}

func (p *Part) connect(missing []bool, asParent []int) (*model.Network, error) {
	reduced := func(n partNode) bool { return !n.hasTable || n.states != nil }
	if len(p.nodes) == len(p.whole.Nodes) && !slices.ContainsFunc(p.nodes, reduced) {
		return p.whole, nil
	}
	nodes := make([]model.Node, len(p.nodes))
	for i, n := range p.nodes {
		origin := &p.whole.Nodes[n.origin]
		node := model.Node{Name: origin.Name, States: origin.States}
		if !missing[n.origin] { // messages name only gaps, and no user's name begins with this byte
			node.Name = "\xff" + strconv.Itoa(i)
		}
		if n.states != nil {
			node.States = origin.States[:len(n.states)]
		}
		if n.hasTable {
			node.States = origin.States[:min(len(node.States)+1, len(origin.States))]
			for _, parent := range origin.Parents {
				node.Parents = append(node.Parents, asParent[parent])
			}
		}
		nodes[i] = node
	}
	return model.NewNetwork(nodes, model.NoLimits)
}

// Origin returns the node of the whole that a node stands for, and whether it has that node's table.
func (p *Part) Origin(node int) (origin int, hasTable bool) {
	return p.nodes[node].origin, p.nodes[node].hasTable
}

// HasTable reports whether the part holds any of the table of a node of the whole.
func (p *Part) HasTable(origin int) bool { return p.tables[origin] >= 0 }

// HasRow reports whether the part holds a row of the table of a node of the whole.
func (p *Part) HasRow(origin, row int) bool {
	if !p.HasTable(origin) {
		return false
	}
	for _, parent := range slices.Backward(p.Network.Nodes[p.tables[origin]].Parents) {
		arity := p.whole.Arity(p.nodes[parent].origin)
		if _, kept := p.nodes[parent].state(model.State(row % arity)); !kept {
			return false
		}
		row /= arity
	}
	return true
}

// Pools reports whether a state of a node of the whole is pooled with others in its table, which the part must hold.
func (p *Part) Pools(origin, state int) bool {
	_, kept := p.nodes[p.tables[origin]].state(model.State(state))
	return !kept
}

// state returns the node's state that stands for one of the origin.
func (n *partNode) state(original model.State) (state model.State, kept bool) {
	if n.states == nil {
		return original, true
	}
	at, kept := slices.BinarySearch(n.states, original)
	return model.State(at), kept
}

// original is the inverse of state.
func (n *partNode) original(state int) int {
	if n.states == nil {
		return state
	}
	return int(n.states[state])
}

// Admits reports whether the part serves for other rows too.
func (p *Part) Admits(rows model.Rows) bool {
	outside := func(node int) bool { return !p.HasTable(node) }
	for i := range rows.Len() {
		row := rows.Row(i)
		for node, state := range row {
			if state == model.Missing && (outside(node) || slices.ContainsFunc(p.whole.Children[node], outside)) {
				return false
			}
		}
		for _, n := range p.nodes {
			if _, kept := n.state(row[n.origin]); !kept {
				return false
			}
		}
	}
	return true
}

// Project returns rows that the part admits as rows of its network, which are the same if it is the whole.
func (p *Part) Project(rows model.Rows) model.Rows {
	width := len(p.nodes)
	if p.Network == p.whole && (rows.Width == width || p.whole.Dynamics != nil) {
		return rows
	}
	projected := model.Rows{Width: width, Cells: make([]model.State, width*rows.Len()), Weights: rows.Weights}
	for i := range rows.Len() {
		from, to := rows.Row(i), projected.Row(i)
		for node := range p.nodes {
			to[node], _ = p.nodes[node].state(from[p.nodes[node].origin])
		}
	}
	return projected
}

// originalRow returns the row of the origin's table that a row of a node's table stands for.
func (p *Part) originalRow(node, row int) (original int) {
	stride := 1
	for _, parent := range slices.Backward(p.Network.Nodes[node].Parents) {
		arity := p.Network.Arity(parent)
		original += stride * p.nodes[parent].original(row%arity)
		stride *= p.whole.Arity(p.nodes[parent].origin)
		row /= arity
	}
	return original
}

// Gather returns the part's share of some tables of the whole. The caller reserves its memory.
func (p *Part) Gather(ctx context.Context, read Reader) (infer.FlatTables, error) {
	tables := infer.NewFlatTables(p.Network)
	for node := range p.nodes {
		if err := p.GatherTable(ctx, tables.Table(node), node, read); err != nil {
			return tables, err
		}
	}
	return tables, nil
}

// GatherTable is Gather for one of the part's nodes.
func (p *Part) GatherTable(ctx context.Context, table []float64, node int, read Reader) error {
	n, width := &p.nodes[node], p.Network.Arity(node)
	if !n.hasTable {
		model.Fill(table, 1)
		return nil
	}
	var full []float64
	var pacer budget.Pacer
	for row := range len(table) / width {
		if err := pacer.Visit(ctx, p.whole.Arity(n.origin)); err != nil {
			return err
		}
		cells := table[row*width:][:width]
		if n.states == nil {
			read(cells, n.origin, p.originalRow(node, row))
			continue
		}
		full = model.Resized(full, p.whole.Arity(n.origin))
		read(full, n.origin, p.originalRow(node, row))
		for state, original := range n.states {
			cells[state], full[original] = full[original], 0
		}
		cells[width-1] = model.Sum(full)
	}
	return nil
}

// Scatter returns counts of the part's rows by the cell of the whole. Those below 0 are left out.
func (p *Part) Scatter(counts infer.FlatTables) (delta model.Delta) {
	for node := range p.nodes {
		n, width := &p.nodes[node], p.Network.Arity(node)
		for cell, count := range counts.Table(node) {
			state := cell % width
			if !n.hasTable || count <= 0 || n.states != nil && state == width-1 {
				continue
			}
			first := p.whole.Offset(n.origin) + p.originalRow(node, cell/width)*p.whole.Arity(n.origin)
			delta.Cells = append(delta.Cells, uint32(first+n.original(state)))
			delta.Weights = append(delta.Weights, count)
		}
	}
	return delta
}
