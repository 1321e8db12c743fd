package graph

import (
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// lettered builds a network in which XY is an arrow from X to Y, and small letters are latent.
func lettered(t *testing.T, arrows string) (*model.Network, string) {
	letters := string(slices.Compact(slices.Sorted(slices.Values([]byte(strings.ReplaceAll(arrows, " ", ""))))))
	g := make(DAG, len(letters))
	for arrow := range strings.FieldsSeq(arrows) {
		child := strings.IndexByte(letters, arrow[1])
		g[child] = Toggled(g[child], strings.IndexByte(letters, arrow[0]))
	}
	net := networkOf(t, g)
	for node := range g {
		net.Nodes[node].Latent = letters[node] >= 'a'
	}
	return net, letters
}

func TestUnidentifiedInKnownGraphs(t *testing.T) {
	for name, c := range map[string]struct {
		arrows, do, observed, weighed string
		identified                    bool
	}{
		"front door":              {"XM MY uX uY", "X", "", "", true},
		"bow":                     {"XY uX uY", "X", "", "", false},
		"instrument":              {"ZX XY uX uY", "X", "Z", "", false},
		"napkin":                  {"WZ ZX XY uW uX vW vY", "X", "", "", true},
		"collider":                {"XY uX uZ vZ vY", "X", "", "", true},
		"collider observed":       {"XY uX uZ vZ vY", "X", "Z", "", false},
		"collider weighed":        {"XY uX uZ vZ vY", "X", "", "Z", false},
		"mediator observed":       {"XM MY uX uM", "X", "M", "", true},
		"mediator weighed":        {"XM MY uX uM", "X", "", "M", false},
		"a barren latent child":   {"XY uX vY uw vw", "X", "", "", true},
		"a latent cause set":      {"uX XY", "u", "", "", false},
		"a latent cause screened": {"uX XY", "u", "X", "", true},
		"a latent cause weighed":  {"XY uY", "X", "", "u", false},
		"a latent cause observed": {"XY uY", "X", "u", "", false},
		"an irrelevant latent":    {"XY uX", "X", "u", "", true},
	} {
		net, letters := lettered(t, c.arrows)
		var evidence model.Evidence
		for node, letter := range letters {
			switch string(letter) {
			case c.do:
				evidence.Do = []model.Assignment{{Node: node}}
			case c.observed:
				evidence.Observed = []model.Assignment{{Node: node}}
			case c.weighed:
				evidence.Likelihoods = []model.Likelihood{{Node: node}}
			}
		}
		target, latent := strings.IndexByte(letters, 'Y'), strings.IndexByte(letters, 'u')
		got, err := Unidentified(t.Context(), net, []int{target, latent}, evidence)
		testkit.Must(t, err)
		if slices.Contains(got, target) == c.identified || !slices.Contains(got, latent) {
			t.Errorf("%s: got %v of %s", name, got, letters)
		}
	}
}

// projection is a latent projection, with sets as masks. Its methods are ID and IDC as the paper gives them.
type projection struct{ parents, spouses []int }

func project(g DAG, latent int) projection {
	p := projection{make([]int, len(g)), make([]int, len(g))}
	hidden := make([]int, len(g))
	for node, parents := range g { // parents come first
		for _, parent := range parents {
			if latent>>parent&1 == 0 {
				p.parents[node] |= 1 << parent
			} else {
				p.parents[node] |= p.parents[parent]
				hidden[node] |= hidden[parent] | 1<<parent
			}
		}
	}
	for a := range g {
		for b := range g {
			if a != b && hidden[a]&hidden[b] != 0 && (1<<a|1<<b)&latent == 0 {
				p.spouses[a] |= 1 << b
			}
		}
	}
	return p
}

func closure(links []int, set, within int) int {
	for range links {
		for node, linked := range links {
			set |= set >> node & 1 * linked & within
		}
	}
	return set
}

func (p projection) id(y, x, v int) bool {
	if x == 0 {
		return true
	}
	if an := closure(p.parents, y, v); an != v {
		return p.id(y, x&an, an)
	}
	if w := v &^ x &^ closure(p.parents, y, v&^x); w != 0 {
		return p.id(y, x|w, v)
	}
	rest := v &^ x
	s := closure(p.spouses, rest&-rest, rest)
	if s != rest {
		return p.id(s, v&^s, v) && p.id(rest&^s, x|s, v)
	}
	around := closure(p.spouses, s, v)
	return around != v && (around == s || p.id(y, x&around, around))
}

func TestUnidentifiedAgreesWithIDC(t *testing.T) {
	const nodes, latent, all = 9, 0b10011, 1<<9 - 1
	failures := 0
	for seed := range 1500 {
		g, rng := randomDAG(seed, nodes), nettest.Random(-seed)
		net := networkOf(t, g)
		var evidence model.Evidence
		x, z := 0, 0
		for node := range g {
			net.Nodes[node].Latent = latent>>node&1 == 1
			switch draw := rng.IntN(4); {
			case net.Nodes[node].Latent:
			case draw == 0:
				x |= 1 << node
				evidence.Do = append(evidence.Do, model.Assignment{Node: node})
			case draw == 1:
				z |= 1 << node
				evidence.Observed = append(evidence.Observed, model.Assignment{Node: node})
			}
		}
		for _, y := range nodesOf(all &^ (latent | x | z)) {
			moved := exchangeable(t, g, y, x, z)
			want := project(g, latent).id(1<<y|z&^moved, x|moved, all&^latent)
			got, err := Unidentified(t.Context(), net, []int{y}, evidence)
			testkit.Must(t, err)
			if (len(got) == 0) != want {
				t.Fatalf("%v: P(%d | do %v, %v) is identified: %v", g, y, nodesOf(x), nodesOf(z), want)
			}
			failures += len(got)
		}
	}
	if failures < 100 {
		t.Errorf("only %d cases were unidentified", failures)
	}
}

// exchangeable returns the findings that rule 2 of the do-calculus turns into interventions.
func exchangeable(t *testing.T, g DAG, y, x, z int) int {
	for _, finding := range nodesOf(z) {
		cut := make(DAG, len(g))
		for _, e := range g.Edges() {
			if x>>e.To&1 == 0 && e.From != finding {
				cut[e.To] = Toggled(cut[e.To], e.From)
			}
		}
		bit := 1 << finding
		if Separated(networkOf(t, cut), []int{y}, []int{finding}, nodesOf(x|z&^bit)) {
			return bit | exchangeable(t, g, y, x|bit, z&^bit)
		}
	}
	return 0
}

func nodesOf(mask int) (nodes []int) {
	for ; mask != 0; mask &= mask - 1 {
		nodes = append(nodes, bits.TrailingZeros(uint(mask)))
	}
	return nodes
}
