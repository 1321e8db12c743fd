package journal

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Receipt is what is kept under an idempotency key, for the time of Retention.
type Receipt struct {
	Fingerprint []byte // of the request
	Body        []byte
}

// Recall returns the committed receipt of a key.
func (j *Journal) Recall(ctx context.Context, key string) (receipt Receipt, found bool, err error) {
	var receipts map[string]Receipt
	if j.Durable() {
		s := j.session(ctx, j.reads)
		defer s.close()
		receipts, err = s.findReceipts([]string{key})
	} else {
		receipts = j.memory.find([]string{key})
	}
	receipt, found = receipts[key]
	return receipt, found, err
}

var (
	selectReceipts = newBulk(`SELECT digest, expires, fingerprint, receipt, pieces FROM bayesd_keys
		WHERE digest IN (%s)`, "?", ",")
	upsertReceipts = newBulk(`INSERT INTO bayesd_keys (digest, expires, fingerprint, receipt, pieces) VALUES %s
		ON CONFLICT (digest) DO UPDATE SET expires = excluded.expires, fingerprint = excluded.fingerprint,
			receipt = excluded.receipt, pieces = excluded.pieces`, "(?,?,?,?,?)", ",")
)

// digest stands for a key, which may be long or hold bytes that a text column refuses.
func digest(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:]
}

func (s *session) findReceipts(keys []string) (map[string]Receipt, error) {
	digests, keyOf := make([]any, len(keys)), make(map[string]string, len(keys))
	for i, key := range keys {
		sum := digest(key)
		digests[i], keyOf[string(sum)] = sum, key
	}
	receipts, inPieces := map[string]Receipt{}, map[string][]byte{}
	now := time.Now().UnixMicro()
	err := selectReceipts.query(s, digests, func(rows *sql.Rows) error {
		var sum, pieceDigests []byte
		var expires int64
		var receipt Receipt
		err := rows.Scan(&sum, &expires, &receipt.Fingerprint, &receipt.Body, &pieceDigests)
		if err != nil || expires <= now {
			return err
		}
		key := keyOf[string(sum)]
		receipts[key] = receipt
		if len(pieceDigests) > 0 {
			inPieces[key] = pieceDigests
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for key, pieceDigests := range inPieces {
		body, err := s.joinPieces(pieceDigests)
		if err != nil {
			return nil, err
		}
		receipts[key] = Receipt{receipts[key].Fingerprint, body}
	}
	return receipts, nil
}

func (s *session) storeReceipts(receipts map[string]Receipt) error {
	values := make([]any, 0, 5*len(receipts))
	expires := time.Now().Add(Retention).UnixMicro()
	shared := pieces{}
	for key, receipt := range receipts {
		var pieceDigests []byte
		if len(receipt.Body) > longestWhole {
			pieceDigests, receipt.Body = shared.add(receipt.Body), nil
		}
		values = append(values, digest(key), expires, receipt.Fingerprint, receipt.Body, pieceDigests)
	}
	if err := s.storePieces(shared); err != nil {
		return err
	}
	_, err := upsertReceipts.exec(s, values)
	return err
}

// memoryKeyBytes bounds the receipts of "memory". Beyond it the oldest go before their time.
const memoryKeyBytes = 128 << 20

type memoryKeys struct {
	mu    sync.Mutex
	byAge *simplelru.LRU[string, memoryReceipt]
	room  int
}

type memoryReceipt struct {
	Receipt
	expires time.Time
}

func (r memoryReceipt) size(key string) int {
	const overhead = 200
	return overhead + len(key) + len(r.Fingerprint) + len(r.Body)
}

func newMemoryKeys(bytes int) *memoryKeys {
	m := &memoryKeys{room: bytes}
	// fails only for a size ≤ 0
	m.byAge, _ = simplelru.NewLRU(bytes, func(key string, r memoryReceipt) { m.room += r.size(key) })
	return m
}

func (m *memoryKeys) find(keys []string) map[string]Receipt {
	m.mu.Lock()
	defer m.mu.Unlock()
	receipts := map[string]Receipt{}
	for _, key := range keys {
		if kept, found := m.byAge.Peek(key); found && time.Now().Before(kept.expires) {
			receipts[key] = kept.Receipt
		}
	}
	return receipts
}

func (m *memoryKeys) set(receipts map[string]Receipt) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, receipt := range receipts {
		now := time.Now()
		kept := memoryReceipt{receipt, now.Add(Retention)}
		m.byAge.Remove(key)
		m.room -= kept.size(key)
		for {
			if _, oldest, found := m.byAge.GetOldest(); !found || m.room >= 0 && now.Before(oldest.expires) {
				break
			}
			m.byAge.RemoveOldest()
		}
		m.byAge.Add(key, kept)
	}
}
