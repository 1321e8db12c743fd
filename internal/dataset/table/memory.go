package table

import (
	"context"

	"github.com/bayesd/bayesd/internal/budget"
)

// Memory is a reservation for buffers that are reused, and so only grow.
type Memory struct {
	reservation budget.Reservation
	bytes       int
}

// Cover makes the reservation at least so large.
func (m *Memory) Cover(ctx context.Context, bytes int) error {
	if bytes <= m.bytes {
		return nil
	}
	if err := m.reservation.Grow(ctx, int64(bytes-m.bytes)); err != nil {
		return err
	}
	m.bytes = bytes
	return nil
}

// Release gives the memory back.
func (m *Memory) Release() {
	m.reservation.Release()
	m.bytes = 0
}
