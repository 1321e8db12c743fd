package faults

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// A limit on the size of the server's files fails its writes as a full disk does, and needs no privilege.
func TestAFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.Options{})
	s.Do(create(coin))
	var usual unix.Rlimit
	testkit.Must(t, unix.Prlimit(s.Process().Pid, unix.RLIMIT_FSIZE, nil, &usual))
	testkit.Must(t, unix.Prlimit(s.Process().Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 512 << 10, Max: usual.Max}, nil))

	accepted := 0
	for ; accepted < 1000; accepted++ {
		if reply, err := s.Try(rows("/samples", oneRow)); err != nil || reply.Status != http.StatusOK {
			break
		}
	}
	refused := with(rows("/samples", oneRow), "Idempotency-Key", "k")
	wantUnavailable(t, s, refused)
	wantRowsOfA(t, s, accepted)
	if metric(t, s, `bayesd_journal_commits_total{outcome="failed"}`) == 0 {
		t.Error("the metrics show no failed commit")
	}
	tooLargeForMemory := "X,id\n" + strings.Repeat("a,"+strings.Repeat("x", 1000)+"\n", 40_000)
	wantUnavailable(t, s, rows("/predict?keep=id", tooLargeForMemory))

	testkit.Must(t, unix.Prlimit(s.Process().Pid, unix.RLIMIT_FSIZE, &usual, nil))
	s.Do(refused)
	s.Kill()
	s.Restart()
	wantRowsOfA(t, s, accepted+1)
}

var (
	traceLine = regexp.MustCompile(`(?m)^(\d+) +(.*)$`) // a thread and its call
	logWrite  = regexp.MustCompile(`^p?write(64)?\(\d+<.*-wal>`)
	logSync   = regexp.MustCompile(`^f(data)?sync\(\d+<.*-wal>`)
	success   = regexp.MustCompile(`^write\(.*"HTTP/1.1 2`)
)

// durableAnswers says of each 2xx in a trace whether, since the one before,
// SQLite's log was written, and an fsync of it returned after the last write.
func durableAnswers(trace string) (durable []bool) {
	var written, synced bool
	syncing := map[string]bool{} // by thread, since strace splits a call that another thread interrupts
	for _, line := range traceLine.FindAllStringSubmatch(trace, -1) {
		thread, call := line[1], line[2]
		switch {
		case logWrite.MatchString(call):
			written, synced = true, false
		case logSync.MatchString(call) || syncing[thread]:
			syncing[thread] = strings.HasSuffix(call, "<unfinished ...>")
			synced = strings.HasSuffix(call, "= 0")
		case success.MatchString(call):
			durable = append(durable, written && synced)
			written = false
		}
	}
	return durable
}

func TestTheFsyncReturnsBeforeTheAnswerIsWritten(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "trace")
	s := servertest.Start(t, servertest.Options{Under: []string{
		servertest.Tool(t, "strace"), "-D", "-f", "-y", "-o", path,
		"-e", "trace=write,pwrite64,fsync,fdatasync", "-e", "signal=none",
	}})
	changes := []servertest.Request{
		create(coin),
		rows("/samples", oneRow),
		with(rows("/samples", oneRow), "Idempotency-Key", "k"),
		rows("/retractions", oneRow),
		rows("/samples?fade=0.5", oneRow),
		{Method: http.MethodPatch, Path: modelURL, Body: `{"prior": {"alpha": 2}}`},
		{Method: http.MethodPost, Path: modelURL + "/copy", Body: `{"name": "other"}`},
		{Method: http.MethodDelete, Path: modelURL + "/samples"},
		{Method: http.MethodDelete, Path: modelURL},
	}
	for _, change := range changes {
		s.Do(change)
	}
	s.Do(get("/v1/models"))

	var durable []bool // of /readyz, the changes, and the read
	testkit.Eventually(t, "the trace has every answer", func() bool {
		trace, err := os.ReadFile(path)
		testkit.Must(t, err)
		durable = durableAnswers(string(trace))
		return len(durable) == len(changes)+2
	})
	for i, change := range changes {
		if !durable[i+1] {
			t.Errorf("%s %s was answered before an fsync of its change", change.Method, change.Path)
		}
	}
	if durable[len(changes)+1] {
		t.Error("a read wrote to the disk")
	}
}
