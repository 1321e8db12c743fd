package store

import (
	"bytes"
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestReplicas(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	for name, test := range map[string]func(*testing.T, string, *pgtest.Proxy){
		"starting together": testStartingTogether, "racing changes": testRacingChanges, "away past a checkpoint": testAway,
		"the n-th message is lost": testLostMessages, "an unsettled commit": testUnsettledCommit,
		"away while deletions are gathered": testAwayPastRetirement,
		"edits":                             testEditsOnReplicas,
		"a database of release 0.1.0":       testSecondFormat,
		"a silent database":                 testSilence,
		"a restored database":               testRewind, "a restored database that has caught up": testOtherHistory,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, postgres.NewDatabase(t), postgres.NewProxy(t))
		})
	}
}

func testStartingTogether(t *testing.T, url string, _ *pgtest.Proxy) {
	servers, errs := make([]*server, 3), make([]error, 3)
	var all sync.WaitGroup
	for i := range servers {
		all.Go(func() { servers[i], errs[i] = tryOpen(t, url, Options{}) })
	}
	all.Wait()
	testkit.Must(t, cmp.Or(errs...))
	for i, write := range script {
		_, err := servers[i%3].Commit(t.Context(), write)
		testkit.Must(t, err)
		if result, err := servers[(i+1)%3].Commit(t.Context(), write); err != nil || !result.Repeated {
			t.Fatalf("a repeat on another server gave %+v, %v", result, err)
		}
	}
	for _, s := range servers {
		_, err := s.Await(t.Context(), "gone", 2)
		wantCode(t, err, model.NotFound)
		s.scriptHasRun()
	}
}

// pair has the arrow A -> B, so that a new state of either moves cells.
func pair() *model.Spec {
	spec, err := model.Compile(model.Definition{Nodes: []model.NodeDefinition{
		{Name: "B", States: []string{"0", "1"}, Parents: []string{"A"}}, {Name: "A", States: []string{"0", "1"}},
	}}, model.NoLimits)
	if err != nil {
		panic(err)
	}
	return spec
}

// move is a change of a pair, and the same change of a plain table of weights by the states of A and B.
type move struct {
	edit   edit.Edit
	effect func(weights map[[2]int]float64)
}

func randomMove(random *rand.Rand, s *server) move {
	seen, err := s.Get("m")
	if err != nil {
		return move{edit: edit.Create(pair()), effect: func(weights map[[2]int]float64) { clear(weights) }}
	}
	network := seen.Network
	a, b := random.IntN(network.Arity(1)), random.IntN(network.Arity(0))
	cells := make([]float64, network.Cells())
	cells[a*network.Arity(0)+b], cells[network.Offset(1)+a] = 1, 1
	batch := &model.Batch{Network: network, Complete: model.DeltaOf(cells), CompleteWeight: 1}
	switch choice := random.IntN(100); {
	case choice < 2:
		return move{edit: edit.Delete(), effect: func(map[[2]int]float64) {}}
	case choice < 7:
		node := network.Nodes[random.IntN(2)]
		patch := edit.NodePatch{Name: node.Name, States: append(slices.Clone(node.States), fmt.Sprint(len(node.States)))}
		return move{edit: edit.Amend(edit.Patch{Nodes: []edit.NodePatch{patch}}, model.NoLimits, nil),
			effect: func(map[[2]int]float64) {}}
	case choice < 35:
		return move{edit: edit.Retract(seen.Model, batch, true),
			effect: func(weights map[[2]int]float64) { weights[[2]int{a, b}]-- }}
	}
	fade := []float64{1, 1, 1, 0.75}[random.IntN(4)]
	return move{edit: edit.Learn(seen.Model, batch, fade, false, model.NoLimits),
		effect: func(weights map[[2]int]float64) {
			for states := range weights {
				weights[states] *= fade
			}
			weights[[2]int{a, b}]++
		}}
}

