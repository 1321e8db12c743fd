package graph

import (
	"fmt"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func networkOf(t *testing.T, g DAG) *model.Network {
	nodes := make([]model.Node, len(g))
	for node, parents := range g {
		nodes[node] = model.Node{Name: fmt.Sprint(node), States: []string{"no", "yes"}, Parents: parents}
	}
	network, err := model.NewNetwork(nodes, model.NoLimits)
	testkit.Must(t, err)
	return network
}

// randomDAG has each node's parents before it.
func randomDAG(seed, nodes int) DAG {
	g, rng := make(DAG, nodes), nettest.Random(seed)
	for child := range g {
		for parent := range child {
			if rng.IntN(5) < 2 {
				g[child] = append(g[child], parent)
			}
		}
	}
	return g
}

// hasActivePath tries every path that continues the given one, by the definition of d-separation.
func hasActivePath(g DAG, ancestors []Set, path []int, end int, given []int) bool {
	at := path[len(path)-1]
	if at == end {
		return true
	}
	for next := range g {
		if slices.Contains(path, next) || !g.Has(Edge{at, next}) && !g.Has(Edge{next, at}) {
			continue
		}
		open := !slices.Contains(given, at)
		if len(path) > 1 && g.Has(Edge{path[len(path)-2], at}) && g.Has(Edge{next, at}) {
			open = slices.ContainsFunc(given, func(node int) bool { return ancestors[node].Has(at) })
		}
		if open && hasActivePath(g, ancestors, append(slices.Clip(path), next), end, given) {
			return true
		}
	}
	return false
}

func TestSeparationAndBlanketsAgreeWithPaths(t *testing.T) {
	for seed := range 300 {
		g := randomDAG(seed, 7)
		net, ancestors, rng := networkOf(t, g), NewSets(7), nettest.Random(-seed)
		g.FindAncestors(ancestors)
		connected := func(a, b int, given []int) bool { return hasActivePath(g, ancestors, []int{a}, b, given) }
		for range 10 {
			n := rng.Perm(7)
			given := n[3 : 3+rng.IntN(5)]
			want := !connected(n[0], n[2], given) && !connected(n[1], n[2], given)
			if Separated(net, n[:2], n[2:3], given) != want || Separated(net, n[2:3], n[:2], given) != want {
				t.Fatalf("%v: %v and %v given %v: want %v", g, n[:2], n[2], given, want)
			}
			got := MarkovBlanket(net, n[0])
			if slices.Contains(got, n[1]) != connected(n[0], n[1], n[2:]) || slices.Contains(got, n[0]) {
				t.Fatalf("%v: the blanket of %d is %v", g, n[0], got)
			}
		}
	}
}

func TestEquivalenceClassesAgreeWithEnumeration(t *testing.T) {
	classes := map[string][]DAG{}
	for _, g := range nettest.AllDAGs[DAG](5) {
		classes[nettest.Pattern(g)] = append(classes[nettest.Pattern(g)], g)
	}
	if len(classes) != 8782 {
		t.Fatalf("%d classes, want 8782", len(classes))
	}
	for _, class := range classes {
		for _, g := range class {
			compelled, reversible := EquivalenceClass(networkOf(t, g))
			for _, e := range g.Edges() {
				varies := slices.ContainsFunc(class, func(other DAG) bool { return !other.Has(e) })
				if slices.Contains(reversible, e) != varies || slices.Contains(compelled, e) == varies {
					t.Fatalf("%v: compelled %v, reversible %v", g, compelled, reversible)
				}
			}
			if len(compelled)+len(reversible) != len(g.Edges()) {
				t.Fatalf("%v: compelled %v, reversible %v", g, compelled, reversible)
			}
		}
	}
}
