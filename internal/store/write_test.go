package store

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// together runs edits of the model "m" in order and in one transaction, and returns their errors.
func (s *server) together(whileQueued func(), edits ...edit.Edit) []error {
	entered, release := make(chan struct{}), make(chan struct{})
	errs := make([]error, len(edits))
	var all sync.WaitGroup
	all.Go(func() {
		_ = s.try("blocker", func(*model.Model) (edit.Change, error) {
			close(entered)
			<-release
			return edit.Delete()(nil)
		})
	})
	<-entered
	for i, edit := range edits {
		all.Go(func() { errs[i] = s.try("m", edit) })
		testkit.Eventually(s.t, "the write to queue", func() bool { return s.Stats().Queued == i+1 })
	}
	whileQueued()
	close(release)
	all.Wait()
	return errs
}

func TestWritesOfAGroupSeeEachOtherAndReadersSeeNone(t *testing.T) {
	s := open(t, sqliteFile(t))
	s.do("m", edit.Create(die(2)))
	peek := func(m *model.Model) (edit.Change, error) {
		if p, _ := s.Get("m"); p == nil || p.Version != 1 {
			t.Errorf("a reader saw %v before the commit", p)
		}
		return roll(0, 0, 1)(m)
	}
	errs := s.together(func() {}, roll(1, 1), edit.Delete(), roll(1, 1), edit.Create(die(3)), edit.Create(die(2)), peek)
	for i, code := range []model.Code{"", "", model.NotFound, "", model.Conflict, ""} {
		if code == "" {
			testkit.Must(t, errs[i])
		} else {
			wantCode(t, errs[i], code)
		}
	}
	s.restart().holds("m", 5, 0, 0, 1)
}

func TestAFullQueueIsBusyAndCloseDrainsIt(t *testing.T) {
	s := open(t, sqliteFile(t), Options{MaxQueued: 2})
	s.do("m", edit.Create(die(2)))
	errs := s.together(func() {
		wantCode(t, s.try("m", roll(9, 9)), model.Busy)
		go s.Close()
		testkit.Eventually(t, "the store to close",
			func() bool { return model.CodeOf(s.try("m", roll(9, 9))) == model.Unavailable })
	}, roll(1, 0), roll(0, 1))
	testkit.Must(t, errs[0])
	testkit.Must(t, errs[1])
	s.restart().holds("m", 3, 1, 1)
}

