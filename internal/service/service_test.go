package service

import (
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/bayesd/bayesd/internal/api/wire"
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

func (f *fixture) get(name string) *Snapshot {
	f.t.Helper()
	p, err := f.store.Get(name)
	f.must(err)
	return p
}

func (f *fixture) edit(name string, change edit.Edit) {
	f.t.Helper()
	_, err := f.store.Commit(f.t.Context(), store.Write{Model: name, Edit: change})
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

func csv(text string) Rows {
	return Rows{ContentType: "text/csv", Open: func() (io.Reader, error) { return strings.NewReader(text), nil }}
}

// learn commits rows as Learn does, but leaves their fit to the background.
func (f *fixture) learn(name, rows string, fitLater bool) {
	f.t.Helper()
	seen := f.get(name)
	counted, err := f.count(f.t.Context(), seen, csv(rows), &wire.BatchParams{})
	f.must(err)
	f.edit(name, edit.Learn(seen.Model, counted.batch, 1, fitLater, model.NoLimits))
}

func TestDemosAreCreatedOnce(t *testing.T) {
	database := filepath.Join(t.TempDir(), "bayesd.db")
	for range 2 {
		f := open(t, database)
		f.must(f.CreateDemos(t.Context()))
		for name, rows := range map[string]float64{"sprinkler": 1000, "die": 60, "picnic": 100, "boiler": 80} {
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
	for name, limit := range limits.List().Limits {
		if name == "" || limit.Description == "" {
			t.Errorf("%+v is not described", limit)
		}
	}
	limits.Nodes = 0
	if err := limits.Check(); err == nil || !strings.Contains(err.Error(), "--max-nodes") {
		t.Errorf("got %v", err)
	}
}
