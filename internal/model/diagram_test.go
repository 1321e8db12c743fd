package model_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

func umbrella() []model.NodeDefinition {
	return []model.NodeDefinition{
		{Name: "Comfort", Kind: model.UtilityNode, Parents: []string{"Take", "Rain"}, Utilities: model.Row{70, 20, 0, 100}},
		{Name: "Take", Kind: model.DecisionNode, States: []string{"yes", "no"}, Parents: []string{"Forecast"}},
		{Name: "Rain", Kind: "chance", States: []string{"yes", "no"}},
		{Name: "Forecast", States: []string{"wet", "dry"}, Parents: []string{"Rain"}},
	}
}

func TestUtilityNodesAreNoVariablesAndDecisionsNoFactors(t *testing.T) {
	spec, err := model.Compile(model.Definition{Nodes: umbrella()}, model.NoLimits)
	testkit.Must(t, err)
	network := spec.Network
	want := []model.Utility{{Name: "Comfort", Parents: []int{0, 1}, Values: []float64{70, 20, 0, 100}}}
	if !reflect.DeepEqual(network.Utilities, want) || !slices.Equal(network.Order, []int{1, 2, 0}) {
		t.Errorf("utilities %v, order %v", network.Utilities, network.Order)
	}
	if !slices.Equal(spec.Priors[0].Given, []float64{1, 1}) || spec.CheckLearnable() != nil {
		t.Errorf("the decision's prior is %+v", spec.Priors[0])
	}
	if !reflect.DeepEqual(network.Definition(), spec.Definition) {
		t.Errorf("the network's definition is %+v, and the spec's %+v", network.Definition(), spec.Definition)
	}
	if _, err := network.NodeNamed("comfort"); model.CodeOf(err) != model.Invalid {
		t.Errorf("asking for a utility node: %v", err)
	}
}

func TestBadDiagramsAreRefusedWithTheirCause(t *testing.T) {
	type nodes = []model.NodeDefinition
	for cause, spoil := range map[string]func(n nodes){
		"needs 4":          func(n nodes) { n[0].Utilities = n[0].Utilities[1:] },
		"finite":           func(n nodes) { n[0].Utilities[2] = math.NaN() },
		"has no states":    func(n nodes) { n[0].States = []string{"x"} },
		"has no children":  func(n nodes) { n[3].Parents = []string{"Comfort"} },
		"two nodes":        func(n nodes) { n[0].Name = "Rain" },
		"listed twice":     func(n nodes) { n[1].Parents = []string{"Rain", "Rain"} },
		"cycle":            func(n nodes) { n[2].Parents = []string{"Take"} },
		"no table":         func(n nodes) { n[1].Table = model.Table{{1, 0}} },
		`be "latent"`:      func(n nodes) { n[1].Latent = true },
		`has "utilities"`:  func(n nodes) { n[2].Utilities = model.Row{1} },
		`must be "chance"`: func(n nodes) { n[1].Kind = "choice" },
	} {
		spoiled := umbrella()
		spoil(spoiled)
		_, err := model.Compile(model.Definition{Nodes: spoiled}, model.NoLimits)
		if model.CodeOf(err) != model.Invalid || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}
