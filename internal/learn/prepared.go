package learn

import (
	"context"
	"time"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/learn/gaps"
)

// keptPrepared is how long rows stay prepared for the next fit. That takes much memory, and repays it only in a stream.
const keptPrepared = 10 * time.Second

// prepared holds the Expectation of some rows between fits, since making it costs several
// passes over them. It serves one fit at a time. The zero value is empty.
type prepared struct {
	cache  Cache[detached]
	expiry *time.Timer
}

// detached is an Expectation and the memory that it has not reserved itself.
type detached struct {
	gaps.Expectation
	bytes int64
}

// loan is an Expectation that Close hands back.
type loan struct {
	gaps.Expectation
	handBack func()
}

func (l *loan) Close() {
	if l.handBack != nil {
		l.handBack()
		l.handBack = nil
	}
}

// borrow returns the Expectation, by prepare unless it is held.
func (p *prepared) borrow(ctx context.Context, prepare func() (gaps.Expectation, error)) (gaps.Expectation, error) {
	held := p.cache.Get()
	p.cache.Clear()
	if held == nil {
		expectation, err := prepare()
		if err != nil {
			return nil, err
		}
		held = &detached{Expectation: expectation}
	}
	memory, err := budget.Reserve(ctx, held.bytes)
	if err != nil {
		return nil, err
	}
	return &loan{held.Expectation, func() {
		held.bytes += gaps.Detach(held.Expectation)
		memory.Release()
		p.cache.Put(ctx, held, held.bytes)
		if p.expiry == nil {
			p.expiry = time.AfterFunc(keptPrepared, p.cache.Clear)
		}
		p.expiry.Reset(keptPrepared)
	}}, nil
}
