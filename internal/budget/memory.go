package budget

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bayesd/bayesd/internal/model"
)

// FreeBytes is what an account may hold outside the pool, so that cheap requests never wait.
const FreeBytes = 2 << 20

// holderPatience is how long an account that holds memory waits for more, since it keeps others waiting meanwhile.
const holderPatience = 5 * time.Second

// Reservation is memory that an account holds. The zero value holds nothing.
type Reservation struct {
	account *Account
	bytes   int64
}

// Reserve waits until the pool has room for so many bytes more. It fails with
// TooComplex if the account could never have them, and with Busy if others hold them.
func Reserve(ctx context.Context, bytes int64) (Reservation, error) {
	var reservation Reservation
	err := reservation.Grow(ctx, bytes)
	return reservation, err
}

// Grow adds to a reservation as Reserve does. After a failure it holds what it held.
func (r *Reservation) Grow(ctx context.Context, bytes int64) error {
	turn := turnOf(ctx)
	if turn == nil || bytes <= 0 {
		return nil
	}
	if r.account == nil {
		r.account = turn.account
		r.account.active.Store(true)
	}
	if err := r.account.pool.memory.take(ctx, r.account, bytes); err != nil {
		return err
	}
	r.bytes += bytes
	return nil
}

// Bytes returns what the reservation holds.
func (r *Reservation) Bytes() int64 { return r.bytes }

// Release gives the memory back. Calling it again does nothing.
func (r *Reservation) Release() {
	if r.bytes > 0 {
		r.account.pool.memory.give(r.account, r.bytes)
	}
	*r = Reservation{}
}

// Cached is memory that outlives the request that filled it.
type Cached struct {
	memory *memory
	bytes  int64
	evict  func()
	place  *list.Element // nil once it is given back
}

// Cache counts memory until it is released, or until a reservation needs the
// room. Then evict is called, on a goroutine of its own, to drop the references
// to it. If there is no room, Cache returns nil and nothing may be kept.
func Cache(ctx context.Context, bytes int64, evict func()) *Cached {
	turn := turnOf(ctx)
	if turn == nil {
		return &Cached{}
	}
	m := &turn.account.pool.memory
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(m.waiters) > 0 || !m.makeRoom(bytes) {
		return nil
	}
	cached := &Cached{memory: m, bytes: bytes, evict: evict}
	cached.place = m.caches.PushBack(cached)
	m.cached += bytes
	return cached
}

// Release stops counting the memory, without a call of evict. It may be called again, and on nil.
func (c *Cached) Release() {
	if c == nil || c.memory == nil {
		return
	}
	c.memory.mutex.Lock()
	defer c.memory.mutex.Unlock()
	c.memory.uncache(c)
}

type memory struct {
	limits Limits

	mutex            sync.Mutex
	reserved, cached int64
	waiters          []*memoryWaiter   // those that hold memory, then the others, oldest first
	caches           list.List         // of *Cached, oldest first
	spare            map[*Account]bool // the Spare accounts that hold some of the pool
	leader           *Account          // of those that gather; nil until they are crowded
	relief           chan struct{}     // for the others; nil if none waits
}

type memoryWaiter struct {
	account *Account
	bytes   int64
	outcome chan error // gets one value when it leaves the queue other than by withdraw
}

// charge returns the part of an account's bytes that the pool counts.
func charge(held int64) int64 { return max(held-FreeBytes, 0) }

func (m *memory) take(ctx context.Context, account *Account, bytes int64) error {
	waiter, err := m.takeOrQueue(account, bytes)
	if waiter == nil {
		return err
	}
	Idle(ctx)
	patience := time.NewTicker(holderPatience)
	defer patience.Stop()
	for {
		select {
		case err := <-waiter.outcome:
			return err
		case <-ctx.Done():
			return m.withdraw(waiter, ctx.Err())
		case <-patience.C:
			if m.holds(account) {
				return m.withdraw(waiter, errMemoryBusy)
			}
		}
	}
}

var errMemoryBusy = model.Errorf(model.Busy, "other requests hold the memory that this one needs; try again shortly")

var errGaveWay = model.Errorf(model.Busy, "this work gave way to another that needed its memory; try again shortly")

