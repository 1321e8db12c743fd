// Package sequence sorts the rows of a body into the sequences of a dynamic network, which may be interleaved.
package sequence

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Source is rows in order. Load may be called concurrently.
type Source interface {
	Blocks() int
	Load(index int, block *table.Block) error
}

// InMemory is the Source of a table that is held whole.
type InMemory struct {
	Rows      *model.Block
	IDs       *table.Kept // by row, or empty
	BlockRows int
}

// Blocks implements Source.
func (m InMemory) Blocks() int { return (m.Rows.Len + m.BlockRows - 1) / m.BlockRows }

// Load implements Source.
func (m InMemory) Load(index int, block *table.Block) error {
	first := index * m.BlockRows
	block.Block = *m.Rows.Part(first, m.BlockRows)
	block.IDs.Set(m.IDs, first, block.Len)
	return nil
}

// Options says how rows make sequences.
type Options struct {
	Column    string // of the ids, which blocks have as IDs; without it all rows are one sequence
	Continues bool   // each sequence's first row is only the step before
	Interface []int  // the nodes that a step takes from the one before; only for learning
}

// Sequences says where each row of a source belongs. Its memory is reserved until the account ends.
type Sequences struct {
	IDs  table.Kept // by sequence, in order of appearance; none without a column
	List []Sequence

	source  Source
	step    *model.Network
	options Options
	runs    [][]Run       // by block
	carried []model.State // by run: the interface at the step before its first
	memory  budget.Reservation
}

// Sequence is what all rows with one id have in common.
type Sequence struct {
	Steps      int
	Weight     float64
	Incomplete bool
}

// Run is consecutive rows of a block that belong to one sequence. A sequence's steps count
// from 1, and a row that is only the step before is its step 0.
type Run struct {
	Sequence  int
	Row, Rows int32
	Step      int // of its first row
	carried   int
}

// Runs returns those of a block.
func (s *Sequences) Runs(block int) []Run { return s.runs[block] }

// sorter is the state of one pass over the rows.
type sorter struct {
	*Sequences
	numbers  map[string]int
	latest   []model.State // by sequence: the interface at its last step so far
	rows     int64         // in earlier blocks
	runCount int
}

// Sort reads all rows, whose columns are the nodes of a step.
func Sort(ctx context.Context, source Source, step *model.Network, options Options) (*Sequences, error) {
	s := sorter{Sequences: &Sequences{source: source, step: step, options: options}, numbers: map[string]int{}}
	var block table.Block
	for index := range source.Blocks() {
		if err := budget.Yield(ctx); err != nil {
			return nil, err
		}
		if err := source.Load(index, &block); err != nil {
			return nil, err
		}
		if err := s.addBlock(&block); err != nil {
			return nil, err
		}
		if err := s.memory.Cover(ctx, int64(s.bytes())); err != nil {
			return nil, err
		}
	}
	return s.Sequences, nil
}

// bytes allows for lists that grow.
func (s *sorter) bytes() int {
	const perSequence, perRun = 120, 48
	return perSequence*len(s.List) + perRun*s.runCount + 3*len(s.IDs.Data) + 4*(len(s.latest)+len(s.carried))
}

func (s *sorter) addBlock(block *table.Block) error {
	var runs []Run
	for from := 0; from < block.Len; {
		run, err := s.addRun(block, len(runs), from)
		if err != nil {
			return err
		}
		runs = append(runs, run)
		from += int(run.Rows)
	}
	s.runs = append(s.runs, runs)
	s.runCount += len(runs)
	s.rows += int64(block.Len)
	return nil
}

// addRun adds the run of a block that has an index and begins at a row.
func (s *sorter) addRun(block *table.Block, index, from int) (Run, error) {
	known, to := len(s.List), block.Len
	if s.options.Column != "" {
		to = int(block.IDs.Ends[index])
	}
	number, err := s.number(block, index, from)
	if err != nil {
		return Run{}, err
	}
	sequence := &s.List[number]
	run := Run{Sequence: number, Row: int32(from), Rows: int32(to - from), Step: sequence.Steps + 1}
	if err := s.checkWeights(block, from, to, sequence.Weight); err != nil {
		return run, err
	}
	if number == known && s.options.Continues {
		if err := s.checkStepBefore(block, from); err != nil {
			return run, err
		}
		run.Step = 0
		from++
	}
	sequence.Steps += to - from
	for node := 0; node < len(s.step.Nodes) && block.Gaps && !sequence.Incomplete; node++ {
		sequence.Incomplete = slices.Contains(block.Column(node)[from:to], model.Missing)
	}
	latest := s.latest[number*len(s.options.Interface):][:len(s.options.Interface)]
	run.carried = len(s.carried)
	s.carried = append(s.carried, latest...)
	for i, node := range s.options.Interface {
		latest[i] = block.Column(node)[to-1]
	}
	return run, nil
}

// number returns that of a run's sequence, which may be new.
func (s *sorter) number(block *table.Block, run, row int) (int, error) {
	kind, id := table.Text, []byte(nil)
	if s.options.Column != "" {
		kind, id = block.IDs.Cells.Cell(run)
		id = bytes.TrimSpace(id)
		if len(id) == 0 {
			return 0, s.fault(row, s.options.Column, "the id of its sequence is empty; give every row one")
		}
	}
	number, found := s.numbers[string(id)]
	if found {
		return number, nil
	}
	number = len(s.List)
	s.numbers[string(id)] = number
	s.IDs.Add(number, kind, id)
	s.List = append(s.List, Sequence{Weight: block.Weight(row)})
	s.latest = append(s.latest, make([]model.State, len(s.options.Interface))...)
	return number, nil
}

func (s *sorter) checkWeights(block *table.Block, from, to int, weight float64) error {
	for row := from; row < to && block.Weights != nil; row++ {
		if block.Weights[row] != weight {
			return s.fault(row, "", "its weight is %v, but its sequence began with %v; give all steps of a sequence one weight",
				block.Weights[row], weight)
		}
	}
	return nil
}

func (s *sorter) checkStepBefore(block *table.Block, row int) error {
	for _, node := range s.options.Interface {
		if name := s.step.Nodes[node].Name; block.Column(node)[row] == model.Missing {
			err := s.fault(row, "", `with "continues" it is the step before, and must show %s, which a "previous" names; `+
				"or send the sequence whole", model.Quote(name))
			err.Node = name
			return err
		}
	}
	return nil
}

func (s *sorter) fault(row int, column, format string, values ...any) *model.Error {
	number := s.rows + int64(row) + 1
	err := model.Errorf(model.Invalid, "row %d: %s", number, fmt.Sprintf(format, values...))
	err.Row, err.Column = number, column
	return err
}
