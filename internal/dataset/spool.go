package dataset

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/bayesd/bayesd/internal/budget"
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
	Keep               []string // the names of the kept columns
	network            *model.Network
	maxBytes           int64
	weighted, measured bool

	mutex    sync.Mutex
	blocks   []spooledBlock
	inMemory int
	memory   []budget.Reservation
	file     *table.TempFile
}

// spooledBlock is a block as bytes: for each node a byte that is 1 if its column
// follows and 0 if that is all gaps, the weights, the numbers, the ends and data of each kept column,
// and the runs of the sequences' ids.
type spooledBlock struct {
	piece, rows  int
	runs         int
	gaps         bool
	unknownNodes []int
	data         []byte // nil if it is in the file
	offset       int64
	size         int
}

// Load reads a whole body, so that it can be answered row by row. A line of empty cells is a row.
func Load(ctx context.Context, source Source, network *model.Network, options Options) (*Spool, error) {
	s := &Spool{network: network, maxBytes: source.MaxBytes, weighted: options.Weight != "",
		measured: options.Measured != nil}
	r := newReading(network, options)
	r.ordered, r.sink, r.task.SkipTotal = true, s.add, options.Steps || options.SkipTotal
	r.blockRows = min(r.blockRows, max(1, maxBlockNumbers/numbersPerRow(network, options.Targets)))
	summary, err := r.run(ctx, source)
	if err != nil {
		s.Close()
		return nil, err
	}
	s.Summary, s.Keep = summary, r.columns.options.Keep[:r.columns.answerKeeps]
	slices.SortStableFunc(s.blocks, func(a, b spooledBlock) int { return cmp.Compare(a.piece, b.piece) })
	return s, nil
}

// numbersPerRow counts the states of the targets, or without any those of all nodes.
func numbersPerRow(network *model.Network, targets []int) (numbers int) {
	for _, node := range targets {
		numbers += network.Arity(node)
	}
	for node := 0; node < len(network.Nodes) && len(targets) == 0; node++ {
		numbers += network.Arity(node)
	}
	return numbers
}

// Close frees the memory and the file.
func (s *Spool) Close() error {
	for i := range s.memory {
		s.memory[i].Release()
	}
	file := s.file
	s.blocks, s.file = nil, nil
	if file == nil {
		return nil
	}
	return file.Close()
}

func (s *Spool) add(w *worker) error {
	b := &w.block
	var parts [][]byte
	isGiven := func(state model.State) bool { return state != model.Missing }
	for node := range s.network.Nodes {
		if column := b.Column(node); slices.ContainsFunc(column, isGiven) {
			parts = append(parts, columnFollows, model.BytesOf(column))
		} else {
			parts = append(parts, columnIsGaps)
		}
	}
	parts = append(parts, model.BytesOf(b.Weights))
	if s.measured {
		parts = append(parts, model.BytesOf(w.numbers[:b.Len]))
	}
	columns := &w.reading.columns
	for _, kept := range w.kept[:columns.answerKeeps] {
		parts = append(parts, model.BytesOf(kept.Ends), kept.Data)
	}
	stored := spooledBlock{piece: w.piece, rows: b.Len, gaps: b.Gaps, unknownNodes: slices.Clone(w.unknownNodes)}
	if columns.sequence != none {
		w.ids.Set(&w.kept[columns.sequence], 0, b.Len)
		stored.runs = len(w.ids.Ends)
		parts = append(parts, model.BytesOf(w.ids.Ends), model.BytesOf(w.ids.Cells.Ends), w.ids.Cells.Data)
	}
	for _, part := range parts {
		stored.size += len(part)
	}
	reservation, err := budget.Reserve(w.ctx, int64(stored.size))
	if err != nil {
		return err
	}
	stored.data = bytes.Join(parts, nil)
	return s.store(stored, reservation)
}

var columnIsGaps, columnFollows = []byte{0}, []byte{1}

// store keeps a block in memory with its reservation, or else in the file.
func (s *Spool) store(stored spooledBlock, reservation budget.Reservation) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.inMemory+stored.size <= spoolMemory {
		s.inMemory += stored.size
		s.blocks, s.memory = append(s.blocks, stored), append(s.memory, reservation)
		return nil
	}
	defer reservation.Release()
	if s.file == nil {
		s.file, err = table.NewTempFile()
		if err != nil {
			return err
		}
	}
	stored.offset = s.file.Size()
	if s.maxBytes > 0 && stored.offset+int64(stored.size) > s.maxBytes {
		return table.InflatesPast(s.maxBytes)
	}
	_, err = s.file.Write(stored.data)
	stored.data = nil
	s.blocks = append(s.blocks, stored)
	return err
}

// Blocks returns the number of blocks.
func (s *Spool) Blocks() int { return len(s.blocks) }

// Load fills b with the block that has an index. It may be called concurrently.
func (s *Spool) Load(index int, b *table.Block) error {
	stored := &s.blocks[index]
	data := stored.data
	if data == nil {
		b.Buffer = model.Resized(b.Buffer, stored.size)
		if _, err := s.file.ReadAt(b.Buffer, stored.offset); err != nil {
			return err
		}
		data = b.Buffer
	}
	next := func(size int) []byte {
		part := data[:size]
		data = data[size:]
		return part
	}
	b.Len, b.Stride, b.Gaps = stored.rows, table.Stride(stored.rows), stored.gaps
	b.Cells = model.Resized(b.Cells, len(s.network.Nodes)*b.Stride)
	for node := range s.network.Nodes {
		if next(1)[0] == columnFollows[0] {
			copy(model.BytesOf(b.Column(node)), next(2*b.Len))
		} else {
			model.Fill(b.Column(node), model.Missing)
		}
	}
	if s.weighted {
		b.Weights = model.Resized(b.Weights, b.Len)
		copy(model.BytesOf(b.Weights), next(8*b.Len))
	}
	if s.measured {
		b.Numbers = model.Resized(b.Numbers, b.Len)
		copy(model.BytesOf(b.Numbers), next(8*b.Len))
	}
	nextKept := func(kept *table.Kept, cells int) {
		kept.Ends = model.Resized(kept.Ends, cells)
		copy(model.BytesOf(kept.Ends), next(4*cells))
		kept.Data = next(int(kept.Ends[cells-1]))
	}
	b.Kept = model.Resized(b.Kept, len(s.Keep))
	for i := range b.Kept {
		nextKept(&b.Kept[i], b.Len)
	}
	if stored.runs > 0 {
		b.IDs.Ends = model.Resized(b.IDs.Ends, stored.runs)
		copy(model.BytesOf(b.IDs.Ends), next(4*stored.runs))
		nextKept(&b.IDs.Cells, stored.runs)
	}
	b.Unknown = b.Unknown[:0]
	for _, node := range stored.unknownNodes {
		replaceUnknown(b.Column(node), func(row int) { b.Unknown = append(b.Unknown, table.Place{Row: row, Node: node}) })
	}
	slices.SortStableFunc(b.Unknown, func(a, b table.Place) int { return a.Row - b.Row })
	return nil
}
