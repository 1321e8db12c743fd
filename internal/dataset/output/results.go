package output

import (
	"context"
	"io"
	"slices"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// Question is what is asked about each row.
type Question int

// The questions.
const (
	Predict Question = iota
	Impute
	Score
)

// Results says what to write for each row.
type Results struct {
	Network   *model.Network
	Format    Format
	Question  Question
	Targets   []int    // of Predict
	Intervals bool     // Predict has them
	Keep      []string // the names of the kept columns
	Flat      bool     // in JSON, the kept cells are members of the result itself
	Unknown   bool     // rows may have unknown cells
}

// AnswerFunc fills in the block that has an index, and its answers. Both are reused.
type AnswerFunc = func(ctx context.Context, index int, rows *table.Block, answers *model.Answers) error

// Write has the blocks answered on all cores, and writes the results in order: in JSON, as one list.
func (r Results) Write(ctx context.Context, w io.Writer, blocks int, answer AnswerFunc) error {
	cells, err := cellTextsOf(r.Network, r.Format)
	if err != nil {
		return err
	}
	common := resultWriter{Results: r, cells: cells, labels: JSONLabels(r.Network)}
	var header []byte
	if r.Format == CSV {
		columns, err := r.csvColumns()
		if err != nil {
			return err
		}
		header = csvLine(r.csvHeader(columns))
		common.blanks = slices.Repeat([]byte{','}, len(columns))
	}
	rowBytes := common.rowBytes()
	newWorker := func(memory *budget.Reservation) pieceFunc {
		writer := common
		return func(ctx context.Context, index int64, dst []byte) ([]byte, error) {
			if err := answer(ctx, int(index), &writer.rows, &writer.answers); err != nil {
				return dst, err
			}
			if err := memory.Cover(ctx, int64(writer.rows.Len*rowBytes)); err != nil {
				return dst, err
			}
			return writer.appendBlock(dst), nil
		}
	}
	return pieces{count: int64(blocks), newWorker: newWorker}.writeTable(ctx, w, r.Format, header)
}

// resultWriter writes the results of one block after another.
type resultWriter struct {
	Results
	cells  *cellTexts
	labels *Labels
	blanks []byte // the CSV cells of a result that failed

	rows    table.Block
	answers model.Answers
	numbers *numberCache
	speller speller
}

// rowBytes estimates the memory of a row, its answer and the text of that, without the rarer parts.
func (w *resultWriter) rowBytes() int {
	const numberBytes = 8 + 26
	bytes := 2*len(w.Network.Nodes) + 2*numberBytes
	if w.Question == Impute {
		return bytes + 2*len(w.Network.Nodes) + w.cells.rowBytes
	}
	for _, target := range w.Targets {
		bytes += len(w.labels.Nodes[target])
		for _, label := range w.labels.States[target] {
			bytes += len(label) + numberBytes
		}
	}
	return bytes
}

func (w *resultWriter) appendBlock(dst []byte) []byte {
	if w.numbers == nil && w.rows.Len >= 256 && w.Question != Impute { // fewer rows would not repay it
		w.numbers = new(numberCache)
	}
	if w.Question == Impute {
		w.speller.load(w.cells, &w.rows.Block)
		isFailure := func(code model.Code) bool { return code != "" }
		if w.Format == CSV && len(w.Keep) == 0 && !w.Unknown && !slices.ContainsFunc(w.answers.Failed, isFailure) {
			return w.speller.appendLines(dst, 0, w.rows.Len, true) // before an empty "error"
		}
	}
	unknown := w.rows.Unknown
	for row := range w.rows.Len {
		count := 0
		for count < len(unknown) && unknown[count].Row == row {
			count++
		}
		if w.Format == CSV {
			dst = w.appendCSV(dst, row, unknown[:count])
		} else {
			dst = w.appendJSON(dst, row, unknown[:count])
		}
		dst = append(dst, w.Format.rowEnd())
		unknown = unknown[count:]
	}
	return dst
}

// byState returns a row's numbers for the i-th target, out of those of all targets and rows.
func (w *resultWriter) byState(numbers [][]float64, i, row int) []float64 {
	arity := w.Network.Arity(w.Targets[i])
	return numbers[i][row*arity:][:arity]
}
