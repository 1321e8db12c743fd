package model

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

func numberedNode(name, arity int, parents ...int) Node {
	node := Node{Name: strconv.Itoa(name), Parents: parents}
	for state := range arity {
		node.States = append(node.States, strconv.Itoa(state))
	}
	return node
}

func TestNetworkOrdersNodesAndNumbersCells(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 200 {
		order := random.Perm(1 + random.IntN(6))
		if trial%2 == 0 {
			slices.Sort(order)
		}
		nodes := make([]Node, len(order))
		for rank, node := range order {
			nodes[node] = numberedNode(node, 1+random.IntN(3))
			for _, earlier := range random.Perm(rank)[:random.IntN(rank+1)] {
				nodes[node].Parents = append(nodes[node].Parents, order[earlier])
			}
		}
		network, err := NewNetwork(nodes, NoLimits)
		if err != nil {
			t.Fatal(err)
		}
		if len(network.Order) != len(nodes) || slices.IsSorted(order) && !slices.IsSorted(network.Order) {
			t.Fatalf("the order of %v is %v", nodes, network.Order)
		}
		checkNetworkLayout(t, network)
	}
}

func checkNetworkLayout(t *testing.T, network *Network) {
	t.Helper()
	cell := 0
	for i, node := range network.Nodes {
		rows := 1
		for _, parent := range node.Parents {
			rows *= len(network.Nodes[parent].States)
			if slices.Index(network.Order, parent) > slices.Index(network.Order, i) ||
				!slices.Contains(network.Children[parent], i) {
				t.Fatalf("%d is not placed as a child of %d", i, parent)
			}
		}
		size := rows * len(node.States)
		got := []int{network.Offset(i), network.TableRows(i), network.TableSize(i), network.NodeOfCell(cell),
			network.NodeOfCell(cell + size - 1)}
		if want := []int{cell, rows, size, i, i}; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		cell += size
	}
	if network.Cells() != cell {
		t.Fatalf("got %d cells, want %d", network.Cells(), cell)
	}
}

func TestNewNetworkRefusals(t *testing.T) {
	three := []string{"a", "b", "c"}
	for says, nodes := range map[string][]Node{
		"no nodes":                  nil,
		"node 1 has no name":        {{States: three}},
		"two nodes have this name":  {numberedNode(0, 1), numberedNode(0, 1)},
		"no states":                 {numberedNode(0, 0)},
		"a state has no name":       {{Name: "A", States: []string{""}}},
		`state "a" is listed twice`: {{Name: "A", States: []string{"a", "a"}}},
		`"0" is listed twice`:       {numberedNode(0, 2), numberedNode(1, 2), numberedNode(2, 2, 0, 1, 0)},
		"need 2 states":             {{Name: "A", States: three, Cuts: []float64{1}}},
		"cut 2 is 1":                {{Name: "A", States: three, Cuts: []float64{1, 1}}},
		"cut 1 is NaN":              {{Name: "A", States: three, Cuts: []float64{math.NaN(), 1}}},
		`arrows "0" -> "0" form`:    {numberedNode(0, 2, 0)},
		`"1" -> "2" -> "3" -> "1"`: {numberedNode(0, 2, 1), numberedNode(1, 2, 3), numberedNode(2, 2, 1),
			numberedNode(3, 2, 2)},
	} {
		_, err := NewNetwork(nodes, NoLimits)
		expectFault(t, err, Invalid, says)
	}
}

func TestNewNetworkObeysLimits(t *testing.T) {
	nodes := []Node{numberedNode(0, 2), numberedNode(1, 3, 0)}
	if _, err := NewNetwork(nodes, Limits{Nodes: 2, TableCells: 8}); err != nil {
		t.Error(err)
	}
	_, err := NewNetwork(nodes, Limits{Nodes: 2, TableCells: 7})
	expectFault(t, err, TooLarge, "7 table cells")
	_, err = NewNetwork(nodes, Limits{Nodes: 1, TableCells: 8})
	expectFault(t, err, TooLarge, "2 nodes")
	_, err = NewNetwork([]Node{numberedNode(0, MaxStates+1)}, NoLimits)
	expectFault(t, err, TooLarge, "states")

	wide := []Node{numberedNode(0, 2)} // 2^65 cells would wrap an integer around to 0
	for parent := 1; parent <= 64; parent++ {
		wide = append(wide, numberedNode(parent, 2))
		wide[0].Parents = append(wide[0].Parents, parent)
	}
	_, err = NewNetwork(wide, NoLimits)
	expectFault(t, err, TooLarge, "table cells")
}

func TestADerivationIsBuiltOncePerNetwork(t *testing.T) {
	var builds atomic.Int32
	cells := Derivation[int]{Build: func(n *Network) int { builds.Add(1); return n.Cells() }}
	var group sync.WaitGroup
	for _, arity := range []int{2, 3} {
		network, _ := NewNetwork([]Node{numberedNode(0, arity)}, NoLimits)
		for range 8 {
			group.Go(func() {
				if got := cells.Of(network); got != arity {
					t.Errorf("got %d, want %d", got, arity)
				}
			})
		}
	}
	if group.Wait(); builds.Load() != 2 {
		t.Errorf("built %d times", builds.Load())
	}
}
