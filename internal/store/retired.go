package store

import (
	"github.com/bayesd/bayesd/internal/journal"
	"github.com/bayesd/bayesd/internal/model/codec"
)

// retired is the journal's list of deleted names, into which deletions are gathered from time to time.
type retired struct {
	first     int64 // the number of its first row
	names     int
	deletions int // written since
}

// due keeps the cost of rewriting the list in proportion to the deletions.
func (r *retired) due() bool { return r.deletions > max(64, r.names/64) }

// read adds to slots each deletion in the list that the store has missed.
func (r *retired) read(entry journal.Entry, before func(name string) slot, slots map[string]*slot) error {
	versions, err := codec.DecodeVersions(entry.Data)
	for name, version := range versions {
		if before(name).version < version {
			slots[name] = &slot{version: version}
		}
	}
	*r = retired{first: entry.Seq, names: len(versions)}
	return err
}

// listRetired returns the entry that lists every name that has no model once the group is committed.
func (g *group) listRetired() journal.Entry {
	versions := map[string]int64{}
	note := func(name string, now *slot) {
		if now.model == nil && now.version > 0 {
			versions[name] = now.version
		} else {
			delete(versions, name)
		}
	}
	for name, published := range g.store.slots.Range {
		note(name.(string), published.(*slot))
	}
	for name, staged := range g.slots {
		note(name, staged)
	}
	entry := journal.Entry{Kind: journal.Retired, Data: codec.EncodeVersions(versions), Replaces: g.retired.first}
	g.retired = retired{names: len(versions)}
	return entry
}
