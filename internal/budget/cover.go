package budget

import (
	"context"
	"sync"
)

// Cover raises a reservation to at least so many bytes. It is for buffers that are reused, and so only grow.
func (r *Reservation) Cover(ctx context.Context, bytes int64) error {
	if bytes <= r.bytes {
		return nil
	}
	return r.Grow(ctx, bytes-r.bytes)
}

// Shared is a reservation that several goroutines add to. The zero value holds nothing.
type Shared struct {
	mutex       sync.Mutex
	reservation Reservation
}

// Grow reserves so many bytes more.
func (s *Shared) Grow(ctx context.Context, bytes int) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.reservation.Grow(ctx, int64(bytes))
}

// Cover raises the part that is held for one buffer to at least so many bytes. It
// grows by an eighth or more, so that the lock is seldom taken.
func (s *Shared) Cover(ctx context.Context, held *int, bytes int) error {
	if bytes <= *held {
		return nil
	}
	more := max(bytes-*held, *held/8)
	if err := s.Grow(ctx, more); err != nil {
		return err
	}
	*held += more
	return nil
}

// Release gives everything back.
func (s *Shared) Release() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reservation.Release()
}
