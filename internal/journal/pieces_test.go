package journal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/testkit"
)

func testLongReceipts(t *testing.T, j *Journal) {
	random := rand.New(rand.NewPCG(1, 2))
	var body []byte
	for len(body) < 200_000 {
		body = fmt.Append(body, random.Float64(), ",")
	}
	bodies := [][]byte{bytes.Repeat([]byte("0"), 3*longestPiece)}
	for range 20 {
		body = slices.Insert(slices.Clone(body), random.IntN(len(body)), []byte("an insertion")...)
		bodies = append(bodies, body)
	}
	for i, body := range bodies {
		commit(t, j, map[string]Receipt{fmt.Sprint(i): {[]byte("request"), body}})
	}
	storedAt := func(now time.Time) (size int) {
		testkit.Must(t, j.sweep(t.Context(), now))
		testkit.Must(t, j.reads.db.QueryRow(`SELECT coalesce(sum(length(data)), 0) FROM bayesd_pieces`).Scan(&size))
		return size
	}
	if size := storedAt(time.Now().Add(Retention - time.Minute)); size > 2*len(body) {
		t.Errorf("20 receipts of %d bytes take %d", len(body), size)
	}
	for i, body := range bodies {
		got, _, err := j.Recall(t.Context(), fmt.Sprint(i))
		if err != nil || !bytes.Equal(got.Body, body) || string(got.Fingerprint) != "request" {
			t.Fatalf("receipt %d has %d bytes (%v), want %d", i, len(got.Body), err, len(body))
		}
	}
	if size := storedAt(time.Now().Add(Retention + 3*time.Hour)); size != 0 {
		t.Errorf("%d bytes outlive the receipts", size)
	}
}
