package score

import (
	"context"
	"encoding/binary"

	"github.com/bayesd/bayesd/internal/graph"
	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/work"
)

// cacheBytes bounds a Cache, which is emptied when it is full.
const cacheBytes = 48 << 20

// Cache holds expanded families, for one goroutine.
type Cache struct {
	*Problem
	Kept []*Family // in the order of their making
	Work int       // that they took

	counters []*Counter // by worker
	byKey    map[string]*Family
	key      []byte
	held     int // bytes
}

// Request names a family.
type Request struct {
	Child   int
	Parents []int
}

// Requests names each family of a graph.
func Requests(dag graph.DAG) []Request {
	requests := make([]Request, len(dag))
	for child, parents := range dag {
		requests[child] = Request{child, parents}
	}
	return requests
}

// AppendKey appends bytes that no other family has.
func (r Request) AppendKey(key []byte) []byte {
	key = binary.LittleEndian.AppendUint16(key, uint16(r.Child))
	for _, parent := range r.Parents {
		key = binary.LittleEndian.AppendUint16(key, uint16(parent))
	}
	return key
}

// NewCache returns an empty cache.
func NewCache(p *Problem) *Cache {
	return &Cache{Problem: p, counters: p.Counters(), byKey: map[string]*Family{}}
}

// Cached returns a family if it is there, and otherwise nil.
func (c *Cache) Cached(r Request) *Family {
	c.key = r.AppendKey(c.key[:0])
	return c.byKey[string(c.key)]
}

func (c *Cache) familyBytes() int { return 300 + 13*c.Nodes }

// makeRoom reserves so many families more, beside those of two graphs, which a search may hold after they have left.
func (c *Cache) makeRoom(ctx context.Context, families int) error {
	return c.Memory.Cover(ctx, &c.held, (len(c.Kept)+families+2*c.Nodes)*c.familyBytes())
}

func (c *Cache) keep(f *Family) {
	if len(c.Kept)*c.familyBytes() > cacheBytes {
		clear(c.byKey)
		c.Kept = nil
	}
	c.byKey[string(f.AppendKey(nil))] = f
	c.Kept = append(c.Kept, f)
	c.Work += f.work
}

// Family expands one family.
func (c *Cache) Family(ctx context.Context, r Request) (*Family, error) {
	if f := c.Cached(r); f != nil {
		return f, nil
	}
	if err := c.makeRoom(ctx, 1); err != nil {
		return nil, err
	}
	f, err := c.counters[0].Expand(ctx, r)
	if err != nil {
		return nil, err
	}
	c.keep(f)
	return f, nil
}

// Families expands many families, on all cores.
func (c *Cache) Families(ctx context.Context, requests []Request, report work.Progress) ([]*Family, error) {
	families := make([]*Family, len(requests))
	var missing []int
	for i, r := range requests {
		families[i] = c.Cached(r)
		if families[i] == nil {
			missing = append(missing, i)
		}
	}
	if err := c.makeRoom(ctx, len(missing)); err != nil {
		return nil, err
	}
	step := report.Counting(len(missing))
	err := parallel.EachAmong(ctx, len(c.counters), len(missing), func(ctx context.Context, worker, i int) (err error) {
		families[missing[i]], err = c.counters[worker].Expand(ctx, requests[missing[i]])
		step()
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, i := range missing {
		c.keep(families[i])
	}
	return families, nil
}

// FamiliesOf expands each family of a graph.
func (c *Cache) FamiliesOf(ctx context.Context, dag graph.DAG, report work.Progress) ([]*Family, error) {
	return c.Families(ctx, Requests(dag), report)
}
