package netfile

import (
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

const weatherXDSL = `<smile><nodes>
<cpt id="Sky" dynamic="plate"><state id="yes"/><state id="no"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="Road" dynamic="plate"><state id="yes"/><state id="no"/><parents>Sky</parents>
<probabilities>0.5 0.5 1 0</probabilities><property id="bayesd_fixed">true</property></cpt>
</nodes><dynamic><cpt id="Road" order="1"><parents>Road Sky</parents><probabilities>
0 1  0.125 0.875  0.25 0.75  0.375 0.625  0.5 0.5  0.625 0.375  0.75 0.25  1 0
</probabilities></cpt></dynamic></smile>`

var weather = model.Definition{Nodes: []model.NodeDefinition{
	{Name: "Sky", States: yesNo, Table: model.Table{{0.25, 0.75}}},
	{
		Name: "Road", States: yesNo, Parents: []string{"Sky"}, Previous: []string{"Road", "Sky"},
		Initial: &model.InitialDefinition{Table: model.Table{{0.5, 0.5}, {1, 0}}, Fixed: true},
		Table: model.Table{
			{0, 1}, {0.5, 0.5}, {0.125, 0.875}, {0.625, 0.375}, {0.25, 0.75}, {0.75, 0.25}, {0.375, 0.625}, {1, 0},
		},
	},
}}

func TestXDSLHasTheStepBeforeChangeFastest(t *testing.T) {
	wantNodes(t, read(t, "xdsl", weatherXDSL), weather.Nodes)
	wantNodes(t, read(t, "xdsl", string(written("xdsl", modelOf(weather)))), weather.Nodes)
}

func TestANodeOutsideThePlateKeepsItsState(t *testing.T) {
	text := edit(weatherXDSL, ` dynamic="plate"`, "")
	want := weather.Nodes[0]
	want.Previous, want.Initial = []string{"Sky"}, &model.InitialDefinition{Table: want.Table}
	want.Table, want.Fixed = model.Table{{1, 0}, {0, 1}}, true
	nodes := read(t, "xdsl", text)
	wantNodes(t, nodes, []model.NodeDefinition{want, weather.Nodes[1]})
	wantNodes(t, read(t, "xdsl", string(written("xdsl", modelOf(model.Definition{Nodes: nodes})))), nodes)

	bare, err := Read("xdsl", []byte(text), Options{IgnoreTables: true, Limits: model.NoLimits})
	testkit.Must(t, err)
	road := weather.Nodes[1]
	want.Initial, road.Initial, road.Table = nil, nil, nil
	wantNodes(t, bare.Nodes, []model.NodeDefinition{want, road})
}

func TestDynamicXDSLRefusals(t *testing.T) {
	wantRefusals(t, "xdsl", []refusal{
		{edit(weatherXDSL, `"plate"`, `"init"`), model.Invalid, 2, "anchor"},
		{edit(weatherXDSL, `order="1"`, `order="2"`), model.Invalid, 5, `order "2"`},
		{edit(weatherXDSL, `"Road" dynamic="plate"`, `"Road"`), model.Invalid, 5, "plate"},
		{edit(weatherXDSL, "Road Sky", "Road Sun"), model.UnknownNode, 5, "Sun"},
		{edit(weatherXDSL, "Road Sky", "Road"), model.Invalid, 5, "more than the 8"},
		{edit(weatherXDSL, "</nodes>", `<decision id="D"><state id="d"/></decision></nodes>`), model.Invalid, 5, "decision"},
	})
}
