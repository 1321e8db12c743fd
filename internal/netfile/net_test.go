package netfile

import (
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

const sampleNET = `net { node_size = (80 40); } % remark
node A { states = ("a0" "a1"); }
node B { label = "100% \"b\"; }"; states = ("b0" "b1" "b2"); }
node C { states = ("c0" "c1"); }
potential (A) { data = (0.25 0.75); }
potential (B |) { data = (0.5 0.3 0.2); }
potential (C | B A) {
  data = (((0.1 0.9) (0.2 0.8)) ((0.3 0.7) (0.4 0.6)) ((0.55 0.45) (0.65 0.35)));
}
`

func TestNETDialects(t *testing.T) {
	wantSample(t, "net", map[string]string{
		"class": edit(sampleNET, "net { node_size = (80 40); }",
			"class small { inputs = (); outputs = (C);") + "} % class small",
		"discrete":          edit(sampleNET, "node A", "discrete node A"),
		"bare states":       edit(sampleNET, `"a0" "a1"`, "0 one"),
		"comment in table":  edit(sampleNET, "(0.2 0.8)", "% B=b0 );\n(0.2 0.8)", "data = (0.25", "data\n= (0.25"),
		"model beside data": edit(sampleNET, "{ data", `{ model_nodes = (); model_data = (if (x == 1, "a", "b")); data`),
	})
}

func TestNETSubtypesNameStates(t *testing.T) {
	nodes := read(t, "net", edit(sampleNET,
		`"a0" "a1");`, `"" ""); subtype = boolean;`,
		`"b0" "b1" "b2");`, `"" "mid" ""); subtype = interval; state_values = (-infinity 0 2.5 infinity);`,
		`"c0" "c1");`, `"" ""); subtype = number; state_values = (1 1E3);`))
	wantList(t, nodes[0].States, "false", "true")
	wantList(t, nodes[1].States, "-Inf to 0", "mid", "2.5 to Inf")
	wantList(t, nodes[1].Cuts, 0, 2.5)
	wantList(t, nodes[2].States, "1", "1000")
}

func TestNETExperienceBecomesStrength(t *testing.T) {
	nodes := read(t, "net", edit(sampleNET, "0.75);", "0.75); experience = (7);", "  data = (((",
		"experience = ((1 2) (0 4) (5 6)); data = ((("))
	if nodes[0].Strength.Number != 7 || nodes[1].Strength != nil {
		t.Errorf("got %v and %v", nodes[0].Strength, nodes[1].Strength)
	}
	wantList(t, nodes[2].Strength.Row, 1, 2, 0, 4, 5, 6)
}

func TestNETPotentialWithoutDataIsUniform(t *testing.T) {
	nodes := read(t, "net", edit(sampleNET, "data = (0.25 0.75);", "experience = 4;", "data = (0.5 0.3 0.2);", ""))
	wantTable(t, nodes[0], 0.5, 0.5)
	if nodes[0].Strength.Number != 4 || nodes[1].Table != nil {
		t.Errorf("got %+v", nodes)
	}
}

func TestNETRefusals(t *testing.T) {
	wantRefusals(t, "net", []refusal{
		{edit(sampleNET, "node A", "continuous node A"), model.Invalid, 2, `node "A": its kind is "continuous"`},
		{edit(sampleNET, "node A", "instance A : Other ()"), model.Invalid, 2, "instance"},
		{edit(sampleNET, "data = (0.25 0.75)", "model_data = (Binomial(1, 0.75))"), model.Invalid, 5, "model_data"},
		{edit(sampleNET, "0.25 0.75", "1 1"), model.Invalid, 5, "not normalised"},
		{edit(sampleNET, "(0.2 0.8)", ""), model.Invalid, 8, "needs 12"},
		{edit(sampleNET, "0.75);", "0.75); experience = (-1);"), model.Invalid, 5, "experience"},
		{edit(sampleNET, "0.75);", "0.75); data = (1 0);"), model.Malformed, 5, "twice"},
		{edit(sampleNET, "(A)", "(A B)"), model.Malformed, 5, "one node"},
		{edit(sampleNET, "(80 40)", strings.Repeat("(", 1e5)), model.Malformed, 1, "nesting"},
		{"class a { } class b { }", model.Malformed, 1, "one class"},
	})
}
