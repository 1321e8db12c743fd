package dataset

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// spoolMemory is how many bytes of a Spool stay in memory. Tests lower it.
var spoolMemory = 32 << 20

// maxBlockNumbers bounds the probabilities that the answers to one block may hold.
const maxBlockNumbers = 1 << 19

// Spool is all rows of a body, in order. It must be closed.
type Spool struct {
	Summary
	network  *model.Network
	Keep     []string
	maxBytes int64
	weighted bool
	narrow   bool // a state fits in a signed byte

	mutex    sync.Mutex
	blocks   []spooledBlock
	inMemory int
	file     *tempFile
}

// spooledBlock is a block as bytes: its columns, its weights, and the ends and data of each kept column.
type spooledBlock struct {
	piece, rows int
	gaps        bool
	data        []byte // nil if it is in the file
	offset      int64
	size        int
}

// The first byte of a spooled column says how its states are stored.
const (
	emptyColumn  = iota // not at all: they are Missing
	narrowColumn        // a byte each
	wideColumn          // as they are
)

// Load reads a whole body, so that it can be answered row by row.
func Load(ctx context.Context, source Source, network *model.Network, options Options) (*Spool, error) {
	s := &Spool{network: network, maxBytes: source.MaxBytes, weighted: options.Weight != "", narrow: true}
	numbers := 0
	for node := range network.Nodes {
		s.narrow = s.narrow && network.Arity(node) <= 128
		if len(options.Targets) == 0 {
			numbers += network.Arity(node)
		}
	}
	for _, node := range options.Targets {
		numbers += network.Arity(node)
	}
	r := newReading(ctx, network, options)
	r.ordered, r.sink, r.blockRows = true, s.add, min(r.blockRows, max(1, maxBlockNumbers/numbers))
	var err error
	if s.Summary, err = r.run(source); err != nil {
		s.Close()
		return nil, err
	}
	s.Keep = r.options.Keep
	slices.SortStableFunc(s.blocks, func(a, b spooledBlock) int { return cmp.Compare(a.piece, b.piece) })
	return s, nil
}

// Close frees the memory and the file.
func (s *Spool) Close() error {
	file := s.file
	if s.blocks, s.file = nil, nil; file == nil {
		return nil
	}
	return file.Close()
}

func (s *Spool) add(w *worker) (err error) {
	b, data := &w.block, w.scratch[:0]
	for node := range s.network.Nodes {
		switch column := b.Column(node); {
		case b.Gaps && !slices.ContainsFunc(column, func(state model.State) bool { return state != model.Missing }):
			data = append(data, emptyColumn)
		case s.narrow:
			data = appendNarrow(append(data, narrowColumn), column)
		default:
			data = append(append(data, wideColumn), model.BytesOf(column)...)
		}
	}
	data = append(data, model.BytesOf(b.Weights)...)
	for _, kept := range w.kept {
		data = append(append(data, model.BytesOf(kept.ends)...), kept.data...)
	}
	w.scratch = data
	stored := spooledBlock{piece: w.piece, rows: b.Len, gaps: b.Gaps, size: len(data)}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.inMemory+len(data) <= spoolMemory {
		s.inMemory += len(data)
		stored.data = slices.Clone(data)
	} else if stored.offset, err = s.spill(data); err != nil {
		return err
	}
	s.blocks = append(s.blocks, stored)
	return nil
}

func (s *Spool) spill(data []byte) (offset int64, err error) {
	if s.file == nil {
		if s.file, err = newTempFile(); err != nil {
			return 0, err
		}
	}
	if offset = s.file.size; s.maxBytes > 0 && offset+int64(len(data)) > s.maxBytes {
		return 0, inflatesPast(s.maxBytes)
	}
	_, err = s.file.Write(data)
	return offset, err
}

// loadedBlock is a block of a Spool, in memory that can be reused.
type loadedBlock = table.Block

// Blocks returns the number of blocks.
func (s *Spool) Blocks() int { return len(s.blocks) }

// Load fills b with the block that has an index.
func (s *Spool) Load(index int, b *loadedBlock) error {
	stored := &s.blocks[index]
	data := stored.data
	if data == nil {
		b.Buffer = model.Resized(b.Buffer, stored.size)
		if _, err := s.file.ReadAt(b.Buffer, stored.offset); err != nil {
			return err
		}
		data = b.Buffer
	}
	b.Len, b.Stride, b.Gaps = stored.rows, strideFor(stored.rows), stored.gaps
	b.Cells = model.Resized(b.Cells, len(s.network.Nodes)*b.Stride)
	for node := range s.network.Nodes {
		form := data[0]
		switch data = data[1:]; form {
		case emptyColumn:
			model.Fill(b.Column(node), model.Missing)
		case narrowColumn:
			data = data[widenStates(b.Column(node), data):]
		case wideColumn:
			data = data[copy(model.BytesOf(b.Column(node)), data):]
		}
	}
	if s.weighted {
		b.Weights = model.Resized(b.Weights, b.Len)
		data = data[copy(model.BytesOf(b.Weights), data):]
	}
	b.Kept = atLeast(b.Kept, len(s.Keep))
	for i := range b.Kept {
		kept := &b.Kept[i]
		kept.Ends = model.Resized(kept.Ends, b.Len)
		data = data[copy(model.BytesOf(kept.Ends), data):]
		kept.Data, data = data[:kept.Ends[b.Len-1]], data[kept.Ends[b.Len-1]:]
	}
	return nil
}

const evenBytes = 0x00FF00FF00FF00FF

// appendNarrow appends the low byte of each state. Eight at a time are interleaved, which takes no shuffling.
func appendNarrow(dst []byte, states []model.State) []byte {
	dst = slices.Grow(dst, len(states))
	whole := len(states) &^ 7
	for wide := model.BytesOf(states[:whole]); len(wide) >= 16; wide = wide[16:] {
		first, second := binary.NativeEndian.Uint64(wide), binary.NativeEndian.Uint64(wide[8:])
		dst = binary.NativeEndian.AppendUint64(dst, first&evenBytes|second&evenBytes<<8)
	}
	for _, state := range states[whole:] {
		dst = append(dst, byte(state))
	}
	return dst
}

// widenStates undoes appendNarrow, and returns how many bytes it used. Extending the sign restores Missing.
func widenStates(states []model.State, narrow []byte) int {
	const signs = 0x0080008000800080
	whole := len(states) &^ 7
	for wide, rest := model.BytesOf(states[:whole]), narrow; len(wide) >= 16; wide, rest = wide[16:], rest[8:] {
		word := binary.NativeEndian.Uint64(rest)
		first, second := word&evenBytes, word>>8&evenBytes
		binary.NativeEndian.PutUint64(wide, first|first&signs*0x1FE)
		binary.NativeEndian.PutUint64(wide[8:], second|second&signs*0x1FE)
	}
	for i := whole; i < len(states); i++ {
		states[i] = model.State(int8(narrow[i]))
	}
	return len(states)
}