// testRacingChanges replays the accepted changes in the order of their versions, and holds each outcome to that.
func testRacingChanges(t *testing.T, url string, _ *pgtest.Proxy) {
	servers := []*server{open(t, url), open(t, url)}
	type outcome struct {
		move
		after *model.Model
	}
	var outcomes sync.Map
	var all sync.WaitGroup
	for writer := range 8 {
		all.Go(func() {
			s, random := servers[writer%2], rand.New(rand.NewPCG(1, uint64(writer)))
			for range 80 {
				m := randomMove(random, s)
				result, err := s.Commit(t.Context(), Write{Model: "m", Edit: m.edit})
				if code := model.CodeOf(err); err == nil && result.After != nil {
					if _, twice := outcomes.LoadOrStore(result.After.Version, outcome{m, result.After.Model}); twice {
						t.Errorf("two changes made version %d", result.After.Version)
					}
				} else if err != nil && code != model.Conflict && code != model.NotFound && code != model.Invalid {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	weights, last := map[[2]int]float64{}, open(t, url)
	for version := range last.slot("m").version + 1 {
		if found, ok := outcomes.Load(version); ok {
			found.(outcome).effect(weights)
			wantPair(t, found.(outcome).after, weights)
		}
	}
	for _, s := range append(servers, last) {
		testkit.Must(t, s.Refresh(t.Context()))
		if got := s.slot("m"); got.version != last.slot("m").version || got.version < 200 {
			t.Errorf("a server is at version %d, and the journal at %d", got.version, last.slot("m").version)
		} else if got.model != nil {
			wantPair(t, got.model, weights)
		}
	}
}

func wantPair(t *testing.T, m *model.Model, weights map[[2]int]float64) {
	t.Helper()
	want := make([]float64, m.Network.Cells())
	for states, weight := range weights {
		want[states[0]*m.Network.Arity(0)+states[1]] += weight
		want[m.Network.Offset(1)+states[0]] += weight
	}
	for cell, weight := range want {
		if math.Abs(m.Counts.At(cell)-weight) > 1e-6 {
			t.Fatalf("version %d has %v in cell %d, want %v", m.Version, m.Counts.At(cell), cell, weight)
		}
	}
}

func always(fault pgtest.Fault) func([]byte) pgtest.Fault {
	return func([]byte) pgtest.Fault { return fault }
}

func testAway(t *testing.T, url string, proxy *pgtest.Proxy) {
	here := open(t, url)
	for _, name := range []string{"m", "gone", "reborn"} {
		here.do(name, edit.Create(die(2)))
	}
	away := open(t, proxy.Through(url))
	proxy.Inject(always(pgtest.LoseRequest))
	testkit.Eventually(t, "the loss to be noticed", func() bool { return away.Healthy() != nil })
	here.flood(1, 50, func(int) Write { return Write{Model: "m", Edit: roll(1, 0)} })
	here.do("gone", edit.Delete())
	here.do("reborn", edit.Delete())
	here.do("reborn", edit.Create(die(3)))
	wantCode(t, away.try("m", roll(0, 1)), model.Unavailable)
	away.holds("m", 1, 0, 0)

	proxy.Heal()
	testkit.Eventually(t, "the replica to catch up", func() bool { return away.Healthy() == nil })
	if away.state() != here.state() || here.Stats().Checkpoints < 6 {
		t.Errorf("after %+v the replica has %s, want %s", here.Stats(), away.state(), here.state())
	}
}

// testLostMessages breaks the connection at every step of a write, COMMIT and its answer among them.
func testLostMessages(t *testing.T, url string, proxy *pgtest.Proxy) {
	s, witness := open(t, proxy.Through(url)), open(t, url)
	s.do("m", edit.Create(die(2)))
	accepted, refused := int64(0), 0
	for _, fault := range []pgtest.Fault{pgtest.LoseRequest, pgtest.LoseAnswer} {
		for n, pastCommit := int64(1), false; !pastCommit; n++ {
			var messages, commitAt atomic.Int64
			proxy.Inject(func(message []byte) pgtest.Fault {
				number := messages.Add(1)
				if isCommit(message) {
					commitAt.CompareAndSwap(0, number)
				}
				if number == n {
					return fault
				}
				return pgtest.Pass
			})
			if _, err := s.Commit(t.Context(), keyed("m", roll(1, 0), fmt.Sprint(fault, n))); err == nil {
				accepted++
			} else {
				refused++
				wantCode(t, err, model.Unavailable)
			}
			proxy.Heal()
			pastCommit = commitAt.Load() != 0 && commitAt.Load() < n
			_, err := s.Commit(t.Context(), keyed("m", roll(1, 0), fmt.Sprint("healed", fault, n)))
			testkit.Must(t, err)
			accepted++
			testkit.Must(t, witness.Refresh(t.Context()))
			witness.holds("m", 1+accepted, float64(accepted), 0)
			s.holds("m", 1+accepted, float64(accepted), 0)
		}
	}
	if refused < 8 {
		t.Errorf("only %d writes were refused", refused)
	}
}

func isCommit(message []byte) bool { return bytes.HasSuffix(message, []byte("\x00\x0bcommit\x00")) }

func testUnsettledCommit(t *testing.T, url string, proxy *pgtest.Proxy) {
	s := open(t, proxy.Through(url))
	s.do("m", edit.Create(die(2)))
	loseAnswer := func(afterwards pgtest.Fault) {
		proxy.Inject(func(message []byte) pgtest.Fault {
			if !isCommit(message) {
				return pgtest.Pass
			}
			proxy.Inject(always(afterwards))
			return pgtest.LoseAnswer
		})
	}
	loseAnswer(pgtest.Pass)
	s.do("m", roll(1, 0))

	loseAnswer(pgtest.LoseRequest)
	write := keyed("m", roll(0, 1), "key")
	if _, err := s.Commit(t.Context(), write); model.CodeOf(err) != model.Unavailable ||
		!strings.Contains(err.Error(), "may or may not") {
		t.Fatalf("got %v", err)
	}
	s.holds("m", 2, 1, 0)
	proxy.Heal()
	if result, err := s.Commit(t.Context(), write); err != nil || !result.Repeated {
		t.Fatalf("the repeat gave %+v, %v", result, err)
	}
	s.holds("m", 3, 1, 1)
}

func testSilence(t *testing.T, url string, proxy *pgtest.Proxy) {
	s := open(t, proxy.Through(url))
	s.do("m", edit.Create(die(2)))
	proxy.Inject(always(pgtest.Hang))
	wantCode(t, s.try("m", roll(1, 0)), model.Unavailable)
	wantCode(t, s.Healthy(), model.Unavailable)
	s.holds("m", 1, 0, 0)
	proxy.Heal()
	// Until then, a write may queue behind a poll that still hangs, and be refused with it.
	testkit.Eventually(t, "the database to answer again", func() bool { return s.Healthy() == nil })
	s.do("m", roll(0, 1))
	s.holds("m", 2, 0, 1)
}

func testRewind(t *testing.T, url string, _ *pgtest.Proxy) {
	s := open(t, url)
	s.do("m", edit.Create(die(2)))
	s.do("m", roll(1, 0))
	s.do("later", edit.Create(die(2)))
	db, err := sql.Open("pgx", url)
	testkit.Must(t, err)
	defer db.Close()
	_, err = db.Exec(`DELETE FROM bayesd_journal WHERE seq > 1; UPDATE bayesd_head SET seq = 1, row_count = 1`)
	testkit.Must(t, err)
	s.do("m", roll(0, 1))
	s.holds("m", 2, 0, 1)
	if fresh := open(t, url); s.state() != fresh.state() || s.Stats().Models != 1 {
		t.Errorf("the server has %s, and the database %s", s.state(), fresh.state())
	}
}

// testOtherHistory has the journal return to a replica's number and version, and pass them, by other changes.
func testOtherHistory(t *testing.T, url string, proxy *pgtest.Proxy) {
	db, err := sql.Open("pgx", url)
	testkit.Must(t, err)
	defer db.Close()
	writer, away := open(t, url), open(t, proxy.Through(url))
	for _, rolls := range []int64{1, 2} {
		name := fmt.Sprint("m", rolls)
		writer.do(name, edit.Create(die(2)))
		_, err = db.Exec(`DROP TABLE IF EXISTS backup; CREATE TABLE backup AS TABLE bayesd_head`)
		testkit.Must(t, err)
		writer.do(name, roll(1, 0))
		testkit.Must(t, away.Refresh(t.Context()))
		away.holds(name, 2, 1, 0)

		proxy.Inject(always(pgtest.LoseRequest))
		_, err = db.Exec(`UPDATE bayesd_head SET (seq, row_count, runs) = (SELECT seq, row_count, runs FROM backup);
			DELETE FROM bayesd_journal WHERE seq > (SELECT seq FROM backup)`)
		testkit.Must(t, err)
		for range rolls {
			writer.do(name, roll(0, 1))
		}
		proxy.Heal()
		testkit.Eventually(t, "the replica to be back", func() bool { return away.Refresh(t.Context()) == nil })
		away.holds(name, 1+rolls, 0, float64(rolls))
	}
}

func TestPostgreSQLRestartsUnderLoad(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	servers := []*server{open(t, postgres.URL), open(t, postgres.URL)}
	servers[0].do("m", edit.Create(die(2)))
	var accepted atomic.Int64
	var enough atomic.Bool
	var all sync.WaitGroup
	for writer := range 8 {
		all.Go(func() {
			for sent, attempt := 0, 0; t.Context().Err() == nil && (attempt > 0 || !enough.Load()); {
				_, err := servers[(writer+attempt)%2].Commit(t.Context(), keyed("m", roll(1, 0), fmt.Sprint(writer, sent)))
				switch {
				case err == nil:
					sent, attempt = sent+1, 0
					accepted.Add(1)
				case model.CodeOf(err) == model.Unavailable:
					attempt++
				default:
					t.Error(err)
					return
				}
				time.Sleep(time.Duration(min(attempt, 1)) * 20 * time.Millisecond)
			}
		})
	}
	for round := range 3 {
		goal := accepted.Load() + 100
		testkit.Eventually(t, "writes", func() bool { return accepted.Load() >= goal })
		if round < 2 {
			postgres.Restart(t)
		}
	}
	enough.Store(true)
	all.Wait()
	for _, s := range append(servers, open(t, postgres.URL)) {
		_, err := s.Await(t.Context(), "m", 1+accepted.Load())
		testkit.Must(t, err)
		s.holds("m", 1+accepted.Load(), float64(accepted.Load()), 0)
	}
}
