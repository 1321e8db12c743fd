package budget

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bayesd/bayesd/internal/model"
)

const (
	// slice is how long a goroutine computes before it lets others have a turn. Its first is free.
	slice = 2 * time.Millisecond
	// lease is when a turn ends by itself, so that a goroutine that blocks keeps nobody waiting.
	lease = 25 * time.Millisecond
	// dearAfter is the time on a processor from which an account is dear, and gives way to younger ones.
	dearAfter = 30 * time.Millisecond
)

// Cores returns the number of goroutines among which to divide work. It follows a container's limit.
func Cores() int { return runtime.GOMAXPROCS(0) }

// Yield is for the steps of long work. It waits for the goroutine's next turn on
// a processor if this one is over. It fails if the context has ended, and with
// Busy if the work has turned out dear while the queue for that is full.
func Yield(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if turn := turnOf(ctx); turn != nil {
		return turn.yield(ctx)
	}
	return nil
}

// Admit counts work as dear from its start, or refuses it as Busy. Once it has
// been admitted, Yield fails only if the context ends.
func Admit(ctx context.Context) error {
	if turn := turnOf(ctx); turn != nil {
		return turn.account.admit()
	}
	return nil
}

// Promise keeps Yield and Admit from refusing the work. It is for an answer that has begun,
// and so could only be cut off.
func Promise(ctx context.Context) {
	if turn := turnOf(ctx); turn != nil {
		turn.account.promised.Store(true)
	}
}

// Idle ends the goroutine's turn, before it waits for something else.
func Idle(ctx context.Context) {
	if turn := turnOf(ctx); turn != nil {
		turn.end()
	}
}

// Fork returns a context for another goroutine of the same account, which takes
// turns of its own and calls Idle at its end.
func Fork(ctx context.Context) context.Context {
	parent := turnOf(ctx)
	if parent == nil {
		return ctx
	}
	return context.WithValue(ctx, turnKey{}, &turn{account: parent.account})
}

func (a *Account) admit() error {
	if !a.dear.CompareAndSwap(false, true) {
		return nil
	}
	dear := a.peers().Add(1)
	if a.class == Job || a.promised.Load() || int(dear) <= Cores()+a.pool.processors.queueLimit {
		return nil
	}
	a.peers().Add(-1)
	a.dear.Store(false)
	return model.Errorf(model.Busy, "%d long computations are under way, which is the limit; try again shortly", dear-1)
}

// peers counts the dear accounts with which this one shares a limit.
func (a *Account) peers() *atomic.Int32 {
	if a.class == Spare {
		return &a.pool.processors.spare
	}
	return &a.pool.processors.dear
}

// rank orders the queues for a processor.
type rank int

const (
	young rank = iota
	dear
	spare
	ranks
)

func (a *Account) rank() rank {
	switch {
	case a.class == Spare:
		return spare
	case a.dear.Load():
		return dear
	}
	return young
}

// turn is one goroutine's hold on a processor.
type turn struct {
	account *Account
	began   atomic.Int64               // by clock; 0 until the first Yield
	lease   atomic.Pointer[time.Timer] // gives the processor back; nil without one
}

var started = time.Now()

// clock is never 0, and costs less than time.Now.
func clock() int64 { return int64(time.Since(started)) + 1 }

func (t *turn) yield(ctx context.Context) error {
	now := clock()
	began := t.began.Load()
	if began == 0 && t.account.computed.Load() == 0 {
		t.began.Store(now)
		return nil
	}
	if began != 0 && now-began < int64(slice) {
		return nil
	}
	processors := &t.account.pool.processors
	if began != 0 && t.account.dear.Load() && processors.allTaken() {
		pollNetwork() // while no other goroutine has this turn, and so the thread
	}
	t.end()
	if t.account.computed.Load() > int64(dearAfter) {
		if err := t.account.admit(); err != nil {
			return err
		}
	}
	runtime.Gosched() // to goroutines that take no turns, such as those of cheap requests
	if err := processors.take(ctx, t.account.rank()); err != nil {
		return err
	}
	t.began.Store(clock())
	t.lease.Store(time.AfterFunc(lease, processors.give))
	return nil
}

func (t *turn) end() {
	if began := t.began.Swap(0); began != 0 {
		t.account.computed.Add(min(clock()-began, int64(lease)))
	}
	timer := t.lease.Swap(nil)
	if timer != nil && timer.Stop() {
		t.account.pool.processors.give()
	}
}

// processors lets as many goroutines compute as there are cores. So Go's own
// queues stay short, and a cheap request, which takes no turn, runs at once.
type processors struct {
	queueLimit  int
	dear, spare atomic.Int32

	mutex  sync.Mutex
	taken  int
	queues [ranks][]chan struct{}
}

func (p *processors) take(ctx context.Context, rank rank) error {
	granted := make(chan struct{})
	p.mutex.Lock()
	p.queues[rank] = append(p.queues[rank], granted)
	p.serve()
	p.mutex.Unlock()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if place := slices.Index(p.queues[rank], granted); place >= 0 {
		p.queues[rank] = slices.Delete(p.queues[rank], place, place+1)
	} else {
		p.taken--
		p.serve()
	}
	return ctx.Err()
}

func (p *processors) allTaken() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.taken >= Cores()
}

func (p *processors) give() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.taken--
	p.serve()
}

// serve hands free processors to those that have waited longest in the best rank.
func (p *processors) serve() {
	cores := Cores()
	for rank := range ranks {
		for p.taken < cores && len(p.queues[rank]) > 0 {
			close(p.queues[rank][0])
			p.queues[rank] = slices.Delete(p.queues[rank], 0, 1)
			p.taken++
		}
	}
}
