package api

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bayesd/bayesd/internal/model"
)

// smallBody is the size up to which a body is no transfer, and so never waits.
const smallBody = 256 << 10

// transfers bounds the large uploads and answers under way. The budget counts
// their memory; this bounds their temporary files and socket buffers.
type transfers struct {
	places   *semaphore.Weighted
	limit    int
	patience time.Duration
}

func newTransfers(limit int) *transfers {
	return &transfers{semaphore.NewWeighted(int64(limit)), limit, 5 * time.Second}
}

// transfer is one request's place among them.
type transfer struct {
	among *transfers
	held  bool
}

func (t *transfer) begin(ctx context.Context) error {
	if !t.held && !t.among.places.TryAcquire(1) {
		ctx, cancel := context.WithTimeout(ctx, t.among.patience)
		defer cancel()
		if t.among.places.Acquire(ctx, 1) != nil {
			return model.Errorf(model.Busy,
				"%d large uploads and answers are under way, which is the limit; try again shortly", t.among.limit)
		}
	}
	t.held = true
	return nil
}

func (t *transfer) end() {
	if t.held {
		t.among.places.Release(1)
		t.held = false
	}
}
