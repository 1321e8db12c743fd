package evaluation

import (
	"context"
	"math"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Information returns each node's mutual information with the target, by the weighted frequencies in the rows that show
// both. The target's own is its entropy.
func Information(ctx context.Context, network *model.Network, rows *model.Block, target int) ([]float64, error) {
	memory, err := budget.Reserve(ctx, 8*int64(rows.Len))
	if err != nil {
		return nil, err
	}
	defer memory.Release()
	byClass := make([][]int32, network.Arity(target))
	for row, class := range rows.Column(target) {
		if class != model.Missing && rows.Weight(row) > 0 {
			byClass[class] = append(byClass[class], int32(row))
		}
	}
	information := make([]float64, len(network.Nodes))
	return information, parallel.Each(ctx, len(information), func(_ context.Context, _, node int) error {
		information[node] = mutualInformation(rows, node, network.Arity(node), byClass)
		return nil
	})
}

// mutualInformation is H(node) − H(node | class). It goes class by class, so its cost does not grow with their product.
func mutualInformation(rows *model.Block, node, states int, byClass [][]int32) float64 {
	cells := rows.Column(node)
	inClass, inAll := make([]float64, states), make([]float64, states)
	var seen []model.State
	var total, conditional float64
	for _, members := range byClass {
		weight := 0.0
		seen = seen[:0]
		for _, row := range members {
			state := cells[row]
			if state == model.Missing {
				continue
			}
			if inClass[state] == 0 {
				seen = append(seen, state)
			}
			inClass[state] += rows.Weight(int(row))
			weight += rows.Weight(int(row))
		}
		for _, state := range seen {
			conditional += surprisal(inClass[state], weight)
			inAll[state] += inClass[state]
			inClass[state] = 0
		}
		total += weight
	}
	if total == 0 {
		return 0
	}
	marginal := 0.0
	for _, weight := range inAll {
		marginal += surprisal(weight, total)
	}
	return max(0, (marginal-conditional)/total)
}

// surprisal is that of all the rows of a state, among those of a total weight.
func surprisal(weight, total float64) float64 {
	if weight == 0 {
		return 0
	}
	return weight * (math.Log(total) - math.Log(weight))
}
