package store

import (
	"bytes"
	"context"
	"time"

	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Key makes a write safe to repeat. With an empty Value there is none.
type Key struct {
	Value       string
	Fingerprint []byte // of the request, to tell a repeat from another use of the key
}

// CheckRepeats refuses a request that differs from the one that used its key first.
func (k Key) CheckRepeats(firstFingerprint []byte) error {
	if bytes.Equal(k.Fingerprint, firstFingerprint) {
		return nil
	}
	return model.Errorf(model.KeyReused,
		"the idempotency key %s was used for another request; give each request its own key", model.Quote(k.Value))
}

// Write is a request to change one model.
type Write struct {
	Model string
	Edit  edit.Edit
	Key   Key
	// Receipt returns what a repeat is to get. It is called only with a key, and with nil after a deletion.
	Receipt func(after *model.Model) []byte
}

// Result is the outcome of a Write.
type Result struct {
	After    *learn.Posterior // nil after a deletion or if Repeated
	Repeated bool             // the key had been used, and nothing was changed
	Receipt  []byte
}

// request is a Write on its way. Without an Edit it only sets its key's receipt.
type request struct {
	Write
	ctx    context.Context
	done   chan struct{}
	result Result
	err    error
}

var (
	errClosed    = model.Errorf(model.Unavailable, "the server is shutting down, and nothing was changed; try again")
	errAbandoned = model.Errorf(model.Unavailable, "the request ended before its turn came, and nothing was changed")
)

// Commit makes a change, which is durable and visible on return. The end of ctx
// withdraws a write that is still waiting, but not one that is being committed.
func (s *Store) Commit(ctx context.Context, write Write) (Result, error) {
	r := &request{Write: write, ctx: ctx}
	if err := s.admit(r); err != nil {
		return Result{}, err
	}
	if r.done != nil {
		<-r.done
	}
	if r.err != nil {
		return Result{}, r.err
	}
	return r.result, nil
}

// Remember stores a key without a change, or replaces its receipt if it has the same fingerprint.
func (s *Store) Remember(ctx context.Context, key Key, receipt []byte) error {
	_, err := s.Commit(ctx, Write{Key: key, Receipt: func(*model.Model) []byte { return receipt }})
	return err
}

// Recall returns what any server has stored under a key.
func (s *Store) Recall(ctx context.Context, key string) (fingerprint, receipt []byte, found bool, err error) {
	kept, found, err := s.journal.Recall(ctx, key)
	if err != nil {
		return nil, nil, false, s.journal.Unavailable(err)
	}
	return kept.Fingerprint, kept.Body, found, nil
}

// admit queues a request. With "memory" there is no commit to share, so it runs the request at once.
func (s *Store) admit(r *request) error {
	s.admission.Lock()
	defer s.admission.Unlock()
	if s.closed {
		return errClosed
	}
	if !s.journal.Durable() {
		s.commit([]*request{r})
		return nil
	}
	r.done = make(chan struct{})
	select {
	case s.queue <- r:
		return nil
	default:
		return model.Errorf(model.Busy, "%d writes are waiting for the database, which is the limit; try again shortly",
			cap(s.queue))
	}
}

// pollInterval bounds a replica's lag when a notification is lost, and the age of Healthy.
const pollInterval = time.Second

// run is the writer.
func (s *Store) run() {
	defer close(s.stopped)
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case first, open := <-s.queue:
			if !open {
				return
			}
			s.serve(first)
			ticker.Reset(pollInterval)
		case done := <-s.refreshes:
			s.poll(done)
		case <-s.journal.Changed():
			s.pollIfIdle()
		case <-ticker.C:
			s.pollIfIdle()
		}
	}
}

// pollIfIdle leaves the catching up to a write if one is waiting.
func (s *Store) pollIfIdle() {
	if len(s.queue) == 0 {
		s.poll()
	}
}

// serve commits a request together with all that wait behind it.
func (s *Store) serve(first *request) {
	started, requests := time.Now(), s.drain(first)
	s.commit(requests)
	for _, r := range requests {
		close(r.done)
	}
	s.shedIfSilent(started)
}

// drain appends the requests that are waiting.
func (s *Store) drain(requests ...*request) []*request {
	for range len(s.queue) {
		requests = append(requests, <-s.queue)
	}
	return requests
}

// shedIfSilent refuses the writes that queued during a slow failure to reach
// the database, which would otherwise wait as long again for the same answer.
func (s *Store) shedIfSilent(started time.Time) {
	if err := s.Healthy(); err != nil && time.Since(started) > pollInterval {
		for _, r := range s.drain() {
			r.err = err
			close(r.done)
		}
	}
}

// commit runs requests in one transaction, and gives each its result or error.
func (s *Store) commit(requests []*request) {
	started := time.Now()
	g := group{store: s, progress: progress{slots: map[string]*slot{}}}
	err := g.commit(requests)
	if err != nil {
		for _, r := range requests {
			r.err = err // even a refusal may rest on a change that has now failed
		}
	}
	if s.options.OnCommit != nil && (err != nil || g.changes > 0) {
		s.options.OnCommit(g.changes, g.bytes, time.Since(started), err)
	}
}
