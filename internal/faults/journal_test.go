package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/pgtest"
	"github.com/bayesd/bayesd/internal/servertest"
	"github.com/bayesd/bayesd/internal/testkit"
)

func patch(body string) servertest.Request {
	return servertest.Request{Method: http.MethodPatch, Path: modelURL, Body: body}
}

func TestReceiptsOfPatchesStayNearTheSizeOfTheModel(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "bayesd.db")
	s := servertest.Start(t, servertest.Options{DB: path})
	nodes := make([]string, 2000)
	for i := range nodes {
		nodes[i] = fmt.Sprintf(`{"name": "N%d", "states": ["a", "b"], "table": [[0.%04d, 0.%04d]]}`, i, i+1, 9999-i)
	}
	size := len(s.Do(create(`{"name": "m", "nodes": [` + strings.Join(nodes, ",") + `]}`)).Body)
	keyed := func(i int) servertest.Request {
		return with(patch(fmt.Sprintf(`{"strength": %d}`, i)), "Idempotency-Key", fmt.Sprint(i))
	}
	first := s.Do(keyed(0))
	for i := range 100 {
		s.Do(keyed(i + 1))
	}
	s.Stop()
	file, err := os.Stat(path)
	testkit.Must(t, err)
	if file.Size() > int64(20*size) {
		t.Errorf("a model of %d bytes and 100 receipts take %d", size, file.Size())
	}
	s.Restart()
	if again := s.Do(keyed(0)); !bytes.Equal(again.Body, first.Body) {
		t.Errorf("the repeat got %.100s, want %.100s", again.Body, first.Body)
	}
}

func TestReplicasWorkThroughPgBouncer(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	url := postgres.ThroughPgBouncer(t, postgres.URL) + "&statement_timeout=60s"
	a, b := servertest.Start(t, servertest.Options{DB: url}), servertest.Start(t, servertest.Options{DB: url})
	a.Do(create(coin))
	b.Do(with(rows("/samples", oneRow), "Bayesd-Min-Version", "1"))
	a.Kill()
	a.Restart()
	a.Do(rows("/samples", oneRow))
	wantRowsOfA(t, a, 2)
}
