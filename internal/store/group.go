package store

import (
	"bytes"
	"runtime/debug"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// group is the writes of one transaction. Each sees those before it, and readers see none until all are committed.
type group struct {
	store   *Store
	slots   map[string]*slot
	entries map[string]journal.Entry
	created int64 // less those deleted

	known, fresh map[string]journal.Receipt // by key: all that bear on the group, and those that it sets

	changes, bytes int
}

// commit returns an error that holds for the whole group. Those of single requests go to them.
func (g *group) commit(requests []*request) error {
	s := g.store
	tx, err := s.journal.Begin()
	if err != nil {
		return s.observe(err)
	}
	defer tx.Close()
	if err := s.observe(s.catchUp(tx.Read)); err != nil {
		return err
	}
	if err := g.recall(tx, requests); err != nil {
		return s.journal.Unavailable(err)
	}
	for _, r := range requests {
		r.result, r.err = g.stage(r)
	}
	if g.changes == 0 && len(g.fresh) == 0 {
		return nil
	}
	entries, checkpoints, err := g.seal()
	if err != nil {
		return err
	}
	position, err := tx.Commit(entries, g.fresh)
	if err != nil {
		return s.journal.Unavailable(err)
	}
	s.position = position
	s.checkpoints.Add(checkpoints)
	s.publish(g.slots)
	return nil
}

func (g *group) recall(tx *journal.Tx, requests []*request) (err error) {
	var keys []string
	for _, r := range requests {
		if r.Key.Value != "" {
			keys = append(keys, r.Key.Value)
		}
	}
	if len(keys) > 0 {
		g.fresh = make(map[string]journal.Receipt, len(keys))
		g.known, err = tx.Receipts(keys)
	}
	return err
}

// stage adds a request to the group, or leaves the group as it was.
func (g *group) stage(r *request) (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			g.store.options.Logger.Error("a change panicked", "model", r.Model, "panic", cause, "stack", string(debug.Stack()))
			err = model.Errorf(model.Internal, "the change failed inside the server, and was not made; see the server's log")
		}
	}()
	first, used := g.known[r.Key.Value]
	switch {
	case r.ctx.Err() != nil:
		return Result{}, errAbandoned
	case used && !bytes.Equal(first.Fingerprint, r.Key.Fingerprint):
		return Result{}, model.Errorf(model.KeyReused, "the Idempotency-Key %s was used for another request; give each request its own key", model.Quote(r.Key.Value))
	case r.Edit == nil:
		g.remember(r.Key, r.receipt(nil))
		return Result{}, nil
	case used:
		return Result{Repeated: true, Receipt: first.Body}, nil
	}
	return g.change(r)
}

func (g *group) change(r *request) (Result, error) {
	before := g.store.slot(r.Model)
	if staged := g.slots[r.Model]; staged != nil {
		before = *staged
	}
	change, err := r.Edit(before.model)
	if before.model == nil {
		err = g.checkCreation(r.Model, err)
	}
	if err != nil {
		return Result{}, err
	}
	now := before
	now.version++
	now.model, now.posterior = edit.Apply(change, before.model, r.Model, now.version), nil
	if now.model != nil {
		now.posterior = learn.NewPosterior(now.model)
	}
	receipt := r.receipt(now.model)
	if err := g.record(r.Model, change); err != nil {
		return Result{}, err
	}
	g.remember(r.Key, receipt)
	g.slots[r.Model] = &now
	g.changes, g.created = g.changes+1, g.created+now.count()-before.count()
	return Result{After: now.posterior, Receipt: receipt}, nil
}

// checkCreation returns the error of an edit of a name without a model, given the edit's own.
func (g *group) checkCreation(name string, err error) error {
	switch {
	case model.CodeOf(err) == model.NotFound:
		return notFound(name)
	case err != nil:
		return err
	case g.store.models.Load()+g.created >= int64(g.store.options.MaxModels):
		return model.Errorf(model.TooLarge, "the limit of %d models has been reached; delete one, or raise the limit", g.store.options.MaxModels)
	}
	return model.CheckName(name)
}

func (r *request) receipt(after *model.Model) []byte {
	if r.Key.Value == "" || r.Receipt == nil {
		return nil
	}
	return r.Receipt(after)
}

func (g *group) remember(key Key, body []byte) {
	if key.Value != "" {
		receipt := journal.Receipt{Fingerprint: key.Fingerprint, Body: body}
		g.known[key.Value], g.fresh[key.Value] = receipt, receipt
	}
}

// record adds a change to its model's entry.
func (g *group) record(name string, change edit.Change) (err error) {
	if !g.store.journal.Durable() {
		return nil
	}
	if g.entries == nil {
		g.entries = map[string]journal.Entry{}
	}
	entry := g.entries[name]
	if edit.Supersedes(change) || entry.Kind == journal.Checkpoint {
		entry.Kind = journal.Checkpoint
	} else {
		entry.Kind = journal.Changes
		entry.Data, err = codec.AppendChange(entry.Data, change)
	}
	if err == nil {
		g.entries[name] = entry
	}
	return err
}

// seal completes the entries, writing the whole model instead of its changes where that is due.
func (g *group) seal() (entries []journal.Entry, checkpoints int64, err error) {
	for name, entry := range g.entries {
		now := g.slots[name]
		entry.Model, entry.Version = name, now.version
		switch {
		case now.model == nil:
			entry.Kind, entry.Data = journal.Deletion, nil
		case entry.Kind == journal.Checkpoint || now.checkpointDue(len(entry.Data)):
			if entry.Data, err = codec.Encode(now.model); err != nil {
				return nil, 0, err
			}
			entry.Kind = journal.Checkpoint
			checkpoints++
		}
		now.account(entry)
		entries, g.bytes = append(entries, entry), g.bytes+len(entry.Data)
	}
	return entries, checkpoints, nil
}

// checkpointDue reports whether one more entry would make the changes since the
// checkpoint outweigh it. So writing checkpoints costs in proportion to the
// changes, and the journal and its replay in proportion to the model.
func (s *slot) checkpointDue(entryBytes int) bool {
	const rowBytes, smallest = 128, 2048 // what a row costs beside its data; a tail too cheap to replace
	return s.tailBytes+entryBytes+(s.tailEntries+1)*rowBytes > max(s.checkpointBytes, smallest)
}
