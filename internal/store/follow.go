package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/parallel"
)

// Refresh returns once the store has every change that other servers had committed when it was called.
func (s *Store) Refresh(ctx context.Context) error {
	if !s.journal.Shared() {
		return nil
	}
	if err := s.Healthy(); err != nil {
		return err
	}
	done := make(chan error, 1)
	for refreshes := s.refreshes; ; refreshes = nil {
		select {
		case refreshes <- done:
		case err := <-done:
			return err
		case <-s.stopped:
			return errClosed
		case <-ctx.Done():
			return errAbandoned
		}
	}
}

// poll catches up, for all who are waiting to Refresh.
func (s *Store) poll(waiting ...chan error) {
	for more := true; more; {
		select {
		case done := <-s.refreshes:
			waiting = append(waiting, done)
		default:
			more = false
		}
	}
	defer s.shedIfSilent(time.Now())
	err := s.observe(s.catchUp(s.journal.Reader(context.Background())))
	for _, done := range waiting {
		done <- err
	}
}

// observe notes whether the database could be followed, and returns the error for clients.
func (s *Store) observe(cause error) error {
	if cause != nil {
		err := s.journal.Unavailable(cause)
		s.failure.Store(&err)
		return err
	}
	if s.failure.Swap(nil) != nil {
		s.options.Logger.Info("the database answers again")
	}
	return nil
}

// catchUp applies the entries that the store has not seen.
func (s *Store) catchUp(read journal.Reader) error {
	next := progress{position: s.position, retired: s.retired}
	err := next.replay(read, s.slot)
	if errors.Is(err, errGap) || errors.Is(err, journal.ErrRewound) {
		s.options.Logger.Warn("reloading all models", "cause", err)
		return s.reload(read)
	}
	if err == nil {
		s.advance(next)
	}
	return err
}

// reload replaces all models by those of the journal.
func (s *Store) reload(read journal.Reader) error {
	var next progress
	if err := next.replay(read, func(string) slot { return slot{} }); err != nil {
		return err
	}
	for name := range s.slots.Range {
		if next.slots[name.(string)] == nil {
			next.slots[name.(string)] = &slot{}
		}
	}
	s.advance(next)
	return nil
}

// progress is a later state of the store, not yet published.
type progress struct {
	position journal.Position
	retired  retired
	slots    map[string]*slot // those that differ
}

func (s *Store) advance(next progress) {
	s.position, s.retired = next.position, next.retired
	s.publish(next.slots)
}

// replay goes on to the end of the journal. It works on all cores.
func (p *progress) replay(read journal.Reader, before func(name string) slot) (err error) {
	p.slots = map[string]*slot{}
	byModel := map[string][]journal.Entry{}
	p.position, err = read(p.position, func(entry journal.Entry) error {
		switch entry.Kind {
		case journal.Retired: // no name in it has an earlier entry
			return p.retired.read(entry, before, p.slots)
		case journal.Deletion:
			p.retired.deletions++
		}
		name := modelOf(entry)
		byModel[name] = append(byModel[name], entry)
		return nil
	})
	if err != nil || len(byModel) == 0 {
		return err
	}
	names := slices.Collect(maps.Keys(byModel))
	for _, name := range names {
		p.slots[name] = cmp.Or(p.slots[name], new(before(name)))
	}
	var loader codec.Loader
	return parallel.Each(context.Background(), len(names), func(_ context.Context, _, index int) error {
		name := names[index]
		return p.slots[name].follow(byModel[name], &loader)
	})
}
