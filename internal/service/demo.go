package service

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
)

var falseTrue = []string{"false", "true"}

// demos are example models, each with a made-up tally of observations. That of a dynamic one is a sequence.
var demos = []struct {
	name  string
	prior *model.PriorDefinition
	nodes []model.NodeDefinition
	tally string
}{
	{
		name:  "sprinkler",
		prior: &model.PriorDefinition{Learned: new(true)},
		nodes: []model.NodeDefinition{
			{Name: "Cloudy", States: falseTrue},
			{Name: "Sprinkler", States: falseTrue, Parents: []string{"Cloudy"}},
			{Name: "Rain", States: falseTrue, Parents: []string{"Cloudy"}},
			{Name: "WetGrass", States: falseTrue, Parents: []string{"Sprinkler", "Rain"}},
		},
		tally: `Cloudy,Sprinkler,Rain,WetGrass,times
false,false,false,false,200
false,false,true,false,5
false,false,true,true,45
false,true,false,false,20
false,true,false,true,180
false,true,true,false,1
false,true,true,true,49
true,false,false,false,90
true,false,true,false,36
true,false,true,true,324
true,true,false,false,1
true,true,false,true,9
true,true,true,true,40
`,
	},
	{
		name:  "die",
		nodes: []model.NodeDefinition{{Name: "Face", States: []string{"1", "2", "3", "4", "5", "6"}}},
		tally: "Face,times\n1,8\n2,9\n3,7\n4,10\n5,8\n6,18\n",
	},
	{
		name: "picnic",
		nodes: []model.NodeDefinition{
			{Name: "Weather", States: []string{"dry", "wet"}},
			{Name: "Forecast", States: []string{"sunny", "cloudy", "rainy"}, Parents: []string{"Weather"}},
			{Name: "Place", Kind: model.DecisionNode, States: []string{"park", "hall"}, Parents: []string{"Forecast"}},
			{Name: "Joy", Kind: model.UtilityNode, Parents: []string{"Place", "Weather"}, Utilities: model.Row{100, 0, 50, 70}},
		},
		tally: `Weather,Forecast,Place,times
dry,sunny,park,48
dry,cloudy,park,15
dry,rainy,hall,6
wet,sunny,park,3
wet,cloudy,hall,7
wet,rainy,hall,21
`,
	},
	{
		name: "boiler",
		nodes: []model.NodeDefinition{
			{Name: "Scale", States: []string{"clean", "furred"}, Previous: []string{"Scale"}},
			{Name: "Noise", States: []string{"quiet", "loud"}, Parents: []string{"Scale"}},
		},
		tally: "Scale,Noise,times\n" + strings.Repeat(
			strings.Repeat("clean,quiet,1\n", 10)+"clean,loud,1\nfurred,quiet,1\n"+strings.Repeat("furred,loud,1\n", 4), 5),
	},
}

// CreateDemos creates the example models, with their data, unless they exist.
func (s *Service) CreateDemos(ctx context.Context) error {
	for _, demo := range demos {
		err := s.createDemo(ctx, demo.name, model.Definition{Prior: demo.prior, Nodes: demo.nodes}, demo.tally)
		if err != nil && model.CodeOf(err) != model.Conflict {
			return fmt.Errorf("creating the example %s: %w", demo.name, err)
		}
	}
	return nil
}

func (s *Service) createDemo(ctx context.Context, name string, definition model.Definition, tally string) error {
	spec, err := model.Compile(definition, s.Limits.Model())
	if err != nil {
		return err
	}
	rows := Rows{ContentType: "text/csv", Open: func() (io.Reader, error) { return strings.NewReader(tally), nil }}
	var params wire.BatchParams
	params.Weight = "times"
	counted, err := s.count(ctx, untrained(spec), rows, &params)
	if err != nil {
		return err
	}
	_, err = s.createLearned(ctx, placement{name: name}, spec, counted.batch)
	return err
}
