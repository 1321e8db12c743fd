package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// server is a store with its journal.
type server struct {
	*Store
	t        testing.TB
	location string
}

func tryOpen(t testing.TB, location string, options Options) (*server, error) {
	j, err := journal.Open(t.Context(), location, nil)
	if err != nil {
		return nil, err
	}
	s, err := Open(t.Context(), j, options)
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	opened := &server{s, t, location}
	t.Cleanup(opened.stop)
	return opened, nil
}

func open(t testing.TB, location string, options ...Options) *server {
	t.Helper()
	s, err := tryOpen(t, location, append(options, Options{})[0])
	testkit.Must(t, err)
	return s
}

func (s *server) stop() { testkit.Must(s.t, errors.Join(s.Close(), s.journal.Close())) }

// restart returns a new server on the same database, or with "memory" the same one.
func (s *server) restart() *server {
	if !s.journal.Durable() {
		return s
	}
	s.stop()
	return open(s.t, s.location)
}

func wantCode(t testing.TB, err error, code model.Code) {
	t.Helper()
	if err == nil || model.CodeOf(err) != code {
		t.Fatalf("got %v, want the code %s", err, code)
	}
}

func sqliteFile(t testing.TB) string { return filepath.Join(t.TempDir(), "bayesd.db") }

// die has the given number of faces.
func die(faces int) *model.Spec {
	states := make([]string, faces)
	for i := range states {
		states[i] = fmt.Sprint(i)
	}
	spec, err := model.Compile(model.Definition{Nodes: []model.NodeDefinition{{Name: "Die", States: states}}},
		model.NoLimits)
	if err != nil {
		panic(err)
	}
	return spec
}

func rolls(m *model.Model, counts ...float64) *model.Batch {
	batch := &model.Batch{Network: m.Network, Complete: model.DeltaOf(counts)}
	for _, count := range counts {
		batch.CompleteWeight += count
	}
	return batch
}

// roll adds counts to whatever version is the newest.
func roll(counts ...float64) edit.Edit {
	return func(m *model.Model) (edit.Change, error) {
		if m == nil {
			return edit.Forget()(nil)
		}
		return edit.Learn(m, rolls(m, counts...), 1, false, model.NoLimits)(m)
	}
}

func keyed(name string, edit edit.Edit, key string) Write {
	return Write{name, edit, Key{key, []byte("request")}, func(after *model.Model) []byte {
		if after == nil {
			return []byte("deleted")
		}
		return fmt.Append(nil, after.Version)
	}}
}

func (s *server) try(name string, edit edit.Edit) error {
	_, err := s.Commit(s.t.Context(), Write{Model: name, Edit: edit})
	return err
}

func (s *server) do(name string, edit edit.Edit) *learn.Posterior {
	s.t.Helper()
	result, err := s.Commit(s.t.Context(), Write{Model: name, Edit: edit})
	testkit.Must(s.t, err)
	return result.After
}

func (s *server) holds(name string, version int64, counts ...float64) {
	s.t.Helper()
	p, err := s.Get(name)
	testkit.Must(s.t, err)
	got := make([]float64, len(counts))
	p.Counts.AddTo(got, 0)
	if p.Version != version || !slices.Equal(got, counts) {
		s.t.Fatalf("%s is at version %d with the counts %v, want %d with %v", name, p.Version, got, version, counts)
	}
}

func TestOnEachDatabase(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T, string){
		"versions": testVersions, "keys": testKeys, "concurrent writers": testConcurrentWriters,
		"refusals": testRefusals, "await": testAwait, "announcements": testAnnouncements,
	}
	each := func(t *testing.T, location func(testing.TB) string) {
		for name, test := range tests {
			t.Run(name, func(t *testing.T) { test(t, location(t)) })
		}
	}
	t.Run("memory", func(t *testing.T) { each(t, func(testing.TB) string { return "memory" }) })
	t.Run("SQLite", func(t *testing.T) { each(t, sqliteFile) })
	t.Run("PostgreSQL", func(t *testing.T) { each(t, pgtest.Start(t).NewDatabase) })
}

func testVersions(t *testing.T, location string) {
	s := open(t, location)
	s.do("b", edit.Create(die(2)))
	s.do("a", edit.CreateFrom(s.do("b", roll(1, 2)).Model))
	s.do("a", roll(1, 0))
	s.do("b", edit.Delete())
	s = s.restart()
	_, err := s.Get("b")
	wantCode(t, err, model.NotFound)
	s.do("b", edit.Create(die(3)))
	s = s.restart()
	s.holds("a", 2, 2, 2)
	s.holds("b", 4, 0, 0, 0)
	if all := s.List(); len(all) != 2 || all[0].Name != "a" || s.Stats().Models != 2 {
		t.Errorf("the list is %v, and the figures are %+v", all, s.Stats())
	}
}

