package journal

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Position is a place in the sequence of entries. The zero value is before the first.
type Position struct {
	seq int64
	// run tells this place from one of the same number in a history that a restore
	// or a failover has discarded. It is 0 for an entry of schema 1.
	run uint64
}

// head is the one row that says where the journal ends. Writers lock it.
type head struct {
	// id grows with each write. While a backup holds a snapshot, PostgreSQL keeps every old
	// version of the row, and would otherwise have to pass them all to find the newest.
	id        int64
	seq, rows int64
	// runs has the end of each recent run, the newest first. A run is commits of one
	// server, each made on a history that held all its earlier ones.
	runs []Position
}

const (
	// keptRuns bounds the head. A reader whose run has dropped out must read from the start.
	keptRuns = 64
	runBytes = 16
)

func (h *head) end() Position {
	if len(h.runs) == 0 {
		return Position{seq: h.seq}
	}
	return Position{h.seq, h.runs[0].run}
}

// follows reports whether the journal is known to have passed through a position.
func (h *head) follows(p Position) bool {
	return p.seq == 0 || p == h.end() ||
		p.seq <= h.seq && slices.ContainsFunc(h.runs, func(end Position) bool { return end.run == p.run && end.seq >= p.seq })
}

// includes reports whether the server that signed a position did commit it.
func (h *head) includes(signed Position) (bool, error) {
	if slices.Contains(h.runs, signed) {
		return true, nil
	}
	if len(h.runs) == keptRuns && h.runs[keptRuns-1].seq >= signed.seq {
		return false, errors.New("too many servers have written since")
	}
	return false, nil
}

// sign makes the head's number the end of this server's run, and returns that end.
// It begins a new run unless the server's previous attempt is in the journal.
func (h *head) sign(previous Position) Position {
	end := Position{h.seq, rand.Uint64()}
	if at := slices.Index(h.runs, previous); at >= 0 {
		end.run, h.runs = previous.run, slices.Delete(h.runs, at, at+1)
	}
	h.runs = slices.Insert(h.runs[:min(len(h.runs), keptRuns-1)], 0, end)
	return end
}

func (s *session) readHead(suffix string) (h head, err error) {
	var runs []byte
	found := false
	err = s.query(func(rows *sql.Rows) error {
		found = true
		return rows.Scan(&h.id, &h.seq, &h.rows, &runs)
	}, `SELECT id, seq, row_count, runs FROM bayesd_head ORDER BY id DESC LIMIT 1`+suffix)
	if err == nil && !found {
		err = fmt.Errorf("%w: the table bayesd_head is empty", ErrCorrupt)
	}
	for ; len(runs) >= runBytes; runs = runs[runBytes:] {
		h.runs = append(h.runs, Position{int64(binary.LittleEndian.Uint64(runs)), binary.LittleEndian.Uint64(runs[8:])})
	}
	return h, err
}

func (s *session) writeHead(h head, suffix string) error {
	runs := make([]byte, 0, runBytes*len(h.runs))
	for _, end := range h.runs {
		runs = binary.LittleEndian.AppendUint64(runs, uint64(end.seq))
		runs = binary.LittleEndian.AppendUint64(runs, end.run)
	}
	_, err := s.exec(`UPDATE bayesd_head SET id = $1, seq = $2, row_count = $3, runs = $4 WHERE id = $5`+suffix,
		h.id%math.MaxInt32+1, h.seq, h.rows, runs, h.id)
	return err
}
