package store

import (
	"runtime/debug"
	"slices"
	"time"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// group is the writes of one transaction. Each sees those before it, and readers see none until all are committed.
type group struct {
	store *Store
	progress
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
	entries, err := g.seal()
	if err != nil {
		return err
	}
	position, err := tx.Commit(entries, g.fresh)
	if err != nil {
		return s.journal.Unavailable(err)
	}
	g.position = position
	g.account(entries)
	s.advance(g.progress)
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
	if r.ctx.Err() != nil {
		return Result{}, errAbandoned
	}
	if used {
		if err := r.Key.CheckRepeats(first.Fingerprint); err != nil {
			return Result{}, err
		}
	}
	switch {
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
	started := time.Now()
	now.model, now.posterior = edit.Apply(change, before.model, r.Model, now.version), nil
	now.stored.tailTime += time.Since(started)
	if _, redefines := change.(edit.Redefinition); redefines { // a replay compiles the whole definition again
		now.stored.tailTime += time.Duration(now.stored.checkpointBytes) * timePerByte / 8
	}
	now.kept = model.RowSet{}
	if now.model != nil {
		now.posterior, now.kept = learn.NewPosterior(now.model), now.model.Kept
	}
	receipt := r.receipt(now.model)
	if err := g.record(r.Model, change, now.model); err != nil {
		return Result{}, err
	}
	g.remember(r.Key, receipt)
	g.slots[r.Model] = &now
	g.changes++
	g.created += now.count() - before.count()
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
		return model.Errorf(model.TooLarge, "the limit of %d models has been reached; delete one, or raise the limit",
			g.store.options.MaxModels)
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

// record adds a change to its model's entry, and to that of its kept rows.
func (g *group) record(name string, change edit.Change, after *model.Model) (err error) {
	if !g.store.journal.Durable() {
		return nil
	}
	if g.entries == nil {
		g.entries = map[string]journal.Entry{}
	}
	entry := g.entry(name, edit.Supersedes(change))
	if entry.Kind == journal.Changes {
		if entry.Data, err = codec.AppendChange(entry.Data, change, after.Network); err != nil {
			return err
		}
	}
	g.entries[entry.Model] = entry

	if step, replaces := edit.EffectOnKept(change); step != nil || replaces {
		entry = g.entry(name+keptSuffix, replaces)
		if entry.Kind == journal.Changes {
			entry.Data = codec.AppendKeptChange(entry.Data, step)
		}
		g.entries[entry.Model] = entry
	}
	return nil
}

// entry returns the group's entry so far under a name. It is a checkpoint once any change has superseded the others.
func (g *group) entry(name string, superseded bool) journal.Entry {
	entry := g.entries[name]
	if superseded || entry.Kind == journal.Checkpoint {
		return journal.Entry{Model: name, Kind: journal.Checkpoint}
	}
	return journal.Entry{Model: name, Kind: journal.Changes, Data: entry.Data}
}

// seal completes the entries, writing the whole instead of its changes where that is due.
func (g *group) seal() (entries []journal.Entry, err error) {
	g.retired = g.store.retired
	for _, entry := range g.entries {
		now := g.slots[modelOf(entry)]
		stored := now.footprintOf(entry)
		ofKept := stored == &now.keptStored
		gone := now.model == nil || ofKept && !now.model.Definition.KeepRows
		entry.Version, entry.Replaces = now.version, stored.first
		switch {
		case gone && ofKept && stored.checkpointBytes == 0: // there never were any
			continue
		case gone:
			entry.Kind, entry.Data = journal.Deletion, nil
			g.retired.deletions++
		case entry.Kind == journal.Changes && !stored.checkpointDue(len(entry.Data), now.leastBytes(entry)):
		case ofKept:
			entry.Kind, entry.Data = journal.Checkpoint, codec.EncodeKept(now.kept)
		default:
			entry.Kind = journal.Checkpoint
			if entry.Data, err = codec.Encode(now.model); err != nil {
				return nil, err
			}
		}
		entries = append(entries, entry)
		g.bytes += len(entry.Data)
	}
	if g.retired.due() { // first, so that it does not follow the deletions that it leaves in place
		entries = slices.Insert(entries, 0, g.listRetired())
	}
	return entries, nil
}

// account notes the entries that have been stored.
func (g *group) account(entries []journal.Entry) {
	for _, entry := range entries {
		if entry.Kind == journal.Retired {
			g.retired.first = entry.Seq
			continue
		}
		if entry.Kind == journal.Checkpoint {
			g.store.checkpoints.Add(1)
		}
		g.slots[modelOf(entry)].footprintOf(entry).account(entry)
	}
}
