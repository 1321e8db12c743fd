package netfile

import (
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

const dneProbs = `probs = (((0.1, 0.9), (0.2, 0.8)), ((0.3, 0.7), (0.4, 0.6)), ((0.55, 0.45), (0.65, 0.35)));`

const sampleDNE = `// ~->[DNET-1]->~ remark;
bnet small { visual V1 { nodefont = font {shape= "Arial"; size= 9;}; };
node A { kind = NATURE; discrete = TRUE; states = (a0, a1); parents = (); probs = (0.25, 0.75); };
node B { states = (b0, b1, b2); probs = (0.5, 0.3, 0.2); belief = (1, 0, 0); };
node C { states = (c0, c1); inputs = (, second); parents = (B, A);
  ` + dneProbs + `
  visual V1 { link 1 { path = ((1, 2), (3, 4)); }; }; };
ElimOrder = (A, B, C);
};
`

func TestDNEDialects(t *testing.T) {
	wantSample(t, "dne", map[string]string{
		"flat": edit(sampleDNE, dneProbs,
			"probs = (0.1, 0.9, 0.2, 0.8, 0.3, 0.7, 0.4, 0.6, 0.55, 0.45, 0.65, 0.35);"),
		"no last state": edit(sampleDNE, "0.3, 0.2)", "0.3)", dneProbs,
			"probs = (((0.1), (0.2)), ((0.3), (0.4)), ((0.55), (0.65)));"),
		"note": edit(sampleDNE, "node B",
			"node N { kind = CONSTANT; discrete = FALSE; title = \"a\\\n\t\\\"b\\\";\"; }; node B"),
		"finding ignored": edit(sampleDNE, "belief", "evidence = #1; belief"),
		"inheritance": edit(sampleDNE, "node B { states = (b0, b1, b2);",
			"define node Three { states = (b0, b1, b2); probs = (1, 0, 0); }; define node Same (Three) { }; node B (Three, "+
				"Same) {"),
	})
}

func TestDNEStatesWithoutNames(t *testing.T) {
	for _, c := range []struct {
		fields, states string
		cuts           []float64
	}{
		{"numstates = 3;", "0|1|2", nil},
		{"levels = (1, 2.5, 10);", "1|2.5|10", nil},
		{`numstates = 3; statetitles = (, "in\` + "\n\t" + ` between");`, "0|in between|2", nil},
		{"discrete = FALSE; levels = (-INFINITY, 0, 5, INFINITY);", "-Inf to 0|0 to 5|5 to Inf", []float64{0, 5}},
		{"discrete = FALSE; states = (high, mid, low); levels = (9, 5, 1, 0);", "high|mid|low", nil},
	} {
		b := read(t, "dne", edit(sampleDNE, "states = (b0, b1, b2);", c.fields))[1]
		wantList(t, b.States, strings.Split(c.states, "|")...)
		wantList(t, b.Cuts, c.cuts...)
	}
}

func TestDNEFunctionsAreFixed(t *testing.T) {
	for _, fields := range []string{
		"functable = ((c0, c1), (c1, #1), (#0, c0)); numcases = 1;",
		"levels = (7, 3); functable = (7, 3, 3, 3, 7, 7);",
		"discrete = FALSE; levels = (0, 10, 20); functable = (0, 10, 15, 20, 9.5, 1);",
		"chance = DETERMIN; probs = (#0, #1, 0, 1, @imposs, 1, 1, 0, #0);",
	} {
		c := read(t, "dne", edit(sampleDNE, dneProbs, fields))[2]
		wantTable(t, c, 1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1, 0)
		if !c.Fixed || c.Strength != nil {
			t.Errorf("%s gave %+v", fields, c)
		}
	}
}

func TestDNECasesAndImpossibleRows(t *testing.T) {
	nodes := read(t, "dne", edit(sampleDNE, "belief", "numcases = 2.5; belief",
		"probs = (((0.1, 0.9)", "numcases = ((@imposs, 2), (3, 4), (5, 6)); probs = (((@imposs, @imposs)"))
	wantList(t, append(nodes[2].Strength.Row, nodes[1].Strength.Number), 0, 2, 3, 4, 5, 6, 2.5)
	wantTable(t, nodes[2], append([]float64{0.5, 0.5}, sampleTableOfC[2:]...)...)
}

func TestDNERefusals(t *testing.T) {
	wantRefusals(t, "dne", []refusal{
		{edit(sampleDNE, "node A", "param A", "NATURE", "DISCONNECTED"), model.Invalid, 3, "disconnected"},
		{edit(sampleDNE, "NATURE", "CONSTANT"), model.Invalid, 5, "CONSTANT"},
		{edit(sampleDNE, "TRUE", "FALSE"), model.Invalid, 3, "continuous"},
		{edit(sampleDNE, dneProbs, `equation = "C (A) = A";`), model.Invalid, 5, "equation"},
		{edit(sampleDNE, dneProbs, "probs = ((0.1, 0.9), (0.2, 0.8), (0.3, 0.7));"), model.Invalid, 6, "needs 12"},
		{edit(sampleDNE, dneProbs, "functable = (#2);"), model.Invalid, 6, "#0 to #1"},
		{edit(sampleDNE, dneProbs, "functable = (c2);"), model.UnknownState, 6, `"c2"`},
		{edit(sampleDNE, "0.3, 0.2)", "0.7)"), model.Invalid, 4, "sums to 1.2"},
		{edit(sampleDNE, "0.25", "@undef"), model.Malformed, 3, "@undef"},
		{edit(sampleDNE, "inputs = (, second)", "delays = ((0), (1))"), model.Invalid, 5, "time-delay"},
		{edit(sampleDNE, "states = (b0, b1, b2)", "numstates = 2000000000"), model.TooLarge, 4, "limit"},
		{edit(sampleDNE, "node B", "node B (Missing)"), model.Invalid, 4, `"Missing"`},
		{edit(sampleDNE, "node B", "define node X { kind = NATURE; }; define node Y { kind = UTILITY; }; node B (X, Y)"),
			model.Invalid, 4, "two templates"},
		{edit(sampleDNE, "node B", `define node X { title = "`+strings.Repeat("x",
			1<<20)+`"; };`+strings.Repeat("define node Y (X) { };", 40)+"node B"),
			model.TooLarge, 4, "inherit"},
		{sampleDNE + "bnet other { };", model.Malformed, 10, "one bnet"},
	})
}

func TestANeticaNodeWithoutATableLearnsFromThePrior(t *testing.T) {
	nodes := read(t, "dne", `bnet N {
		node A { states = (a, b); };
		node B { states = (a, b); parents = (A); chance = DETERMIN; };
		node C { states = (a, b); numcases = 4; };
	};`)
	for _, node := range nodes[:2] {
		if node.Table != nil || node.Fixed {
			t.Errorf("got %+v", node)
		}
	}
	wantTable(t, nodes[2], 0.5, 0.5)
	wantList(t, []float64{nodes[2].Strength.Number}, 4)
}
