package tractable

import (
	"context"
	"slices"

	"github.com/bayesd/bayesd/internal/parallel"
	"github.com/bayesd/bayesd/internal/structure/score"
)

// mostAdditions is how many of a family's best additions are weighed against their cost.
const mostAdditions = 100

// family is what the search keeps of a score.Family, which on a wide table is too large to keep for long.
type family struct {
	score.Request
	score     float64
	additions []addition // that gain, the greatest gain first
}

type addition struct {
	parent int
	gain   float64
}

// gainOf returns the gain of one more parent, or score.Impossible unless it is among the additions.
func (f *family) gainOf(parent int) float64 {
	for _, a := range f.additions {
		if a.parent == parent {
			return a.gain
		}
	}
	return score.Impossible
}

// families holds every family that the search has met.
type families struct {
	*score.Problem
	counters []*score.Counter
	byKey    map[string]*family
	key      []byte
}

func (fs *families) known(r score.Request) *family {
	fs.key = r.AppendKey(fs.key[:0])
	return fs.byKey[string(fs.key)]
}

func (fs *families) get(ctx context.Context, r score.Request) (*family, error) {
	if f := fs.known(r); f != nil {
		return f, nil
	}
	err := fs.expand(ctx, []score.Request{r})
	return fs.known(r), err
}

// expand makes distinct families known, on all cores.
func (fs *families) expand(ctx context.Context, requests []score.Request) error {
	requests = slices.DeleteFunc(requests, func(r score.Request) bool { return fs.known(r) != nil })
	if err := fs.Memory.Grow(ctx, len(requests)*(250+16*min(mostAdditions, fs.Nodes))); err != nil {
		return err
	}
	expanded := make([]*family, len(requests))
	err := parallel.EachAmong(ctx, len(fs.counters), len(requests), func(ctx context.Context, worker, i int) error {
		f, err := fs.counters[worker].Expand(ctx, requests[i])
		if err == nil {
			expanded[i] = shortened(f)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, f := range expanded {
		fs.byKey[string(f.AppendKey(nil))] = f
	}
	return nil
}

func shortened(f *score.Family) *family {
	count := 0
	for count < min(len(f.Ranked), mostAdditions) && f.Gains[f.Ranked[count]] > 0 {
		count++
	}
	additions := make([]addition, count)
	for i, parent := range f.Ranked[:count] {
		additions[i] = addition{int(parent), f.Gains[parent]}
	}
	return &family{f.Request, f.Score, additions}
}
