package store

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/learn"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
)

// slot is the state of a name. It is immutable once published.
type slot struct {
	model     *model.Model // nil if deleted
	posterior *learn.Posterior
	version   int64 // outlives the model, so that a name's versions never repeat

	stored footprint

	// The kept rows have entries of their own, under the model's name with keptSuffix.
	kept       model.RowSet
	keptStored footprint
}

const keptSuffix = "/rows" // no model's name has a slash

// footprintOf returns the footprint to which an entry belongs.
func (s *slot) footprintOf(entry journal.Entry) *footprint {
	if strings.HasSuffix(entry.Model, keptSuffix) {
		return &s.keptStored
	}
	return &s.stored
}

// modelOf returns the name of the model to which an entry belongs.
func modelOf(entry journal.Entry) string { return strings.TrimSuffix(entry.Model, keptSuffix) }

// count returns the number of models in the slot.
func (s *slot) count() int64 {
	if s.model == nil {
		return 0
	}
	return 1
}

// errGap means that an entry does not continue the version at hand.
var errGap = errors.New("the changes before it are missing")

// follow applies the entries of one or more whole transactions.
func (s *slot) follow(entries []journal.Entry, loader *codec.Loader) error {
	for _, entry := range entries {
		started := time.Now()
		stored := s.footprintOf(entry)
		var err error
		if stored == &s.keptStored {
			err = s.applyToKept(entry)
		} else {
			err = s.apply(entry, loader)
		}
		if err != nil {
			return fmt.Errorf("the journal's entry for version %d of the model %q cannot be read: %w",
				entry.Version, modelOf(entry), err)
		}
		stored.tailTime += time.Since(started)
		stored.account(entry)
	}
	if s.model == nil || !s.model.Definition.KeepRows {
		s.kept = model.RowSet{}
		return nil
	}
	whole := *s.model
	whole.Kept = s.kept
	s.model, s.posterior = &whole, nil
	return nil
}

func (s *slot) apply(entry journal.Entry, loader *codec.Loader) (err error) {
	s.version, s.posterior = entry.Version, nil
	switch entry.Kind {
	case journal.Deletion:
		s.model = nil
	case journal.Checkpoint:
		s.model, err = loader.Decode(entry.Data, entry.Model, entry.Version, s.model)
	case journal.Changes:
		if s.model == nil {
			return errGap
		}
		s.model, err = codec.Replay(s.model, entry.Data)
		if err == nil && s.model.Version != entry.Version {
			return errGap
		}
	default:
		return fmt.Errorf("its kind %d is unknown to this release; a newer bayesd may have written it", entry.Kind)
	}
	return err
}

func (s *slot) applyToKept(entry journal.Entry) (err error) {
	if entry.Kind != journal.Changes {
		s.kept = model.RowSet{}
	} else if s.keptStored.checkpointBytes == 0 {
		return errGap
	}
	s.kept, err = codec.ReplayKept(s.kept, entry.Data)
	return err
}

// footprint is what the journal holds under one name: a checkpoint, and a tail of changes.
type footprint struct {
	first           int64 // the number of the checkpoint's first row
	checkpointBytes int

	tailEntries, tailBytes int
	tailTime               time.Duration // that applying them took
}

// account notes what a stored entry has added to or removed from the journal.
func (f *footprint) account(entry journal.Entry) {
	if entry.Kind != journal.Changes {
		*f = footprint{first: entry.Seq, checkpointBytes: len(entry.Data)}
		return
	}
	f.tailEntries++
	f.tailBytes += len(entry.Data)
}

// timePerByte is several times what a checkpoint takes to write or read.
const timePerByte = 100 * time.Nanosecond

// checkpointDue reports whether one more entry would make the tail outweigh the
// checkpoint, in bytes or in the time to read it. So writing checkpoints costs in
// proportion to the changes, and the journal and its replay in proportion to the model.
// A new one has at least leastBytes, so a tail of rows that are all still held is left alone.
func (f *footprint) checkpointDue(entryBytes, leastBytes int) bool {
	const (
		rowBytes     = 128  // what a row costs beside its data
		smallestTail = 2048 // too cheap to replace
		quickestTail = 100 * time.Millisecond
	)
	tailBytes := f.tailBytes + entryBytes + (f.tailEntries+1)*rowBytes
	long := tailBytes > max(f.checkpointBytes, 2*leastBytes-f.checkpointBytes, smallestTail)
	slow := f.tailTime > max(time.Duration(max(f.checkpointBytes, leastBytes))*timePerByte, quickestTail)
	return long || slow
}

// leastBytes returns about what the rows take in a checkpoint that replaces an entry: a byte for each cell and weight.
func (s *slot) leastBytes(entry journal.Entry) int {
	rows := s.model.Incomplete
	if s.footprintOf(entry) == &s.keptStored {
		rows = s.kept
	}
	return rows.Cells() + rows.Len()
}
