package journal

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// Entry is one record of the journal, which orders the entries of all models in one sequence.
type Entry struct {
	Model   string
	Version int64 // of the model after the entry
	Kind    Kind
	Data    []byte

	Seq      int64 // the number of its first row, once it is stored
	Replaces int64 // when it is appended: no entry that it removes has a lower Seq
}

// Kind says what an entry holds. The numbers are stored.
type Kind int

// Appending a Checkpoint or a Deletion removes its model's earlier entries. A
// reader that has missed those loses nothing, since it finds the later one.
const (
	Changes    Kind = 1 // a run of changes to the model's previous entry
	Checkpoint Kind = 2 // the whole model
	Deletion   Kind = 3 // nothing but the name's last version
	Retired    Kind = 4 // of no model: the last versions of all deleted names. It also removes every Deletion
)

var (
	// ErrCorrupt marks stored data that is not what was written.
	ErrCorrupt = errors.New("the database is corrupt")
	// ErrRewound means that the reader's position is not in the journal's history, as after a
	// restore, or too old to tell. Reading from the start is right in both cases.
	ErrRewound = errors.New("the database's history does not include the state that was last read")
)

// partBytes bounds the data in one row, since databases limit the size of a value.
const partBytes = 4 << 20

// part is one row of the journal.
type part struct {
	Entry
	seq  int64
	left int // rows that follow with more of the entry's data
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (p *part) checksum() int64 {
	header := make([]byte, 0, 32+len(p.Model))
	for _, n := range [...]int64{p.seq, p.Version, int64(p.Kind), int64(p.left)} {
		header = binary.LittleEndian.AppendUint64(header, uint64(n))
	}
	return int64(crc32.Update(crc32.Checksum(append(header, p.Model...), castagnoli), castagnoli, p.Data))
}

// Reader visits the entries after a position, in order and as of one moment, and
// returns the position of the last. After an error, discard what it visited.
type Reader func(after Position, visit func(Entry) error) (Position, error)

// Reader reads committed entries without keeping writers waiting.
func (j *Journal) Reader(ctx context.Context) Reader {
	return func(after Position, visit func(Entry) error) (Position, error) {
		if !j.Durable() {
			return after, nil
		}
		s := j.session(ctx, j.reads)
		defer s.close()
		if err := s.begin(&sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}); err != nil {
			return Position{}, err
		}
		h, err := s.readHead("")
		if err != nil {
			return Position{}, err
		}
		return h.end(), s.readEntries(h, after, visit)
	}
}

func (s *session) readEntries(h head, after Position, visit func(Entry) error) error {
	if !h.follows(after) {
		return ErrRewound
	}
	if h.seq == after.seq && after.seq > 0 {
		return nil
	}
	last, count := part{seq: after.seq}, int64(0)
	err := s.query(func(rows *sql.Rows) error {
		next, err := scanPart(rows, &last)
		last = next
		count++
		if err != nil || last.left > 0 {
			return err
		}
		return visit(last.Entry)
	}, `SELECT seq, model, version, kind, parts_left, checksum, data FROM bayesd_journal
		WHERE seq > $1 ORDER BY seq`, after.seq)
	if err == nil && (last.seq != h.seq || after.seq == 0 && count != h.rows) {
		err = fmt.Errorf("%w: the journal should have %d rows up to number %d, but %d were read, up to number %d",
			ErrCorrupt, h.rows, h.seq, count, last.seq)
	}
	return err
}

// scanPart verifies a row, and puts the data of its entry's earlier parts before its own.
func scanPart(rows *sql.Rows, previous *part) (p part, err error) {
	var checksum int64
	if err := rows.Scan(&p.seq, &p.Model, &p.Version, &p.Kind, &p.left, &checksum, &p.Data); err != nil {
		return p, fmt.Errorf("reading the journal after row %d: %w", previous.seq, err)
	}
	if checksum != p.checksum() {
		return p, fmt.Errorf("%w: row %d of the journal, of the model %q, does not match its checksum", ErrCorrupt, p.seq,
			p.Model)
	}
	p.Seq = p.seq
	if previous.left > 0 {
		if p.seq != previous.seq+1 {
			return p, fmt.Errorf("%w: row %d of the journal, of the model %q, is missing", ErrCorrupt, previous.seq+1,
				previous.Model)
		}
		p.Seq, p.Data = previous.Seq, append(previous.Data, p.Data...)
	}
	return p, nil
}

var (
	deleteEntries = newBulk(`DELETE FROM bayesd_journal WHERE %s`, "(model = ? AND seq >= ?)", " OR ")
	insertParts   = newBulk(`INSERT INTO bayesd_journal (seq, model, version, kind, parts_left, checksum, data)
		VALUES %s`, "(?,?,?,?,?,?,?)", ",")
)

// removeSuperseded returns the number of rows that it deleted. Entry.Replaces spares it
// the rows deleted earlier, which PostgreSQL keeps while a backup holds a snapshot.
func (s *session) removeSuperseded(entries []Entry) (int64, error) {
	var superseded []any
	var deletions int64
	for _, entry := range entries {
		if entry.Kind != Changes {
			superseded = append(superseded, entry.Model, entry.Replaces)
		}
		if entry.Kind == Retired {
			var err error
			deletions, err = s.exec(`DELETE FROM bayesd_journal WHERE kind = $1 AND seq >= $2`, int64(Deletion), entry.Replaces)
			if err != nil {
				return 0, err
			}
		}
	}
	deleted, err := deleteEntries.exec(s, superseded)
	return deletions + deleted, err
}

// append writes entries, at most one per model, after the locked head.
func (tx *Tx) append(entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	deleted, err := tx.session.removeSuperseded(entries)
	if err != nil {
		return err
	}
	var values []any
	for i, entry := range entries {
		entries[i].Seq = tx.head.seq + 1
		rest := entry.Data
		for left := max(len(rest)-1, 0) / partBytes; left >= 0; left-- {
			tx.head.seq++
			p := part{entry, tx.head.seq, left}
			p.Data = rest[:min(len(rest), partBytes)]
			values = append(values, p.seq, p.Model, p.Version, int64(p.Kind), int64(left), p.checksum(), p.Data)
			rest = rest[len(p.Data):]
		}
	}
	inserted, err := insertParts.exec(tx.session, values)
	if err != nil {
		return err
	}
	tx.head.rows += inserted - deleted
	j := tx.journal
	j.signing.Lock()
	j.signed = tx.head.sign(j.signed)
	j.signing.Unlock()
	return tx.session.writeHead(tx.head, j.notify)
}
