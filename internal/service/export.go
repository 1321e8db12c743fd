package service

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/netfile"
)

// Export returns a model as other tools' files hold it: its predictive tables,
// and for each row that learns the total of its prior and its counts.
func (s *Service) Export(ctx context.Context, p *learn.Posterior) (netfile.Export, error) {
	count := len(p.Network.Nodes)
	export := netfile.Export{
		Name: p.Name, Network: p.Network,
		Tables: make([][]float64, count), Fixed: make([]bool, count), Experience: make([][]float64, count),
	}
	for node := range count {
		export.Tables[node], export.Fixed[node] = p.Table(node), p.Priors[node].Fixed
		export.Experience[node] = p.RowTotals(node)
		if err := budget.Yield(ctx); err != nil {
			return export, err
		}
	}
	return export, nil
}
