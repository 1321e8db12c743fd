package learn

import (
	"fmt"
	"testing"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestEachVersionInUseReservesItsLargeTablesOnce(t *testing.T) {
	const width, bytes = 2100, 8 * (2100 + 2100*2100)
	states := make([]string, width)
	for i := range states {
		states[i] = fmt.Sprint(i)
	}
	spec, err := model.Compile(model.Definition{Nodes: []model.NodeDefinition{
		{Name: "A", States: states}, {Name: "B", States: states, Parents: []string{"A"}},
	}}, model.NoLimits)
	testkit.Must(t, err)
	pool := budget.NewPool(budget.Limits{Bytes: 1 << 30})
	blank := &model.Model{Spec: spec}
	first, second, derived := NewPosterior(blank), NewPosterior(blank), NewPosterior(blank)
	derived.Table(1)
	for _, p := range []*Posterior{first, first, second, derived} {
		ctx, account := pool.Open(t.Context(), budget.Request)
		defer account.Close()
		testkit.Must(t, p.ReserveTables(ctx, 1<<30))
	}
	if got, want := pool.Stats().ReservedBytes, int64(2*(bytes-budget.FreeBytes)); got != want {
		t.Errorf("%d bytes are reserved, want %d", got, want)
	}
}
