package service

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/discover"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/store"
)

func defaultLimits(t *testing.T) Limits {
	var limits Limits
	if err := kong.ApplyDefaults(&limits); err != nil {
		t.Fatal(err)
	}
	return limits
}

// fixture is a service and the test that it fails.
type fixture struct {
	*Service
	t      *testing.T
	closed bool
}

func open(t *testing.T, database string, adjust ...func(*Limits)) *fixture {
	t.Helper()
	limits := defaultLimits(t)
	for _, change := range adjust {
		change(&limits)
	}
	s, err := Open(t.Context(), database, limits, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{Service: s, t: t}
	t.Cleanup(f.close)
	return f
}

func (f *fixture) close() {
	if !f.closed {
		f.closed = true
		f.must(f.Close())
	}
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) get(name string) *learn.Posterior {
	f.t.Helper()
	p, err := f.Store.Get(name)
	f.must(err)
	return p
}

func (f *fixture) edit(name string, edit edit.Edit) {
	f.t.Helper()
	_, err := f.Store.Commit(f.t.Context(), store.Write{Model: name, Edit: edit})
	f.must(err)
}

// create makes the model X → Y.
func (f *fixture) create(name string) *fixture {
	f.t.Helper()
	spec, err := model.Compile(model.Definition{Nodes: []model.NodeDefinition{
		{Name: "X", States: []string{"0", "1"}}, {Name: "Y", States: []string{"0", "1"}, Parents: []string{"X"}},
	}}, model.NoLimits)
	f.must(err)
	f.edit(name, edit.Create(spec))
	return f
}

const (
	completeRows   = "X,Y\n0,0\n1,1\n0,0\n"
	incompleteRows = "X,Y\n,0\n,1\n0,\n"
)

func csv(text string) dataset.Source {
	return dataset.Source{Body: strings.NewReader(text), ContentType: "text/csv"}
}

func (f *fixture) count(name, rows string) *Upload {
	f.t.Helper()
	upload, err := f.Count(f.t.Context(), f.get(name), csv(rows), dataset.Options{})
	f.must(err)
	return upload
}

func (f *fixture) learn(name, rows string, fitLater bool) {
	f.t.Helper()
	_, err := f.Learn(f.t.Context(), store.Write{}, f.count(name, rows), 1, fitLater)
	f.must(err)
}

func (f *fixture) eventually(what string, condition func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestDemosAreCreatedOnce(t *testing.T) {
	database := filepath.Join(t.TempDir(), "bayesd.db")
	for range 2 {
		f := open(t, database)
		f.must(f.CreateDemos(t.Context()))
		for name, rows := range map[string]float64{"sprinkler": 1000, "die": 60} {
			if p := f.get(name); p.Version != 1 || p.TotalWeight() != rows {
				t.Errorf("%s has %v rows at version %d", name, p.TotalWeight(), p.Version)
			}
		}
		f.close()
	}
}

func TestLimits(t *testing.T) {
	limits := defaultLimits(t)
	if err := limits.Check(); err != nil {
		t.Fatal(err)
	}
	for _, limit := range limits.List() {
		if limit.Name == "" || limit.Description == "" {
			t.Errorf("%+v is not described", limit)
		}
	}
	for flag, change := range map[string]func(*Limits){
		"--max-nodes":             func(l *Limits) { l.Nodes = 0 },
		"--max-total-query-bytes": func(l *Limits) { l.QueryBytes = l.TotalQueryBytes + 1 },
		"--max-buffered-bytes":    func(l *Limits) { l.DocumentBytes = l.BufferedBytes + 1 },
	} {
		broken := limits
		change(&broken)
		if err := broken.Check(); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestSearchesShareTheirCells(t *testing.T) {
	f := open(t, "memory", func(l *Limits) { l.RunningJobs, l.StructureCells = 1, 10 }).create("m")
	blocker := f.blockFits("m")
	search := Search{}
	search.Options.MaxParents, search.Options.Class = -1, -1
	var err error
	search.Nodes, search.Rows, _, err = discover.Read(t.Context(), csv(completeRows), discover.Options{Limits: model.NoLimits, MaxCells: 10})
	f.must(err)
	_, err = f.StartSearch(t.Context(), search)
	f.must(err)
	if _, err := f.StartSearch(t.Context(), search); model.CodeOf(err) != model.Busy {
		t.Fatalf("a second search gave %v", err)
	}
	blocker()
	f.eventually("room for another search", func() bool {
		_, err := f.StartSearch(t.Context(), search)
		return err == nil
	})
}
