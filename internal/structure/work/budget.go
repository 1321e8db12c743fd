package work

import (
	"context"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
)

// cyclesPerYield is about a third of a millisecond.
const cyclesPerYield = 1 << 20

// Pacer yields for one goroutine whose steps are too short, or too unequal, to yield after each.
type Pacer struct{ cycles int }

// Spend notes some work, in about processor cycles, and calls budget.Yield when that is due.
func (p *Pacer) Spend(ctx context.Context, cycles int) error {
	p.cycles += cycles
	if p.cycles < cyclesPerYield {
		return nil
	}
	p.cycles = 0
	return budget.Yield(ctx)
}

// Memory is a reservation that the goroutines of a search share. The zero value holds nothing.
type Memory struct {
	mutex       sync.Mutex
	reservation budget.Reservation
}

// Grow reserves so many bytes more.
func (m *Memory) Grow(ctx context.Context, bytes int) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.reservation.Grow(ctx, int64(bytes))
}

// Cover is for a buffer that is reused: it raises what is held for it to at least so many bytes.
func (m *Memory) Cover(ctx context.Context, held *int, bytes int) error {
	if bytes <= *held {
		return nil
	}
	more := max(bytes-*held, *held/8)
	if err := m.Grow(ctx, more); err != nil {
		return err
	}
	*held += more
	return nil
}

// Release gives everything back.
func (m *Memory) Release() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reservation.Release()
}