// takeOrQueue returns no waiter if the matter is settled.
func (m *memory) takeOrQueue(account *Account, bytes int64) (*memoryWaiter, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if bytes > m.limits.Bytes-charge(account.held)+FreeBytes || charge(account.held+bytes) > m.limits.Bytes {
		needed := uint64(account.held) + uint64(bytes)
		return nil, model.Errorf(model.TooComplex,
			"this needs at least %s of memory, and the limit for all work together is %s (--max-total-query-bytes)",
			humanize.IBytes(needed), humanize.IBytes(uint64(m.limits.Bytes)))
	}
	if m.grant(account, bytes, len(m.waiters) == 0) {
		return nil, nil
	}
	if account.class == Spare {
		return nil, errMemoryBusy
	}
	for spare := range m.spare {
		spare.stop(errGaveWay)
	}
	if len(m.waiters) >= m.limits.Waiting {
		return nil, errMemoryBusy
	}
	waiter := &memoryWaiter{account: account, bytes: bytes, outcome: make(chan error, 1)}
	place := len(m.waiters)
	if charge(account.held) > 0 { // ahead of newcomers, who would take what it needs to finish
		place = 0
	}
	m.waiters = slices.Insert(m.waiters, place, waiter)
	m.breakDeadlock()
	return waiter, nil
}

// grant gives the bytes if there is room. Newcomers are served in order, but an
// account that holds memory goes ahead, since it gives none back until it is done.
func (m *memory) grant(account *Account, bytes int64, firstInLine bool) bool {
	if account.closed {
		return true
	}
	more := charge(account.held+bytes) - charge(account.held)
	if more > 0 {
		mayTake := firstInLine || charge(account.held) > 0 && account.class != Spare
		if !mayTake || !m.makeRoom(more) {
			return false
		}
	}
	account.held += bytes
	m.reserved += more
	if account.class == Spare && more > 0 {
		m.spare[account] = true
	}
	return true
}

// makeRoom evicts the oldest caches until the bytes fit, if that can make them fit.
func (m *memory) makeRoom(bytes int64) bool {
	if m.reserved+bytes > m.limits.Bytes {
		return false
	}
	for m.reserved+m.cached+bytes > m.limits.Bytes {
		oldest := m.caches.Front().Value.(*Cached)
		m.uncache(oldest)
		go oldest.evict()
	}
	return true
}

func (m *memory) uncache(c *Cached) {
	if c.place != nil {
		m.caches.Remove(c.place)
		m.cached -= c.bytes
		c.place = nil
	}
}

func (m *memory) holds(account *Account) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return charge(account.held) > 0
}

// withdraw returns the cause, unless the waiter has had its outcome meanwhile.
func (m *memory) withdraw(waiter *memoryWaiter, cause error) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	place := slices.Index(m.waiters, waiter)
	if place < 0 {
		return <-waiter.outcome
	}
	m.waiters = slices.Delete(m.waiters, place, place+1)
	m.serveWaiters()
	return cause
}

func (m *memory) give(account *Account, bytes int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.lower(account, max(account.held-bytes, 0))
}

func (m *memory) close(account *Account) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	account.closed = true
	if m.leader == account {
		m.leader = nil
	}
	m.lower(account, 0)
}

func (m *memory) lower(account *Account, held int64) {
	m.reserved -= charge(account.held) - charge(held)
	account.held = held
	if charge(held) == 0 {
		delete(m.spare, account)
	}
	m.relieve()
	m.serveWaiters()
}

func (m *memory) serveWaiters() {
	left := m.waiters[:0]
	for _, waiter := range m.waiters {
		if m.grant(waiter.account, waiter.bytes, len(left) == 0) {
			waiter.outcome <- nil
		} else {
			left = append(left, waiter)
		}
	}
	clear(m.waiters[len(left):])
	m.waiters = left
	m.breakDeadlock()
}

// breakDeadlock refuses the account that holds least, if all that hold memory wait for more.
func (m *memory) breakDeadlock() {
	if len(m.waiters) == 0 {
		return
	}
	var least *Account
	stuck, counted := int64(0), map[*Account]bool{}
	for _, waiter := range m.waiters {
		account := waiter.account
		if charge(account.held) == 0 || counted[account] {
			continue
		}
		counted[account] = true
		stuck += charge(account.held)
		if least == nil || account.held < least.held {
			least = account
		}
	}
	if least == nil || stuck < m.reserved {
		return
	}
	refused := func(waiter *memoryWaiter) bool { return waiter.account == least }
	for _, waiter := range m.waiters {
		if refused(waiter) {
			waiter.outcome <- errMemoryBusy
		}
	}
	m.waiters = slices.DeleteFunc(m.waiters, refused)
}