// flood commits count writes from the given number of goroutines.
func (s *server) flood(writers, count int, write func(i int) Write) {
	var all sync.WaitGroup
	var next atomic.Int64
	for range writers {
		all.Go(func() {
			for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
				if _, err := s.Commit(s.t.Context(), write(i)); err != nil {
					s.t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
}

func TestCheckpointsBoundTheFile(t *testing.T) {
	s := open(t, sqliteFile(t))
	s.do("m", edit.Create(die(2)))
	var sizes []int64
	for _, count := range []int{500, 20000} {
		s.flood(32, count, func(int) Write { return Write{Model: "m", Edit: roll(1, 0)} })
		before := s.Stats()
		s.stop()
		info, err := os.Stat(s.location)
		testkit.Must(t, err)
		sizes, s = append(sizes, info.Size()), open(t, s.location)
		if after := s.Stats(); before.Checkpoints == 0 || before.JournalBytes > 2048 ||
			after.JournalBytes != before.JournalBytes {
			t.Errorf("the figures are %+v, and %+v after a restart", before, after)
		}
	}
	if sizes[1] > sizes[0]+8192 {
		t.Errorf("the file grew from %d to %d bytes", sizes[0], sizes[1])
	}
	s.holds("m", 20501, 20500, 0)
}

func TestSmallChangesDoNotRewriteALargeModel(t *testing.T) {
	s := open(t, sqliteFile(t))
	s.do("m", edit.Create(die(20000)))
	s.flood(1, 100, func(int) Write { return Write{Model: "m", Edit: roll(1)} })
	if stats := s.Stats(); stats.Checkpoints != 1 || stats.JournalRecords != 100 || stats.JournalBytes > 100*16 {
		t.Errorf("got %+v", stats)
	}
}

// chain is a network of three-state nodes, each with the two before it as parents, and the batch of one of its rows.
func chain(b *testing.B, length int) (*model.Spec, *model.Batch) {
	nodes := make([]model.NodeDefinition, length)
	for i := range nodes {
		nodes[i] = model.NodeDefinition{Name: fmt.Sprint("N", i), States: []string{"low", "normal", "high"}}
		for _, parent := range nodes[max(i-2, 0):i] {
			nodes[i].Parents = append(nodes[i].Parents, parent.Name)
		}
	}
	spec, err := model.Compile(model.Definition{Nodes: nodes}, model.NoLimits)
	testkit.Must(b, err)
	row := make([]float64, spec.Network.Cells())
	for node := range nodes {
		row[spec.Network.Offset(node)] = 1
	}
	return spec, &model.Batch{Network: spec.Network, Complete: model.DeltaOf(row), CompleteWeight: 1, Rows: 1}
}

func learning(m *model.Model, batch *model.Batch) edit.Edit {
	return edit.Learn(m, batch, 1, false, model.NoLimits)
}

// BenchmarkCommit commits one-row batches of a 37-node network.
func BenchmarkCommit(b *testing.B) {
	spec, batch := chain(b, 37)
	measure := func(b *testing.B, location string) {
		transactions := 0
		s := open(b, location, Options{OnCommit: func(int, int, time.Duration, error) { transactions++ }})
		batchEdit := learning(s.do("bench", edit.Create(spec)).Model, batch)
		defer s.do("bench", edit.Delete())
		run := 0
		for _, c := range []struct {
			writers int
			keys    bool
		}{{1, false}, {64, false}, {1, true}, {64, true}} {
			b.Run(fmt.Sprintf("writers=%d/keys=%t", c.writers, c.keys), func(b *testing.B) {
				run, transactions = run+1, 0
				s.flood(c.writers, b.N, func(i int) Write {
					if c.keys {
						return keyed("bench", batchEdit, fmt.Sprint(os.Getpid(), run, i))
					}
					return Write{Model: "bench", Edit: batchEdit}
				})
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "writes/s")
				b.ReportMetric(float64(b.N)/float64(transactions), "writes/transaction")
			})
		}
	}
	b.Run("memory", func(b *testing.B) { measure(b, "memory") })
	b.Run("SQLite", func(b *testing.B) { measure(b, sqliteFile(b)) })
	b.Run("PostgreSQL", func(b *testing.B) { measure(b, pgtest.Start(b).URL) })
}

// BenchmarkDelta encodes a one-row batch, and one that touches every cell a thousand times.
func BenchmarkDelta(b *testing.B) {
	for _, nodes := range []int{4, 37, 1000} {
		spec, one := chain(b, nodes)
		every := make([]float64, spec.Network.Cells())
		for i := range every {
			every[i] = 1000
		}
		for name, batch := range map[string]*model.Batch{"one row": one,
			"every cell": {Network: spec.Network, Complete: model.DeltaOf(every)}} {
			b.Run(fmt.Sprintf("nodes=%d/cells=%d/%s", nodes, len(every), name), func(b *testing.B) {
				m := &model.Model{Spec: spec}
				change, err := learning(m, batch)(m)
				testkit.Must(b, err)
				var data []byte
				for b.Loop() {
					data, _ = codec.AppendChange(data[:0], change, batch.Network)
				}
				b.ReportMetric(float64(len(data)), "bytes/delta")
			})
		}
	}
}

// BenchmarkStart opens a file that has taken many one-row batches.
func BenchmarkStart(b *testing.B) {
	for _, c := range []struct{ models, nodes, batches int }{{1, 37, 1_000_000}, {10_000, 4, 1_000_000}} {
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			spec, batch := chain(b, c.nodes)
			s := open(b, sqliteFile(b))
			name := func(i int) string { return fmt.Sprint("m", i%c.models) }
			s.flood(256, c.models, func(i int) Write { return Write{Model: name(i), Edit: edit.Create(spec)} })
			batchEdit := learning(s.List()[0].Model, batch)
			s.flood(256, c.batches, func(i int) Write { return Write{Model: name(i), Edit: batchEdit} })
			for b.Loop() {
				s = s.restart()
			}
			info, err := os.Stat(s.location)
			testkit.Must(b, err)
			b.ReportMetric(float64(info.Size()), "bytes/file")
		})
	}
}
