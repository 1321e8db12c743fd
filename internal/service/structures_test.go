package service

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/job"
)

func (f *fixture) jobOf(receipt wire.Receipt, err error) (answer job.Job) {
	f.t.Helper()
	f.must(err)
	f.must(json.Unmarshal(receipt.Body, &answer))
	return answer
}

func TestAQueuedSearchHoldsItsRowsUntilItEnds(t *testing.T) {
	f := open(t, "memory", func(l *Limits) { l.RunningJobs = 1 })
	f.blockFits("other")
	ctx, account := f.Begin(t.Context())
	rows := csv("X,Y\n" + strings.Repeat("0,1\n", 1<<20))
	queued := f.jobOf(f.FindStructure(ctx, Terms{Wait: new(time.Duration)}, rows, &wire.StructureParams{}))
	account.Close()
	if held := f.pool.Stats().ReservedBytes; held < 2<<20 {
		t.Errorf("%d bytes are reserved for 4 MiB of rows", held)
	}
	_, err := f.CancelJob(t.Context(), Terms{}, queued.ID)
	f.must(err)
	if held := f.pool.Stats().ReservedBytes; held != 0 {
		t.Errorf("%d bytes are still reserved", held)
	}
}

func TestAReadersSearchIsNoJob(t *testing.T) {
	f := open(t, filepath.Join(t.TempDir(), "bayesd.db"), func(l *Limits) { l.RunningJobs = 1 })
	f.blockFits("other")
	terms := Terms{ReadOnly: true, Wait: new(time.Duration)}
	found := f.jobOf(f.FindStructure(t.Context(), terms, csv(completeRows), &wire.StructureParams{}))
	if found.State != job.Done || !strings.Contains(string(found.Result), `"network"`) {
		t.Errorf("got %+v", found)
	}
	list, err := f.Jobs(t.Context())
	if err != nil || len(list.Jobs) != 1 {
		t.Errorf("the jobs are %+v, %v", list.Jobs, err)
	}
}
