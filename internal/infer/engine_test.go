package infer

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestTheBudgetQueuesRefusesAndLetsCheapQueriesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const total = 512 << 20
		pool, engine, dear := budget.NewPool(budget.Limits{Bytes: total, Waiting: 1}), NewEngine(DefaultOptions),
			nettest.Lattice(15)
		ask := func(target int) error {
			ctx, account := pool.Open(t.Context(), budget.Request)
			defer account.Close()
			_, err := engine.Ask(ctx, dear.Network, dear, Question{Targets: []int{target, 0}})
			return err
		}
		ctx, holder := pool.Open(t.Context(), budget.Request)
		_, err := budget.Reserve(ctx, total+budget.FreeBytes)
		testkit.Must(t, err)
		queued := make(chan error)
		go func() { queued <- ask(224) }()
		synctest.Wait()
		if pool.Stats().WaitingForMemory != 1 {
			t.Fatalf("a dear query did not wait: %v", <-queued)
		}
		if err := ask(224); model.CodeOf(err) != model.Busy {
			t.Errorf("with a full queue, a dear query gave %v", err)
		}
		testkit.Must(t, ask(17))
		holder.Close()
		testkit.Must(t, <-queued)
		if stats := pool.Stats(); stats.ReservedBytes != 0 {
			t.Errorf("memory is still held: %+v", stats)
		}
	})
}

func TestManySamplesAreAdmittedFirstAndEndWithTheirClient(t *testing.T) {
	pool := budget.NewPool(budget.Limits{Bytes: 1 << 30})
	engine, net := NewEngine(Options{QueryBytes: 500}), nettest.Lattice(6)
	estimate := func(ctx context.Context) error {
		_, err := engine.Estimate(ctx, net.Network, net, Question{Targets: []int{35}}, 1e12, 1)
		return err
	}
	for range budget.Cores() {
		ctx, account := pool.Open(t.Context(), budget.Request)
		defer account.Close()
		testkit.Must(t, budget.Admit(ctx))
	}
	ctx, account := pool.Open(t.Context(), budget.Request)
	defer account.Close()
	if err := estimate(ctx); model.CodeOf(err) != model.Busy {
		t.Errorf("with every processor taken: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if err := estimate(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("after its client left: %v", err)
	}
}

// BenchmarkLargeNetworks shows that the time per node does not grow with their number.
func BenchmarkLargeNetworks(b *testing.B) {
	graphs := map[string]func(node int) []int{
		"chain":    func(node int) []int { return []int{node - 1} },
		"ladder":   func(node int) []int { return []int{node - 2, node - 1} },
		"two hubs": func(int) []int { return []int{0, 1} },
		"wheel":    func(node int) []int { return []int{0, node - 1} },
	}
	for name, parents := range graphs {
		for _, count := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				net, engine := largeNetwork(count, parents), NewEngine(DefaultOptions)
				row := net.Sample(nettest.Random(1), 1, 0.999)
				for b.Loop() {
					_, err := engine.Ask(b.Context(), net.Network, net, Question{Targets: net.Order})
					testkit.Must(b, err)
					testkit.Must(b, engine.CheckRows(b.Context(), net.Network, weighted(row, 1)))
					testkit.Must(b, engine.Impute(b.Context(), net.Network, net, nettest.Block(row), new(model.Answers)))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/node")
			})
		}
	}
}

func largeNetwork(count int, parents func(node int) []int) nettest.Net {
	nodes, random := make([]model.NodeDefinition, count), nettest.Random(1)
	for i := range nodes {
		node := &nodes[i]
		node.Name, node.States = fmt.Sprint(i), []string{"x", "y"}
		for j := 0; i > 1 && j < len(parents(i)); j++ {
			node.Parents = append(node.Parents, fmt.Sprint(parents(i)[j]))
		}
		for range 1 << len(node.Parents) {
			node.Table = append(node.Table, nettest.Shape{Zeros: 0.01}.Row(random, 2))
		}
	}
	return nettest.NetOf(model.Definition{Nodes: nodes})
}

func TestThePlanCacheIsBounded(t *testing.T) {
	options := DefaultOptions
	options.PlanCacheBytes = 40_000
	engine, net := NewEngine(options), nettest.Lattice(6)
	for i := range 2 * len(net.Nodes) {
		_, err := engine.Ask(t.Context(), net.Network, net, Question{Targets: []int{i / 2}})
		testkit.Must(t, err)
	}
	if bytes := engine.Stats().PlanBytes; bytes > options.PlanCacheBytes || bytes < options.PlanCacheBytes/2 {
		t.Errorf("the cache holds %d bytes", bytes)
	}
}