func testKeys(t *testing.T, location string) {
	const key = "any \x00\xff bytes"
	s, ctx := open(t, location), t.Context()
	write := keyed("m", roll(1, 0), key)
	_, err := s.Commit(ctx, write)
	wantCode(t, err, model.NotFound) // which leaves the key unused
	s.do("m", edit.Create(die(2)))
	for _, repeated := range []bool{false, true, true} {
		if result, err := s.Commit(ctx, write); err != nil || result.Repeated != repeated || string(result.Receipt) != "2" {
			t.Fatalf("got %+v and %v", result, err)
		}
		s = s.restart()
	}
	write.Key.Fingerprint = []byte("another")
	_, err = s.Commit(ctx, write)
	wantCode(t, err, model.KeyReused)
	wantCode(t, s.Remember(ctx, write.Key, nil), model.KeyReused)
	s.holds("m", 2, 1, 0)

	for _, want := range []string{"started", "ended"} {
		testkit.Must(t, s.Remember(ctx, Key{"job", []byte("f")}, []byte(want)))
		if fingerprint, receipt, found, err := s.Recall(ctx, "job"); err != nil || !found || string(fingerprint) != "f" ||
			string(receipt) != want {
			t.Fatalf("recalled %q, %q, %t, %v", fingerprint, receipt, found, err)
		}
	}
	if _, _, found, err := s.Recall(ctx, "other"); found || err != nil {
		t.Errorf("an unused key gave %t, %v", found, err)
	}
}

func testConcurrentWriters(t *testing.T, location string) {
	const writers, writes, models = 100, 6, 5
	s := open(t, location)
	for i := range models {
		s.do(fmt.Sprint("m", i), edit.Create(die(2)))
	}
	var all sync.WaitGroup
	for writer := range 2 * writers { // two send each key
		all.Go(func() {
			for i := range writes {
				if _, err := s.Commit(t.Context(),
					keyed(fmt.Sprint("m", writer/2%models), roll(1, 2), fmt.Sprint(writer/2, "/", i))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	s = s.restart()
	for i := range models {
		const each = writers * writes / models
		s.holds(fmt.Sprint("m", i), each+1, each, 2*each)
	}
}

func testRefusals(t *testing.T, location string) {
	s := open(t, location, Options{MaxModels: 1})
	wantCode(t, s.try("no\x00name", edit.Create(die(2))), model.Invalid)
	if err := s.try("absent", edit.Delete()); model.CodeOf(err) != model.NotFound ||
		!strings.Contains(err.Error(), `"absent"`) {
		t.Errorf("got %v", err)
	}
	s.do("m", edit.Create(die(2)))
	wantCode(t, s.try("second", edit.Create(die(2))), model.TooLarge)
	wantCode(t, s.try("m", func(*model.Model) (edit.Change, error) { panic("a bug") }), model.Internal)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := s.Commit(ended, Write{Model: "m", Edit: roll(1, 1)})
	wantCode(t, err, model.Unavailable)
	s.do("m", roll(0, 1))
	testkit.Must(t, s.Close())
	wantCode(t, s.try("m", roll(1, 1)), model.Unavailable)
	s.holds("m", 2, 0, 1)
}

func testAwait(t *testing.T, location string) {
	s := open(t, location)
	var waiter sync.WaitGroup
	waiter.Go(func() {
		if p, err := s.Await(t.Context(), "m", 2); err != nil || p.Version != 2 {
			t.Errorf("got %v, %v", p, err)
		}
	})
	s.do("m", edit.Create(die(2)))
	s.do("m", roll(1, 0))
	waiter.Wait()
	short, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := s.Await(short, "m", 3)
	wantCode(t, err, model.Unavailable)
	s.do("m", edit.Delete())
	_, err = s.Await(t.Context(), "m", 3)
	wantCode(t, err, model.NotFound)
}

func testAnnouncements(t *testing.T, location string) {
	var told []string
	changes := 0
	s := open(t, location, Options{
		OnChange: func(name string, now *learn.Posterior) { told = append(told, fmt.Sprint(name, " ", now != nil)) },
		OnCommit: func(n, _ int, _ time.Duration, _ error) { changes += n },
	})
	s.do("m", edit.Create(die(2)))
	wantCode(t, s.try("m", edit.Create(die(2))), model.Conflict)
	s.do("m", edit.Delete())
	if !slices.Equal(told, []string{"m true", "m false"}) || changes != 2 {
		t.Errorf("was told %q, and of %d changes", told, changes)
	}
}
