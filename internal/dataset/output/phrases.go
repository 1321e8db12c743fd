package output

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// phrasebook has the text of neighbouring cells for each combination of their states, so that a
// row takes fewer copies. These are of a fixed size, which takes no call and no branch on the length.
type phrasebook struct {
	starts  []int    // the first node of each run of neighbours, and then the number of nodes
	first   []uint32 // by run, into phrases
	phrases []phrase // the last node changes fastest
}

// phrase is some text, and in its last byte the length of that. A cell that
// does not fit has the length 0, and is alone in its run.
type phrase [32]byte

const (
	longestPhrase = len(phrase{}) - 1
	// The phrases of a run, and about those of all runs, are bounded so that they stay in a core's cache.
	mostRunPhrases = 256
	mostPhrases    = 24 << 10
)

func newPhrasebook(cells *cellTexts) *phrasebook {
	book, most := new(phrasebook), min(mostRunPhrases, 2*mostPhrases/cells.nodes())
	var run []phrase
	runBytes := 0
	for node := range cells.nodes() {
		texts, bytes := cells.of(node), 0
		for _, text := range texts {
			bytes = max(bytes, len(text))
		}
		if node == 0 || len(run)*len(texts) > most || runBytes+bytes > longestPhrase {
			book.phrases = append(book.phrases, run...)
			book.starts = append(book.starts, node)
			book.first = append(book.first, uint32(len(book.phrases)))
			run, runBytes = []phrase{{}}, 0
		}
		run = extended(run, texts)
		runBytes += bytes
	}
	book.phrases = append(book.phrases, run...)
	book.starts = append(book.starts, cells.nodes())
	return book
}

// extended returns each phrase followed by each text.
func extended(phrases []phrase, texts [][]byte) []phrase {
	longer := make([]phrase, 0, len(phrases)*len(texts))
	for _, before := range phrases {
		for _, text := range texts {
			next := before
			if used := int(next[longestPhrase]); used+len(text) <= longestPhrase {
				next[longestPhrase] += byte(copy(next[used:], text))
			}
			longer = append(longer, next)
		}
	}
	return longer
}

// speller writes the cells of one block after another.
type speller struct {
	cells   *cellTexts
	book    *phrasebook
	choices model.Block // a column for each run: its phrase in each row
	scratch []model.State
}

// load precedes the rows of a block.
func (s *speller) load(cells *cellTexts, b *model.Block) {
	s.cells, s.book = cells, cells.phrasebook()
	s.choices.Len, s.choices.Stride = b.Len, b.Stride
	s.choices.Cells = model.Resized(s.choices.Cells, len(s.book.first)*b.Stride)
	for run := range s.book.first {
		choices, last := s.choices.Column(run), s.book.starts[run+1]-1
		copy(choices, s.textNumbers(b, last))
		scale := len(cells.of(last))
		for node := last - 1; node >= s.book.starts[run]; node-- {
			model.AddScaled(choices, s.textNumbers(b, node), scale)
			scale *= len(cells.of(node))
		}
	}
}

// textNumbers returns a node's column with each gap as one more state.
func (s *speller) textNumbers(b *model.Block, node int) []model.State {
	column := b.Column(node)
	if !model.HasGap(column) {
		return column
	}
	s.scratch = model.Resized(s.scratch, len(column))
	numbers, gap := s.scratch[:len(column)], model.State(len(s.cells.of(node))-1)
	for row, state := range column {
		numbers[row] = min(state, gap)
	}
	return numbers
}

// appendRow appends the cells of all nodes.
func (s *speller) appendRow(dst []byte, row int) []byte {
	dst = s.appendLines(dst, row, row+1, true)
	return dst[:len(dst)-1]
}

// appendLines appends some rows, each with a line feed: after its last comma, or in place of it.
func (s *speller) appendLines(dst []byte, from, to int, afterComma bool) []byte {
	used := len(dst)
	dst = slices.Grow(dst, (to-from)*(s.cells.rowBytes+1)+len(phrase{}))
	dst = dst[:cap(dst)]
	for at := (cursor{used, from, 0}); ; at.run++ {
		at = s.copyPhrases(dst, at, to, afterComma)
		if at.row == to {
			return dst[:at.used]
		}
		at.used += copy(dst[at.used:], s.cells.of(s.book.starts[at.run])[s.choices.Column(at.run)[at.row]])
	}
}

// cursor is the bytes that have been written, and the phrase that comes next.
type cursor struct{ used, row, run int }

// copyPhrases is the hot loop of writing. It goes on up to a row, or to a cell that does not fit in a phrase.
func (s *speller) copyPhrases(dst []byte, at cursor, to int, afterComma bool) cursor {
	type half = [len(phrase{}) / 2]byte
	first, phrases := s.book.first, s.book.phrases
	choices, stride := s.choices.Cells, s.choices.Stride
	used, run := at.used, at.run
	for row := at.row; row < to; row++ {
		for cell := run*stride + row; uint(run) < uint(len(first)); cell += stride {
			from := &phrases[first[run]+uint32(choices[cell])]
			size := int(from[longestPhrase])
			if size == 0 {
				return cursor{used, row, run}
			}
			into := (*phrase)(dst[used : used+len(from) : used+len(from)])
			*(*half)(into[:]) = half(from[:])
			*(*half)(into[len(half{}):]) = half(from[len(half{}):])
			used += size
			run++
		}
		if afterComma {
			used++
		}
		dst[used-1], run = '\n', 0
	}
	return cursor{used, to, 0}
}
