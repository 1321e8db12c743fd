package model_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

func compileNodes(t *testing.T, nodes string) (*model.Spec, error) {
	var definition model.Definition
	testkit.Must(t, json.Unmarshal([]byte(`{"prior": {"alpha": 3}, "nodes": [`+nodes+`]}`), &definition))
	return model.Compile(definition, model.NoLimits)
}

func TestADynamicModelIsTheNetworkOfTwoSlices(t *testing.T) {
	spec, err := compileNodes(t, `
		{"name": "Seen", "states": ["a", "b", "c"], "parents": ["State"], "previous": ["State"]},
		{"name": "State", "states": ["x", "y"], "previous": ["Seen", "State"],
		 "initial": {"table": [[0.25, 0.75]], "strength": 8}},
		{"name": "Echo", "states": ["x", "y"], "parents": ["Seen"]}`)
	testkit.Must(t, err)
	network := spec.Network
	names := []string{"Seen", "State", "Echo", "Seen@0", "State@0", "Seen@-1", "State@-1"}
	if !slices.Equal(network.NodeNames(), names) || network.Tables() != 5 || len(network.Step().Nodes) != 3 {
		t.Fatalf("got %v, of which %d have tables", network.NodeNames(), network.Tables())
	}
	if !slices.Equal(network.Nodes[0].Parents, []int{6, 1}) || !slices.Equal(network.Previous(1), []int{0, 1}) {
		t.Errorf("got the nodes %+v", network.Nodes)
	}
	for node, want := range map[int][]float64{3: {3, 3, 3}, 4: {2, 6}, 6: {0, 0}} {
		alpha := make([]float64, len(want))
		spec.Priors[node].Alpha(alpha, 0, len(want))
		testkit.Close(t, names[node], alpha, want, 0)
	}
	again, err := model.Compile(spec.Definition, model.NoLimits)
	if err != nil || !reflect.DeepEqual(again.Definition, spec.Definition) || len(spec.Definition.Nodes) != 3 {
		t.Errorf("%+v compiles to %+v, %v", spec.Definition, again, err)
	}
	if got := network.Definition().Nodes[1].Previous; !slices.Equal(got, []string{"Seen", "State"}) {
		t.Errorf("the graph's definition has the previous parents %v", got)
	}
}

func TestBadDynamicDefinitionsNameTheirCause(t *testing.T) {
	const rain = `{"name": "Rain", "states": ["no", "yes"], "previous": ["Rain"]}, `
	for cause, nodes := range map[string]string{
		`"Snow"`:      `{"name": "A", "states": ["a"], "previous": ["Snow"]}`,
		"twice":       `{"name": "A", "states": ["a"], "previous": ["A", "A"]}`,
		`"initial"`:   `{"name": "A", "states": ["a"], "initial": {"prior": {"alpha": 1}}}`,
		`"A@0"`:       `{"name": "A", "states": ["a"], "previous": ["A"], "initial": {"table": [[1], [1]]}}`,
		"cycle":       rain + `{"name": "A", "states": ["a"], "parents": ["A"]}`,
		"its own":     rain + `{"name": "A", "states": ["a"], "parents": ["Rain@-1"]}`,
		"decision":    rain + `{"name": "A", "kind": "decision", "states": ["a"]}`,
		`"sequence"`:  rain + `{"name": "sequence", "states": ["a"]}`,
		`"previous";`: rain + `{"name": "A", "states": ["a"], "initial": {}}`,
	} {
		if _, err := compileNodes(t, nodes); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want a word of %s", nodes, err, cause)
		}
	}
}
