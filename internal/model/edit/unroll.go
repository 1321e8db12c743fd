package edit

import (
	"strconv"

	"github.com/bayesd/bayesd/internal/model"
)

// Unrolled returns an ordinary network of so many steps of a dynamic one, with fixed
// tables, in which X at step t is X@t. The definition shares the tables that it is given.
func Unrolled(spec *model.Spec, table func(node int) []float64, steps int) model.Definition {
	network := spec.Network
	tables := make([]model.Table, network.Tables())
	for node := range tables {
		tables[node] = model.TableOf(table(node), network.Arity(node))
	}
	unrolled := model.Definition{Title: spec.Definition.Title, Description: spec.Definition.Description}
	for step := range steps {
		for node, given := range spec.Definition.Nodes {
			own := model.NodeDefinition{
				Name:        atStep(given.Name, step),
				Description: given.Description,
				States:      given.States,
				Latent:      given.Latent,
				Cuts:        given.Cuts,
				Values:      given.Values,
				Table:       tables[network.Dynamics.Initial[node]],
				Fixed:       true,
			}
			if step > 0 {
				own.Table = tables[node]
				for _, name := range given.Previous {
					own.Parents = append(own.Parents, atStep(name, step-1))
				}
			}
			for _, name := range given.Parents {
				own.Parents = append(own.Parents, atStep(name, step))
			}
			unrolled.Nodes = append(unrolled.Nodes, own)
		}
	}
	return unrolled
}

func atStep(name string, step int) string { return name + "@" + strconv.Itoa(step) }
