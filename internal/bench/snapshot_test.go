package bench

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// BenchmarkCommitDuringABackup has one writer commit while a snapshot is held, as pg_dump holds one.
// Run it with -benchtime 10000x, and compare the first tenth of the commits with the last.
func BenchmarkCommitDuringABackup(b *testing.B) {
	postgres := pgtest.Start(b)
	s := servertest.Start(b, servertest.Options{DB: postgres.URL})
	s.Do(servertest.Request{Method: "POST", Path: "/v1/models",
		Body: `{"name": "m", "nodes": [{"name": "X", "states": ["a", "b"]}]}`})
	backup, err := pgx.Connect(b.Context(), postgres.URL)
	testkit.Must(b, err)
	defer backup.Close(b.Context())
	_, err = backup.Exec(b.Context(), `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM bayesd_head`)
	testkit.Must(b, err)

	ends := []time.Time{time.Now()}
	for b.Loop() {
		s.Do(servertest.Request{Method: "POST", Path: "/v1/models/m/samples", Body: "X\na\n", ContentType: "text/csv"})
		ends = append(ends, time.Now())
	}
	tenth, last := max(b.N/10, 1), len(ends)-1
	b.ReportMetric(float64(tenth)/ends[tenth].Sub(ends[0]).Seconds(), "first-commits/s")
	b.ReportMetric(float64(tenth)/ends[last].Sub(ends[last-tenth]).Seconds(), "last-commits/s")
}
