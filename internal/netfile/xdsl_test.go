package netfile

import (
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

const xdslNodeC = `<cpt id="C"><state id="c0"/><state id="c1"/><parents>B A</parents>
<probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.55 0.45 0.65 0.35</probabilities></cpt>`

const sampleXDSL = `<?xml version="1.0"?>
<smile version="1.0" id="small"><nodes><!-- remark -->
<cpt id="A"><state id="a0" label="First"/><state id="a1"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="B"><state id="b0"/><state id="b1"/><state id="b2"/><probabilities>0.5 0.3 0.2</probabilities></cpt>
` + xdslNodeC + `
</nodes><extensions><genie version="1.0" app="GeNIe" name="small">
<node id="A"><name>A title</name></node><submodel id="S"><name>S</name><node id="B"><name>B</name></node></submodel>
</genie></extensions></smile>
`

func TestXDSLNodesGoByTheirIdentifiers(t *testing.T) {
	a := read(t, "xdsl", sampleXDSL)[0]
	wantList(t, append(a.States, a.Name), "a0", "a1", "A")
}

func TestXDSLDeterministicNodesAreFixed(t *testing.T) {
	c := read(t, "xdsl", edit(sampleXDSL, xdslNodeC,
		`<deterministic id="C"><state id="c0"/><state id="c1"/><parents>B A</parents>
		<resultingstates>c0 c1 c1 c1 c0 c0</resultingstates></deterministic>`))[2]
	wantTable(t, c, 1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0)
	if !c.Fixed {
		t.Error("it is not fixed")
	}
}

func noisyXDSL(strengths string) string {
	return edit(sampleXDSL, xdslNodeC,
		`<noisymax id="C"><state id="strong"/><state id="weak"/><state id="absent"/><parents>B A</parents>`+
			strengths+`<parameters>0.5 0.25 0.25  0.2 0.3 0.5  0 0 1   0.6 0.4 0  0 0 1   0 0.1 0.9</parameters></noisymax>`)
}

func TestXDSLNoisyMaxTakesTheStrongestState(t *testing.T) {
	b, a := [][]float64{{0.5, 0.25, 0.25}, {0.2, 0.3, 0.5}, {0, 0, 1}}, [][]float64{{0.6, 0.4, 0}, {0, 0, 1}}
	leak := []float64{0, 0.1, 0.9}
	for strengths, order := range map[string][]int{
		"":                                 {0, 1, 2, 0, 1},
		"<strengths>0 1 2 0 1</strengths>": {0, 1, 2, 0, 1},
		"<strengths>0 2 1 1 0</strengths>": {0, 2, 1, 1, 0},
	} {
		want := make([]float64, 18)
		for row := range 6 {
			for draw := range 27 {
				i, j, k := draw%3, draw/3%3, draw/9
				want[3*row+min(i, j, k)] += b[order[row/2]][i] * a[order[3+row%2]][j] * leak[k]
			}
		}
		wantTable(t, read(t, "xdsl", noisyXDSL(strengths))[2], want...)
	}
}

func TestXDSLRefusals(t *testing.T) {
	refusals := []refusal{
		{noisyXDSL("<strengths>2 0 1 0 1</strengths>"), model.Invalid, 5, "two ways"},
		{noisyXDSL("<strengths>0 0 1 0 1</strengths>"), model.Invalid, 5, "each of 0 to 2 once"},
		{noisyXDSL("<strengths>0 1 2</strengths>"), model.Invalid, 5, "needs 5"},
		{edit(noisyXDSL(""), "0.6 0.4 0", "0.6 0.6 0"), model.Invalid, 5, "sums to 1.2"},
		{edit(sampleXDSL, "GeNIe", "aGrUM 2.3.2"), model.Invalid, 5, "aGrUM"},
	}
	for _, kind := range []string{"maux", "equation", "noisyadder"} {
		refusals = append(refusals, refusal{edit(sampleXDSL, xdslNodeC, strings.ReplaceAll(xdslNodeC, "cpt", kind)),
			model.Invalid, 5, kind})
	}
	wantRefusals(t, "xdsl", refusals)
}
