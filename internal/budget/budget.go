// Package budget shares the memory and the processors of a process among its
// requests and jobs. Each of those has an Account in its context, so that any
// code can reserve memory, take turns and be cancelled in the same way. Under a
// context without an account nothing is limited.
package budget

import (
	"context"
	"sync/atomic"
)

// Limits is what a Pool has to share.
type Limits struct {
	Bytes   int64 // of all reservations and caches together
	Waiting int   // accounts that may wait for memory, and dear ones beyond one per processor; more are Busy
}

// Pool is the budget of a process. It is safe for concurrent use.
type Pool struct {
	memory     memory
	processors processors
}

// NewPool returns a pool with nothing in use.
func NewPool(limits Limits) *Pool {
	return &Pool{
		memory:     memory{limits: limits, spare: map[*Account]bool{}},
		processors: processors{queueLimit: limits.Waiting},
	}
}

// Stats is what a Pool has handed out.
type Stats struct {
	ReservedBytes, CachedBytes int64
	WaitingForMemory           int
	Dear                       int // accounts that share the processors
}

// Stats returns the current figures.
func (p *Pool) Stats() Stats {
	p.memory.mutex.Lock()
	defer p.memory.mutex.Unlock()
	return Stats{
		ReservedBytes:    p.memory.reserved,
		CachedBytes:      p.memory.cached,
		WaitingForMemory: len(p.memory.waiters),
		Dear:             int(p.processors.dear.Load() + p.processors.spare.Load()),
	}
}

// Class says how an account competes for the processors.
type Class uint8

const (
	// Request is refused as Busy when it turns out dear while the queue is full.
	Request Class = iota
	// Job has come through a queue of its own, and is not refused a processor.
	Job
	// Spare is a Request that has only what nothing else wants. It computes last and
	// never waits for memory, and its context ends with a Busy cause if another has to.
	Spare
)

// Account is what one request or job holds. It is safe for concurrent use.
type Account struct {
	pool  *Pool
	class Class
	turn  turn // of the goroutine that opened it

	held   int64 // guarded by the memory's mutex, as is closed
	closed bool
	active atomic.Bool // it has reserved something

	computed atomic.Int64 // nanoseconds on a processor
	dear     atomic.Bool
	promised atomic.Bool // it is not refused a processor

	stop context.CancelCauseFunc // of a Spare
}

type turnKey struct{}

// Open returns a context with a new account, which the caller must close.
func (p *Pool) Open(ctx context.Context, class Class) (context.Context, *Account) {
	account := &Account{pool: p, class: class}
	account.turn.account = account
	if class == Spare {
		ctx, account.stop = context.WithCancelCause(ctx)
	}
	return context.WithValue(ctx, turnKey{}, &account.turn), account
}

// Close gives back all that the account still holds.
func (a *Account) Close() {
	a.turn.end()
	if a.dear.Swap(false) {
		a.peers().Add(-1)
	}
	if a.stop != nil {
		a.stop(nil)
	}
	if a.active.Load() {
		a.pool.memory.close(a)
	}
}

// turnOf returns nil if the context has no account.
func turnOf(ctx context.Context) *turn {
	found, _ := ctx.Value(turnKey{}).(*turn)
	return found
}
