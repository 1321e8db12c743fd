// Package store holds the models in memory as immutable snapshots, which serve
// every read without a lock. One writer orders the changes, and publishes each
// only after the journal has committed it.
package store

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
)

// Options configures a Store. Each may be left zero.
type Options struct {
	Logger    *slog.Logger
	MaxModels int
	MaxQueued int // writes waiting for the writer

	// OnChange is told of each model that this or another server changes after
	// Open, with nil for a deletion. Changes that arrive together are told as one.
	// It must not block.
	OnChange func(name string, now *learn.Posterior)
	// OnCommit is told of each attempt to commit changes. It must not block.
	OnCommit func(changes, bytes int, took time.Duration, err error)
}

// Store is the set of models. It is safe for concurrent use.
type Store struct {
	journal *journal.Journal
	options Options

	slots     sync.Map                      // name → *slot
	published atomic.Pointer[chan struct{}] // closed and replaced whenever slots changes
	failure   atomic.Pointer[error]         // nil while the database answers

	models, tailEntries, tailBytes, checkpoints atomic.Int64

	position journal.Position // up to which slots follows the journal; the writer's alone
	retired  retired          // as of position

	admission sync.Mutex // guards closed and sending to queue; with "memory" its holder is the writer
	closed    bool
	queue     chan *request
	refreshes chan chan error
	stopped   chan struct{}
}

// Open loads every model from the journal. A journal that cannot be read whole is an error.
func Open(ctx context.Context, j *journal.Journal, options Options) (*Store, error) {
	s := &Store{
		journal: j,
		options: Options{
			Logger:    cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
			MaxModels: cmp.Or(options.MaxModels, math.MaxInt),
			OnCommit:  options.OnCommit,
		},
		queue:     make(chan *request, cmp.Or(options.MaxQueued, 4096)),
		refreshes: make(chan chan error),
		stopped:   make(chan struct{}),
	}
	s.published.Store(new(make(chan struct{})))
	if err := s.reload(j.Reader(ctx)); err != nil {
		return nil, fmt.Errorf("loading the models: %w", err)
	}
	s.options.OnChange = options.OnChange
	if j.Durable() {
		go s.run()
	} else {
		close(s.stopped)
	}
	return s, nil
}

// Close commits the writes that are waiting, and refuses later ones. Reads go on.
func (s *Store) Close() error {
	s.admission.Lock()
	if !s.closed {
		s.closed = true
		close(s.queue)
	}
	s.admission.Unlock()
	<-s.stopped
	return nil
}

// slot returns the zero slot for a name that has never been used.
func (s *Store) slot(name string) slot {
	if found, ok := s.slots.Load(name); ok {
		return *found.(*slot)
	}
	return slot{}
}

func notFound(name string) error {
	return model.Errorf(model.NotFound, "there is no model named %s", model.Quote(name))
}

// Get returns the newest version of a model that this server has.
func (s *Store) Get(name string) (*learn.Posterior, error) {
	if posterior := s.slot(name).posterior; posterior != nil {
		return posterior, nil
	}
	return nil, notFound(name)
}

// Newest returns a model with every change that any replica has committed.
func (s *Store) Newest(ctx context.Context, name string) (*learn.Posterior, error) {
	if err := s.Refresh(ctx); err != nil {
		return nil, err
	}
	return s.Get(name)
}

// Await is Get once the name has reached a version.
func (s *Store) Await(ctx context.Context, name string, version int64) (*learn.Posterior, error) {
	for {
		published := *s.published.Load()
		reached := s.slot(name).version
		if reached >= version {
			return s.Get(name)
		}
		select {
		case <-published:
		case <-ctx.Done():
			return nil, model.Errorf(model.Unavailable,
				"version %d of the model %s was asked for, and this server has reached only %d; try again",
				version, model.Quote(name), reached)
		}
	}
}

// List returns all models, by name.
func (s *Store) List() []*learn.Posterior {
	var all []*learn.Posterior
	for _, value := range s.slots.Range {
		if posterior := value.(*slot).posterior; posterior != nil {
			all = append(all, posterior)
		}
	}
	slices.SortFunc(all, func(a, b *learn.Posterior) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Healthy returns nil while the database answers.
func (s *Store) Healthy() error {
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Stats is a store's figures for metrics.
type Stats struct {
	Models int
	Queued int // writes waiting for the writer

	JournalRecords, JournalBytes int64 // after the models' checkpoints: what a start would replay
	Checkpoints                  int64 // written by this server
}

// Stats returns the present figures.
func (s *Store) Stats() Stats {
	return Stats{int(s.models.Load()), len(s.queue), s.tailEntries.Load(), s.tailBytes.Load(), s.checkpoints.Load()}
}

// publish makes committed slots visible.
func (s *Store) publish(slots map[string]*slot) {
	if len(slots) == 0 {
		return
	}
	for name, now := range slots {
		before := s.slot(name)
		if now.model != nil && now.posterior == nil {
			now.posterior = learn.NewPosterior(now.model)
		}
		s.slots.Store(name, now)
		s.models.Add(now.count() - before.count())
		s.countTail(before.stored, now.stored)
		s.countTail(before.keptStored, now.keptStored)
		s.announce(name, before.model, now.posterior)
	}
	close(*s.published.Swap(new(make(chan struct{}))))
}

func (s *Store) countTail(before, now footprint) {
	s.tailEntries.Add(int64(now.tailEntries - before.tailEntries))
	s.tailBytes.Add(int64(now.tailBytes - before.tailBytes))
}

func (s *Store) announce(name string, before *model.Model, now *learn.Posterior) {
	if s.options.OnChange == nil {
		return
	}
	if before != nil && (now == nil || now.Born != before.Born) {
		s.options.OnChange(name, nil)
	}
	if now != nil {
		s.options.OnChange(name, now)
	}
}
