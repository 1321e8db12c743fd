package store

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"modernc.org/sqlite"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/testkit"
)

// rowsUntilFault counts down with each call of the SQL function fault(), which fails when it reaches 0.
var rowsUntilFault atomic.Int64

func init() {
	sqlite.MustRegisterScalarFunction("fault", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		if rowsUntilFault.Add(-1) == 0 {
			return nil, errors.New("an injected fault")
		}
		return int64(0), nil
	})
}

func execSQL(t *testing.T, path, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	testkit.Must(t, err)
}

// state is everything that the store holds, as text.
func (s *server) state() string {
	var text []byte
	for _, p := range s.List() {
		backup, err := json.Marshal(codec.Backup(p.Model))
		testkit.Must(s.t, err)
		text = append(append(text, backup...), '\n')
	}
	return string(text)
}

func addFace(m *model.Model) (edit.Change, error) {
	patch := edit.Patch{Nodes: []edit.NodePatch{{Name: "Die",
		States: die(m.Network.Arity(0) + 1).Network.Nodes[0].States}}}
	return edit.Amend(patch, model.NoLimits, nil)(m)
}

// script makes every kind of entry and change. It leaves what scriptHasRun expects.
var script = []Write{
	keyed("gone", edit.Create(die(2)), "1"),
	keyed("m", edit.Create(die(2)), "2"),
	keyed("m", roll(9, 9), "3"),
	keyed("m", edit.Forget(), "4"),
	keyed("m", roll(8, 4), "5"),
	keyed("m", addFace, "6"),
	keyed("m", func(m *model.Model) (edit.Change, error) {
		batch := rolls(m, 0, 0, 1.5)
		batch.Incomplete, batch.IncompleteRows = model.Rows{Width: 1, Cells: []model.State{model.Missing},
			Weights: []float64{3}}, 3
		return edit.Learn(m, batch, 0.5, false, model.NoLimits)(m)
	}, "7"),
	keyed("m", func(m *model.Model) (edit.Change, error) {
		return edit.RecordFit(m, model.DeltaOf([]float64{1.5, 1, 0.5}), true)(m)
	}, "8"),
	keyed("m", func(m *model.Model) (edit.Change, error) { return edit.Retract(m, rolls(m, 1), true)(m) }, "9"),
	keyed("gone", edit.Delete(), "10"),
}

func (s *server) scriptHasRun() {
	s.t.Helper()
	s.holds("m", 8, 3, 2, 1.5)
	s.holdsFit("m", model.FitStatus{Version: 7, Converged: true, Stale: true})
	if s.slot("gone").version != 2 || s.slot("gone").model != nil {
		s.t.Fatalf("the deleted model is %+v", s.slot("gone"))
	}
}

func (s *server) holdsFit(name string, want model.FitStatus) {
	s.t.Helper()
	p, err := s.Get(name)
	testkit.Must(s.t, err)
	if *p.FitStatus() != want || p.Model.Fit.Expected.At(2) != 0.5 || p.TotalWeight() != 9.5 || p.Incomplete.Len() != 1 ||
		!p.FitDue() {
		s.t.Fatalf("%s is %+v with the fit %+v", name, p.Model, p.FitStatus())
	}
}

// runScript repeats each write that is refused, after checking that it changed nothing.
func (s *server) runScript() (refusals int) {
	for _, write := range script {
		before := s.state()
		result, err := s.Commit(s.t.Context(), write)
		if err != nil {
			refusals++
			wantCode(s.t, err, model.Unavailable)
			if s.state() != before {
				s.t.Fatalf("write %s failed, but changed the models to %s", write.Key.Value, s.state())
			}
			result, err = s.Commit(s.t.Context(), write)
		}
		if err != nil || result.Repeated {
			s.t.Fatalf("write %s gave %+v, %v", write.Key.Value, result, err)
		}
	}
	return refusals
}

func TestTheNthWriteFails(t *testing.T) {
	blank := open(t, sqliteFile(t))
	blank.stop()
	for _, event := range []string{"INSERT ON bayesd_journal", "DELETE ON bayesd_journal", "UPDATE ON bayesd_head",
		"INSERT ON bayesd_keys"} {
		execSQL(t, blank.location, fmt.Sprintf(`CREATE TRIGGER %q AFTER %s BEGIN SELECT fault(); END`, event, event))
	}
	for n := int64(1); ; n++ {
		s := open(t, copyOf(t, blank.location))
		rowsUntilFault.Store(n)
		refusals := s.runScript()
		s.scriptHasRun()
		s.restart().scriptHasRun()
		if refusals == 0 {
			if n <= 3*int64(len(script)) {
				t.Errorf("only %d writes could be made to fail", n-1)
			}
			return
		}
	}
}

func copyOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	twin := sqliteFile(t)
	testkit.Must(t, os.WriteFile(twin, data, 0o600))
	return twin
}

func TestCorruptionStopsTheStart(t *testing.T) {
	for statement, cause := range map[string]string{
		`UPDATE bayesd_journal SET data = x'020202' WHERE seq = 5`:                                   "checksum",
		`UPDATE bayesd_journal SET model = 'n' WHERE model = 'copy'`:                                 "checksum",
		`DELETE FROM bayesd_journal WHERE seq = 5`:                                                   "corrupt",
		`DELETE FROM bayesd_journal WHERE seq = 4`:                                                   "corrupt",
		`DELETE FROM bayesd_journal WHERE seq = 9`:                                                   "corrupt",
		`DELETE FROM bayesd_journal WHERE model = 'copy'`:                                            "corrupt",
		`DELETE FROM bayesd_journal`:                                                                 "corrupt",
		`DELETE FROM bayesd_journal WHERE seq = 4; UPDATE bayesd_head SET row_count = row_count - 1`: "missing",
		`DELETE FROM bayesd_journal WHERE seq = 5; UPDATE bayesd_head SET row_count = row_count - 1`: "missing",
		`DELETE FROM bayesd_head`:                                                                    "corrupt",
		`UPDATE bayesd_head SET seq = 0, row_count = 0`:                                              "corrupt",
		`DROP TABLE bayesd_journal`:                                                                  "bayesd_journal",
		`INSERT INTO bayesd_schema (version_id, is_applied) VALUES (2, 1), (3, 1), (999, 1)`:         "newer bayesd",
	} {
		path := copyOf(t, firstFormat)
		execSQL(t, path, statement)
		if _, err := tryOpen(t, path, Options{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("after %s: got %v, want an error about %q", statement, err, cause)
		}
	}
}

func TestDamageToTheFileNeverGivesOtherModels(t *testing.T) {
	t.Parallel()
	const page = 4096
	good, err := os.ReadFile(firstFormat)
	testkit.Must(t, err)
	want, refused := open(t, copyOf(t, firstFormat)).state(), 0
	for start := 0; start < len(good); start += page {
		garbled, flipped := bytes.Clone(good), bytes.Clone(good)
		copy(garbled[start:], bytes.Repeat([]byte{0xA5}, page))
		flipped[start+page-20] ^= 1
		for _, damaged := range [][]byte{garbled, flipped, good[:start+page/2]} {
			path := sqliteFile(t)
			testkit.Must(t, os.WriteFile(path, damaged, 0o600))
			if s, err := tryOpen(t, path, Options{}); err != nil {
				refused++
			} else if s.state() != want {
				t.Errorf("damage to the page at %d gave %s", start, s.state())
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}
