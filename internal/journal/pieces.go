package journal

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// A receipt may be a whole model, and mostly equal to the one before. So a long
// one is cut into pieces, each of which is stored once under its digest.

const (
	shortestPiece = 1 << 10
	longestPiece  = 16 << 10
	longestWhole  = 4 << 10 // a longer receipt is stored in pieces
)

// pieceLength returns where the first piece ends. That depends only on the 64
// bytes before it, so the cuts after an insertion fall where they fell before.
func pieceLength(data []byte) int {
	const mixer, cutBits = 0x9E3779B97F4A7C15, 10
	data = data[:min(len(data), longestPiece)]
	var hash uint64
	for i, b := range data {
		hash = hash<<1 + (uint64(b)+1)*mixer
		if i >= shortestPiece && hash>>(64-cutBits) == 0 {
			return i + 1
		}
	}
	return len(data)
}

// pieces is data by its digest.
type pieces map[[sha256.Size]byte][]byte

// add cuts up a receipt, and returns the digests of its pieces, end to end.
func (p pieces) add(receipt []byte) (digests []byte) {
	for len(receipt) > 0 {
		piece := receipt[:pieceLength(receipt)]
		sum := sha256.Sum256(piece)
		p[sum] = piece
		digests = append(digests, sum[:]...)
		receipt = receipt[len(piece):]
	}
	return digests
}

// A piece outlives its last receipt by one to two hours, so it is rewritten at most once an hour.
var (
	upsertPieces = newBulk(`INSERT INTO bayesd_pieces (digest, expires, data) VALUES %s
		ON CONFLICT (digest) DO UPDATE SET expires = excluded.expires
		WHERE bayesd_pieces.expires < excluded.expires - 3600000000`, "(?,?,?)", ",")
	selectPieces = newBulk(`SELECT digest, data FROM bayesd_pieces WHERE digest IN (%s)`, "?", ",")
)

func (s *session) storePieces(all pieces) error {
	expires := time.Now().Add(Retention + 2*time.Hour).UnixMicro()
	values := make([]any, 0, 3*len(all))
	for sum, piece := range all {
		values = append(values, sum[:], expires, piece)
	}
	_, err := upsertPieces.exec(s, values)
	return err
}

// joinPieces is the inverse of pieces.add.
func (s *session) joinPieces(digests []byte) ([]byte, error) {
	var wanted []any
	for sum := range slices.Chunk(digests, sha256.Size) {
		wanted = append(wanted, sum)
	}
	found := map[string][]byte{}
	err := selectPieces.query(s, wanted, func(rows *sql.Rows) error {
		var sum, piece []byte
		err := rows.Scan(&sum, &piece)
		found[string(sum)] = piece
		return err
	})
	if err != nil {
		return nil, err
	}
	var receipt []byte
	for sum := range slices.Chunk(digests, sha256.Size) {
		piece := found[string(sum)]
		if piece == nil {
			return nil, fmt.Errorf("%w: a piece of a receipt is missing", ErrCorrupt)
		}
		receipt = append(receipt, piece...)
	}
	return receipt, nil
}
