package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/model/codec"
)

// errGap means that an entry does not continue the version at hand.
var errGap = errors.New("the changes before it are missing")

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
	slots, position, err := replay(read, s.position, s.slot)
	if errors.Is(err, errGap) || errors.Is(err, journal.ErrRewound) {
		s.options.Logger.Warn("reloading all models", "cause", err)
		return s.reload(read)
	}
	if err == nil {
		s.position = position
		s.publish(slots)
	}
	return err
}

// reload replaces all models by those of the journal.
func (s *Store) reload(read journal.Reader) error {
	slots, position, err := replay(read, journal.Position{}, func(string) slot { return slot{} })
	if err != nil {
		return err
	}
	for name := range s.slots.Range {
		if slots[name.(string)] == nil {
			slots[name.(string)] = &slot{}
		}
	}
	s.position = position
	s.publish(slots)
	return nil
}

// replay returns the slots that the entries after a position change. It works on all cores.
func replay(read journal.Reader, after journal.Position, before func(name string) slot) (map[string]*slot, journal.Position, error) {
	byModel := map[string][]journal.Entry{}
	position, err := read(after, func(entry journal.Entry) error {
		byModel[entry.Model] = append(byModel[entry.Model], entry)
		return nil
	})
	if err != nil {
		return nil, journal.Position{}, err
	}
	var loader codec.Loader
	var workers errgroup.Group
	workers.SetLimit(4 * runtime.GOMAXPROCS(0))
	slots := make(map[string]*slot, len(byModel))
	for name, entries := range byModel {
		now := new(before(name))
		slots[name] = now
		workers.Go(func() error {
			for _, entry := range entries {
				if err := now.apply(entry, &loader); err != nil {
					return fmt.Errorf("the journal's entry for version %d of the model %q cannot be read: %w", entry.Version, name, err)
				}
			}
			return nil
		})
	}
	return slots, position, workers.Wait()
}

func (s *slot) apply(entry journal.Entry, loader *codec.Loader) (err error) {
	switch entry.Kind {
	case journal.Deletion:
		s.model = nil
	case journal.Checkpoint:
		s.model, err = loader.Decode(entry.Data, entry.Model, entry.Version, s.model)
	case journal.Changes:
		if s.model == nil {
			return errGap
		}
		if s.model, err = codec.Replay(s.model, entry.Data); err == nil && s.model.Version != entry.Version {
			err = errGap
		}
	default:
		err = fmt.Errorf("its kind %d is unknown to this release; a newer bayesd may have written it", entry.Kind)
	}
	s.version, s.posterior = entry.Version, nil
	s.account(entry)
	return err
}

// account notes what an entry adds to or removes from the journal.
func (s *slot) account(entry journal.Entry) {
	if entry.Kind == journal.Changes {
		s.tailEntries, s.tailBytes = s.tailEntries+1, s.tailBytes+len(entry.Data)
	} else {
		s.checkpointBytes, s.tailEntries, s.tailBytes = len(entry.Data), 0, 0
	}
}
