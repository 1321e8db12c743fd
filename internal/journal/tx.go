package journal

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// ErrUncertain marks a commit that may or may not have happened.
var ErrUncertain = errors.New("the outcome of a commit is unknown")

// Tx holds the right to append to the journal, which one transaction on all
// servers has at a time. For "memory", the caller must see to that.
type Tx struct {
	journal *Journal
	session *session // nil for "memory"
	head    head
}

// Begin waits for the right to append. The Tx must be closed.
func (j *Journal) Begin() (*Tx, error) {
	tx := &Tx{journal: j}
	if !j.Durable() {
		return tx, nil
	}
	tx.session = j.session(context.Background(), j.writes)
	// Each statement after the lock must see what its last holder committed.
	err := tx.session.begin(&sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err == nil {
		tx.head, err = tx.session.readHead(j.forUpdate)
	}
	if err != nil {
		tx.Close()
		return nil, err
	}
	return tx, nil
}

// Close ends the transaction, without effect unless it was committed.
func (tx *Tx) Close() {
	if tx.session != nil {
		tx.session.close()
	}
}

// Read is a Reader of all that precedes the transaction's own entries.
func (tx *Tx) Read(after Position, visit func(Entry) error) (Position, error) {
	if tx.session == nil {
		return after, nil
	}
	return tx.head.end(), tx.session.readEntries(tx.head, after, visit)
}

// Receipts returns the receipts that some idempotency keys have.
func (tx *Tx) Receipts(keys []string) (map[string]Receipt, error) {
	if tx.session == nil {
		return tx.journal.memory.find(keys), nil
	}
	return tx.session.findReceipts(keys)
}

// Commit durably appends entries, at most one per model, and sets their Seq. It sets
// the receipts of keys, and returns the new end of the journal. After any error but
// ErrUncertain, none of that has happened.
func (tx *Tx) Commit(entries []Entry, receipts map[string]Receipt) (Position, error) {
	j := tx.journal
	if tx.session == nil {
		j.memory.set(receipts)
		return Position{}, nil
	}
	if err := tx.append(entries); err != nil {
		return Position{}, err
	}
	if err := tx.session.storeReceipts(receipts); err != nil {
		return Position{}, err
	}
	err := tx.session.commit()
	tx.Close()
	if err != nil {
		err = j.settle(err, func(later *Tx) (bool, error) {
			if len(entries) > 0 {
				return later.head.includes(tx.head.end())
			}
			return later.hasReceipts(receipts)
		})
	}
	return tx.head.end(), err
}

// settle finds out whether a COMMIT that ended in an error took effect, and returns nil if it did.
// It takes the lock first, and so waits until the transaction in doubt has ended one way or the other.
func (j *Journal) settle(cause error, tookEffect func(later *Tx) (bool, error)) error {
	deadline := time.Now().Add(patience / 2)
	for ; j.shared && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		later, err := j.Begin()
		if err != nil {
			continue
		}
		committed, err := tookEffect(later)
		later.Close()
		if err == nil && committed {
			return nil
		}
		if err == nil {
			return cause
		}
	}
	return fmt.Errorf("%w: %w", ErrUncertain, cause)
}

func (tx *Tx) hasReceipts(receipts map[string]Receipt) (bool, error) {
	found, err := tx.Receipts(slices.Collect(maps.Keys(receipts)))
	return maps.EqualFunc(found, receipts, func(a, b Receipt) bool {
		return bytes.Equal(a.Fingerprint, b.Fingerprint) && bytes.Equal(a.Body, b.Body)
	}), err
}
