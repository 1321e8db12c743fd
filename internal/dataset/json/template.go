package json

import (
	"encoding/binary"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// template gathers the rows that differ from one row in nothing but their cells, as
// most do, so that they can be passed on a column at a time.
type template struct {
	joints []joint  // the text before each cell, and after the last; none without a template
	bounds []uint32 // for each cell, the positions before and after it
	rows   []uint32 // the first bound of each
	batch  table.Batch
}

// joint is some text, with its first bytes as words and the masks of those.
type joint struct {
	words, masks [3]uint64
	text         []byte
}

const (
	jointBytes = 8 * len(joint{}.words)
	// mostBounds keeps a batch of short cells in a core's cache.
	mostBounds = 1 << 16
)

// set takes a valid row of padded text, whose cells are parts of it.
func (t *template) set(row []byte, cells []table.Cell) {
	t.joints = t.joints[:0]
	at := 0
	for _, cell := range cells {
		start := cap(row) - cap(cell.Text)
		t.joints = append(t.joints, jointOf(row[at:start]))
		at = start + len(cell.Text)
	}
	t.joints = append(t.joints, jointOf(row[at:]))
}

func jointOf(text []byte) joint {
	j := joint{text: text}
	for i := range j.words {
		j.masks[i] = 1<<(8*max(len(text)-8*i, 0)) - 1
		j.words[i] = binary.LittleEndian.Uint64(text[8*i:jointBytes]) & j.masks[i]
	}
	return j
}

// add takes the row at a position of padded text if it is like the template, and returns the position of its end.
func (t *template) add(text []byte, at int) (end int, matched bool) {
	first := len(t.bounds)
	bounds := t.bounds
	for i := range t.joints {
		j, head := &t.joints[i], text[at:at+jointBytes]
		differences := binary.LittleEndian.Uint64(head)&j.masks[0] ^ j.words[0]
		differences |= binary.LittleEndian.Uint64(head[8:])&j.masks[1] ^ j.words[1]
		differences |= binary.LittleEndian.Uint64(head[16:])&j.masks[2] ^ j.words[2]
		start := at + len(j.text)
		if differences != 0 || start > len(text) || len(j.text) > jointBytes && string(text[at:start]) != string(j.text) {
			break
		}
		if i == len(t.joints)-1 {
			t.bounds, t.rows = bounds, append(t.rows, uint32(first))
			return start, true
		}
		size := shortStringSize(text[start : start+shortString+1])
		if size == 0 || start+size > len(text) {
			size = valueSize(text[start:])
		}
		if size == 0 {
			break
		}
		at = start + size
		bounds = append(bounds, uint32(start-1), uint32(at))
	}
	return 0, false
}

func (t *template) isFull() bool { return len(t.bounds)+len(t.rows) >= mostBounds }

// flush passes on the rows that have been added.
func (t *template) flush(text []byte, sink table.Sink) error {
	if len(t.rows) == 0 {
		return nil
	}
	t.batch.Rows = len(t.rows)
	t.batch.Columns = model.Resized(t.batch.Columns, len(t.joints)-1)
	for column := range t.batch.Columns {
		t.batch.Columns[column] = table.Column{Text: text, Bounds: t.bounds[2*column:], Rows: t.rows}
	}
	err := sink.PutBatch(&t.batch)
	t.bounds, t.rows = t.bounds[:0], t.rows[:0]
	return err
}

// start returns the position of a row that has been added, and has a cell.
func (t *template) start(row int) int { return int(t.bounds[t.rows[row]]) + 1 - len(t.joints[0].text) }
