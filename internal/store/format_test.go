package store

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/pressly/goose/v3"

	"github.com/bayesd/bayesd/internal/model/codec"
	mt "github.com/bayesd/bayesd/internal/model/modeltest"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// firstFormat was written by the first release, and must never be changed. It
// holds the outcome of script, and "copy", a checkpoint of the model "m".
const firstFormat = "testdata/format-1.db"

// secondFormat is firstFormat after a migration, and after "later" was created and deleted. It must never be changed
// either.
const secondFormat = "testdata/format-2.db"

// thirdFormat is secondFormat after a migration, and must never be changed either. It adds 70 deleted names,
// longReceipt, and the models of the second format of backups, each as a run of changes and as a checkpoint.
const thirdFormat = "testdata/format-3.db"

var longReceipt = bytes.Repeat([]byte("a long receipt "), 400)

func TestTheThirdFormatHoldsEveryNewField(t *testing.T) {
	s := open(t, copyOf(t, thirdFormat))
	content := func(m *model.Model) string {
		document := codec.Backup(m)
		text, err := json.Marshal([]any{document.Definition, document.Data, document.PendingRows})
		testkit.Must(t, err)
		return string(text)
	}
	for name, file := range map[string]string{"kept": "backup-2.json", "dynamic": "backup-2-dynamic.json"} {
		backup, err := os.ReadFile("../model/codec/testdata/" + file)
		testkit.Must(t, err)
		want := content(mt.RestoredFrom(t, string(backup)))
		for _, name := range []string{name, "copy-of-" + name} {
			p, err := s.Get(name)
			testkit.Must(t, err)
			if got := content(p.Model); got != want {
				t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
			}
		}
	}
	if _, receipt, _, err := s.Recall(t.Context(), "long"); !bytes.Equal(receipt, longReceipt) {
		t.Errorf("the long receipt has %d bytes (%v)", len(receipt), err)
	}
	s.do("old7", edit.Create(die(2)))
	s.holds("old7", 3, 0, 0)
}

func TestADatabaseOfEachFormatOpens(t *testing.T) {
	for _, fixture := range []string{firstFormat, secondFormat, thirdFormat} {
		t.Run(fixture, func(t *testing.T) { testFixture(t, withLiveKeys(t, fixture)) })
	}
}

func withLiveKeys(t *testing.T, fixture string) string {
	path := copyOf(t, fixture)
	execSQL(t, path, `UPDATE bayesd_keys SET expires = 1 << 62`)
	return path
}

// testSecondFormat gives PostgreSQL the schema and the rows that release 0.1.0 would have left.
func testSecondFormat(t *testing.T, url string, _ *pgtest.Proxy) {
	from, err := sql.Open("sqlite", withLiveKeys(t, secondFormat))
	testkit.Must(t, err)
	defer from.Close()
	to, err := sql.Open("pgx", url)
	testkit.Must(t, err)
	defer to.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, to, os.DirFS("../journal/migrations"),
		goose.WithTableName("bayesd_schema"))
	testkit.Must(t, err)
	_, err = provider.UpTo(t.Context(), 2)
	testkit.Must(t, err)
	_, err = to.Exec(`DELETE FROM bayesd_head`)
	testkit.Must(t, err)
	for _, table := range []string{"bayesd_head", "bayesd_journal", "bayesd_keys"} {
		copyTable(t, from, to, table)
	}
	testFixture(t, url)
}

func copyTable(t *testing.T, from, to *sql.DB, table string) {
	rows, err := from.Query("SELECT * FROM " + table)
	testkit.Must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	testkit.Must(t, err)
	values, places, marks := make([]any, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range columns {
		places[i], marks[i] = &values[i], fmt.Sprint("$", i+1)
	}
	for rows.Next() {
		testkit.Must(t, rows.Scan(places...))
		_, err := to.Exec(fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, strings.Join(marks, ", ")), values...)
		testkit.Must(t, err)
	}
	testkit.Must(t, rows.Err())
}

func testFixture(t *testing.T, location string) {
	s := open(t, location)
	s.scriptHasRun()
	s.holds("copy", 1, 3, 2, 1.5)
	s.holdsFit("copy", model.FitStatus{Version: 1, Converged: true, Stale: true})
	if result, err := s.Commit(t.Context(), script[4]); err != nil || !result.Repeated || string(result.Receipt) != "4" {
		t.Errorf("a repeat gave %+v, %v", result, err)
	}
	s.do("gone", edit.Create(die(2)))
	s.restart().holds("gone", 3, 0, 0)
}
