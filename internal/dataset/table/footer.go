package table

import (
	"slices"
	"strings"
	"sync/atomic"
)

var totalWords = []string{"total", "totals", "grand total", "sum"}

// Footer tells a last line of totals from a row, by its first cell. An empty margin or index may come before that.
type Footer struct {
	model Model
	names []string        // of the columns up to the first that has a name
	seen  []atomic.Uint32 // by column, a bit for each of totalWords that some row has there
}

func newFooter(model Model, names []string) *Footer {
	named := slices.IndexFunc(names, func(name string) bool { return !IsBlank(name) })
	return &Footer{model: model, names: names[:named+1], seen: make([]atomic.Uint32, named+1)}
}

// Width returns the number of leading cells that matter.
func (f *Footer) Width() int { return len(f.names) }

// wordBit returns 0 for other text than one of totalWords.
func wordBit(cell string) uint32 {
	cell = strings.TrimSpace(cell)
	for i, word := range totalWords {
		if len(cell) == len(word) && strings.EqualFold(cell, word) {
			return 1 << i
		}
	}
	return 0
}

// Note is told the leading cells of all other rows. It is safe for concurrent use.
func (f *Footer) Note(column int, cell string) {
	if bit := wordBit(cell); bit != 0 {
		f.seen[column].Or(bit)
	}
}

// IsTotal reports whether a line with these leading cells holds totals, if it is the last. A later Note may say no.
func (f *Footer) IsTotal(cells []string) bool {
	for column, cell := range cells[:min(len(cells), len(f.names))] {
		if !IsBlank(cell) {
			isNewWord := wordBit(cell)&^f.seen[column].Load() != 0
			return isNewWord && (f.model == nil || !f.model.HasState(f.names[column], cell))
		}
	}
	return false
}
