// Package parquet reads the flat columns of a Parquet file. The library decodes its metadata and its
// encodings. Pages are walked here, because the library's reader allocates whatever they declare.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// pandasIndex matches the names under which pandas stores an unnamed index.
var pandasIndex = regexp.MustCompile(`^__index_level_\d+__$`)

// Read reads a body, each row group on one core.
func Read(ctx context.Context, task *table.Task, body io.Reader) error {
	file, err := table.Spill(ctx, body)
	if err != nil {
		return err
	}
	defer file.Close()
	var memory budget.Reservation
	defer memory.Release()
	p := &pieces{file: file, maxBytes: task.MaxBytes}
	err = guarded(func() error {
		metadata, err := readMetadata(ctx, file, &memory)
		if err != nil {
			return err
		}
		return p.bind(task, metadata)
	})
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return task.Read(ctx, table.Dialect{}, p)
}

// guarded takes the failures and panics of decoding as faults of the body.
func guarded(decode func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		err = table.Corrupt("Parquet", err)
	}()
	return decode()
}

// pieces is the row groups of a file.
type pieces struct {
	file     *table.TempFile
	groups   []rowGroup // not yet taken
	width    int
	columns  []*column // those in use
	maxBytes int64
	inflated atomic.Int64
}

func (p *pieces) bind(task *table.Task, metadata *metadata) error {
	var names []string
	var columns []*column
	for _, c := range metadata.columns() {
		if !pandasIndex.MatchString(c.Name) {
			c.position = len(names)
			names, columns = append(names, c.Name), append(columns, c)
		}
	}
	used, err := task.Bind(names)
	if err != nil {
		return err
	}
	for i, c := range columns {
		if used[i] && c.format == nil {
			return table.InColumn(model.Errorf(model.Invalid, "the column %s has a type that cannot be read as cells; "+
				`store it as text, numbers, booleans or dates, or pass it as "ignore"`,
				model.Quote(c.Name)).SettledBy("ignore"), c.Name)
		} else if used[i] {
			p.columns = append(p.columns, c)
		}
	}
	p.groups, p.width = metadata.RowGroups, len(names)
	cells := 0.0 // each counts as at least a byte
	for _, group := range p.groups {
		if group.NumRows < 0 {
			return errors.New("a row group has a negative size")
		}
		cells += float64(group.NumRows) * float64(max(1, len(p.columns)))
	}
	if p.maxBytes > 0 && cells > float64(p.maxBytes) {
		return table.InflatesPast(p.maxBytes)
	}
	return nil
}

func (p *pieces) Done() bool { return len(p.groups) == 0 }

var parsers = sync.Pool{New: func() any { return new(parser) }}

func (p *pieces) NewParser() table.Parser {
	parser := parsers.Get().(*parser)
	parser.pieces, parser.pages.pieces = p, p
	parser.pages.ahead = readAhead{file: p.file, data: parser.pages.ahead.data[:0]}
	parser.cursors = model.Resized(parser.cursors, len(p.columns))
	return parser
}

type parser struct {
	*pieces
	group   rowGroup
	pages   pageReader
	cursors []cursor // by column in use
}

func (p *parser) Close() {
	p.pages.memory.Release()
	p.pieces, p.pages.pieces, p.pages.ahead.file, p.group = nil, nil, nil, rowGroup{}
	bytes := cap(p.pages.stored) + cap(p.pages.inflated) + 5*cap(p.pages.indexes)
	all := p.cursors[:cap(p.cursors)]
	for i := range all {
		c := &all[i]
		c.memory.Release()
		c.column = nil
		bytes += c.bytes()
	}
	if bytes <= 32<<20 {
		parsers.Put(p)
	}
}

func (p *parser) Take(context.Context) error {
	p.group, p.groups = p.groups[0], p.groups[1:]
	return nil
}

// Parse passes on batches that end where the page of some column does.
func (p *parser) Parse(ctx context.Context, sink table.Sink) error {
	const mostRows = 1 << 20
	for i, c := range p.columns {
		if c.leaf >= len(p.group.Columns) {
			return table.Corrupt("Parquet", errors.New("a row group lacks a column"))
		}
		p.cursors[i].start(c, p.group.Columns[c.leaf].MetaData)
	}
	batch := table.Batch{Columns: make([]table.Column, p.width), Columnar: true}
	for left := p.group.NumRows; left > 0; left -= int64(batch.Rows) {
		batch.Rows = int(min(left, mostRows))
		for i := range p.cursors {
			c := &p.cursors[i]
			if err := guarded(func() error { return c.fill(ctx, &p.pages) }); err != nil {
				return cmp.Or(ctx.Err(), table.InColumn(err, c.Name))
			}
			batch.Columns[c.position] = c.cells
			batch.Rows = min(batch.Rows, len(c.cells.Rows))
		}
		if err := sink.PutBatch(&batch); err != nil {
			return err
		}
		for i := range p.cursors {
			p.cursors[i].cells.Rows = p.cursors[i].cells.Rows[batch.Rows:]
		}
	}
	return nil
}
