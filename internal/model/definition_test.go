package model

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

func compileJSON(text string) (*Spec, error) {
	var definition Definition
	if err := json.Unmarshal([]byte(text), &definition); err != nil {
		return nil, err
	}
	return Compile(definition, NoLimits)
}

// compileChild compiles A, with three states, and its child B, with two.
func compileChild(modelFields, childFields string) (*Spec, error) {
	return compileJSON(`{` + modelFields + `"nodes": [{"name": "A", "states": ["a0", "a1", "a2"], "prior": {"alpha": 1}},
		{` + childFields + `"name": "B", "states": ["b0", "b1"], "parents": ["A"]}]}`)
}

func expectFault(t *testing.T, err error, code Code, says string) {
	t.Helper()
	if err == nil || CodeOf(err) != code || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v (%s), want %s with %q", err, CodeOf(err), code, says)
	}
}

func nearlyEqual(got, want []float64) bool {
	return slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*max(1, math.Abs(b)) })
}

func TestACompiledDefinitionCompilesToItself(t *testing.T) {
	for _, fields := range []string{
		`"table": [[0.333, 0.666], [0.1, 0.9], [1, 0]], "strength": [1, 2, 3], "cuts": [5], "latent": true,`,
		`"noisy_or": {"state": "b0", "leak": 0.1, "causes": {"A": {"a1": 0.7}}}, "fixed": true,`,
		`"prior": {"alpha": [[1, 2], [3, 4], [5, 6]]},`,
	} {
		first, err := compileChild(`"strength": 2, "prior": {"bdeu": 3},`, fields)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(first.Definition)
		second, err := compileJSON(string(text))
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := json.Marshal(second.Definition); string(again) != string(text) ||
			!reflect.DeepEqual(first.Priors, second.Priors) {
			t.Errorf("%s became %s", text, again)
		}
	}
}

func TestCompileLeavesItsArgumentAlone(t *testing.T) {
	definition := Definition{Nodes: []NodeDefinition{{Name: "A", States: []string{"x", "y"},
		Table: Table{{0.333, 0.666}}}}}
	spec, err := Compile(definition, NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	if definition.Nodes[0].Table[0][0] != 0.333 || !nearlyEqual(spec.Priors[0].Given, []float64{1.0 / 3, 2.0 / 3}) {
		t.Errorf("the definition is now %v, and the table %v", definition.Nodes[0].Table, spec.Priors[0].Given)
	}
}

func TestParentsAreFoundByNameInAnyOrder(t *testing.T) {
	spec, err := compileJSON(`{"nodes": [{"name": "C", "states": ["x"], "parents": ["B", "A"]},
		{"name": "A", "states": ["x"]}, {"name": "B", "states": ["x"]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(spec.Network.Nodes[0].Parents, []int{2, 1}) ||
		!slices.Equal(spec.Network.Definition().Nodes[0].Parents, []string{"B", "A"}) {
		t.Errorf("got %+v", spec.Network.Nodes[0])
	}
	_, err = compileJSON(`{"nodes": [{"name": "C", "states": ["x"], "parents": ["c"]}]}`)
	expectFault(t, err, UnknownNode, `its parent "c"`)
}

func TestATableLearnsOnlyOnceItsWeightIsSaid(t *testing.T) {
	const table = `"table": [[1, 0], [1, 0], [1, 0]],`
	for fields, learnable := range map[[2]string]bool{
		{"", table}: false, {`"strength": 0,`, table}: true, {"", table + `"strength": 1,`}: true,
		{"", table + `"fixed": true,`}: true,
	} {
		spec, err := compileChild(fields[0], fields[1])
		if err != nil {
			t.Fatal(err)
		}
		if err := spec.CheckLearnable(); (err == nil) != learnable {
			t.Errorf("%s: %v", fields, err)
		}
	}
}

func TestCheckNameAdmitsOnlyPlainNames(t *testing.T) {
	for name, legal := range map[string]bool{
		"a": true, "1.a_b-C": true, strings.Repeat("a", 128): true,
		"": false, ".a": false, "a/b": false, "a\n": false, "é": false, strings.Repeat("a", 129): false,
	} {
		if err := CheckName(name); (err == nil) != legal {
			t.Errorf("%q: %v", name, err)
		}
	}
}
