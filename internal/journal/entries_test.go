package journal

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bayesd/bayesd/internal/testkit"
)

func entryOf(model string, version int64, kind Kind, data []byte) Entry {
	return Entry{Model: model, Version: version, Kind: kind, Data: data}
}

func (e Entry) text() string { return fmt.Sprintf("%s@%d:%s", e.Model, e.Version, e.Data) }

func wantEntries(t *testing.T, j *Journal, after Position, want ...string) {
	t.Helper()
	var got []string
	_, err := j.Reader(t.Context())(after, func(entry Entry) error {
		got = append(got, entry.text())
		return nil
	})
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("after %v: got %.40q and %v, want %.40q", after, got, err, want)
	}
}

func testCompaction(t *testing.T, j *Journal) {
	wantEntries(t, j, Position{})
	first := commit(t, j, nil, entryOf("a", 1, Checkpoint, []byte("A")), entryOf("b", 1, Checkpoint, []byte("B")))
	commit(t, j, nil, entryOf("a", 2, Changes, []byte("+")), entryOf("b", 3, Changes, []byte("++")))
	wantEntries(t, j, first, "a@2:+", "b@3:++")
	commit(t, j, nil, entryOf("a", 3, Checkpoint, []byte("A++")))
	wantEntries(t, j, first, "b@3:++", "a@3:A++")
	last := commit(t, j, nil, entryOf("b", 4, Deletion, nil))
	wantEntries(t, j, Position{}, "a@3:A++", "b@4:")
	wantEntries(t, j, last)
	if _, err := j.Reader(t.Context())(Position{last.seq + 1, last.run}, nil); !errors.Is(err, ErrRewound) {
		t.Errorf("reading past the end gave %v", err)
	}
}

func testLongEntries(t *testing.T, j *Journal) {
	data := make([]byte, 2*partBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	long, full := entryOf("a", 1, Checkpoint, data), entryOf("b", 1, Checkpoint, data[:partBytes])
	first := commit(t, j, nil, entryOf("c", 1, Deletion, nil))
	if end := commit(t, j, nil, long, full); end.seq != first.seq+4 {
		t.Errorf("the entries took %d rows, want 4", end.seq-first.seq)
	}
	wantEntries(t, j, first, long.text(), full.text())
	_, err := j.exec(t.Context(), `DELETE FROM bayesd_journal WHERE parts_left = 1`)
	testkit.Must(t, err)
	if _, err := j.Reader(t.Context())(first, func(Entry) error { return nil }); !errors.Is(err, ErrCorrupt) {
		t.Errorf("a missing part gave %v", err)
	}
}

func testManyEntries(t *testing.T, j *Journal) {
	const count = 255 // needs statements of every size
	for version := range int64(2) {
		var entries []Entry
		var texts, keys []string
		receipts := map[string]Receipt{}
		for i := range count {
			entry := entryOf(fmt.Sprint("m", i), version+1, Checkpoint, fmt.Append(nil, i))
			entries, texts, keys = append(entries, entry), append(texts, entry.text()), append(keys, entry.Model)
			receipts[entry.Model] = Receipt{Body: []byte(entry.text())}
		}
		commit(t, j, receipts, entries...)
		wantEntries(t, j, Position{}, texts...)
		tx, err := j.Begin()
		testkit.Must(t, err)
		found, err := tx.Receipts(keys)
		tx.Close()
		for i, key := range keys {
			if err != nil || string(found[key].Body) != texts[i] {
				t.Fatalf("%s has the receipt %q (%v), want %q", key, found[key].Body, err, texts[i])
			}
		}
	}
}
