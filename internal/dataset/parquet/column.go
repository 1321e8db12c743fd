package parquet

import (
	"bytes"
	"context"
	"errors"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

var (
	errCutOff  = errors.New("a page is cut off")
	errOutside = errors.New("a page points outside its dictionary")
	bitRuns    = rle.Encoding{BitWidth: 1}
)

// cursor reads one column of a row group, page by page.
type cursor struct {
	*column
	codec       format.CompressionCodec
	offset, end int64 // of the pages that are left

	cells             table.Column // the rest of the present page
	dictionary, plain table.Column // values as text, after an empty cell for the nulls
	rows              []uint32
	memory            budget.Reservation
}

func (c *cursor) optional() bool { return c.RepetitionType.V == format.Optional }

func (c *cursor) start(column *column, at chunk) {
	c.column, c.codec, c.offset = column, at.Codec, at.DataOffset
	if at.DictionaryOffset > 0 {
		c.offset = at.DictionaryOffset
	}
	c.end = c.offset + at.Size
	c.cells.Rows, c.dictionary.Bounds = nil, c.dictionary.Bounds[:0]
}

// fill reads pages until there is a cell.
func (c *cursor) fill(ctx context.Context, pages *pageReader) error {
	for len(c.cells.Rows) == 0 {
		if err := budget.Yield(ctx); err != nil {
			return err
		}
		p, err := pages.read(ctx, c)
		switch {
		case err != nil:
		case p.isDictionary:
			pages.dictionaries++
			c.dictionary.Dictionary = pages.dictionaries
			err = c.spell(ctx, &c.dictionary, p, p.count)
		case p.count > 0:
			err = c.decode(ctx, pages, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decode makes a data page the present one.
func (c *cursor) decode(ctx context.Context, pages *pageReader, p *page) (err error) {
	present := p.count
	if c.optional() {
		pages.levels, err = decodeBits(pages.levels, p.levels, p.count)
		present = bytes.Count(pages.levels, []byte{1})
	}
	if err == nil {
		err = c.memory.Cover(ctx, int64(c.bytes()+4*p.count))
	}
	if err != nil {
		return err
	}
	c.rows = model.Resized(c.rows, p.count)
	if p.encoding == format.RLEDictionary && present > 0 {
		err = c.decodeIndexes(pages, p, c.rows[:present])
		c.cells = c.dictionary
	} else {
		err = c.spell(ctx, &c.plain, p, present)
		c.cells = c.plain
		for i := range present {
			c.rows[i] = uint32(1 + i)
		}
	}
	for row := p.count - 1; row >= present; row-- { // move the values down to their rows
		if pages.levels[row] == 1 {
			present--
			c.rows[row] = c.rows[present]
		} else {
			c.rows[row] = 0
		}
	}
	c.cells.Rows = c.rows
	return err
}

// decodeBits returns a byte for each.
func decodeBits(dst, runs []byte, count int) ([]byte, error) {
	bits, err := bitRuns.DecodeLevels(dst[:0], runs)
	if err != nil || len(bits) < count {
		return nil, errCutOff
	}
	return bits[:count], nil
}

func (c *cursor) decodeIndexes(pages *pageReader, p *page, rows []uint32) error {
	indexes, err := parquet.RLEDictionary.DecodeInt32(pages.indexes[:0], p.data)
	if err != nil {
		return err
	}
	pages.indexes = indexes
	indexes = indexes[:min(len(indexes), len(rows))]
	model.Fill(rows[len(indexes):], 1) // some writers leave out the zeros at the end
	entries := uint32(max(len(c.dictionary.Bounds)-2, 0))
	for i, index := range indexes {
		if uint32(index) >= entries {
			return errOutside
		}
		rows[i] = 1 + uint32(index)
	}
	if entries == 0 {
		return errOutside
	}
	return nil
}

// bytes includes the states that the sink finds for the dictionary.
func (c *cursor) bytes() int {
	return cap(c.dictionary.Text) + cap(c.plain.Text) + 8*cap(c.dictionary.Bounds) + 4*(cap(c.plain.Bounds)+cap(c.rows))
}

// spell writes so many values of a page as text.
func (c *cursor) spell(ctx context.Context, to *table.Column, p *page, count int) error {
	value, err := c.values(p, count)
	if err != nil {
		return err
	}
	to.Text = to.Text[:0]
	to.Bounds = append(to.Bounds[:0], ^uint32(0), 0)
	for i := range count {
		to.Text = append(to.Text, ',')
		to.Text = c.format(to.Text, value(i))
		to.Bounds = append(to.Bounds, uint32(len(to.Text)))
		if i%4096 == 4095 || i == count-1 {
			err = c.keepWithinBounds(ctx, len(to.Text))
		}
		if err != nil {
			return err
		}
	}
	to.Text = table.Padded(to.Text, 0)
	return nil
}

func (c *cursor) keepWithinBounds(ctx context.Context, textBytes int) error {
	if textBytes > 4*maxPageBytes {
		return table.InflatesPast(maxPageBytes)
	}
	if err := c.memory.Cover(ctx, int64(c.bytes()*5/4)); err != nil { // as the slices will grow next
		return err
	}
	return budget.Yield(ctx)
}

var physicalTypes = map[format.Type]parquet.Type{
	format.Boolean: parquet.BooleanType, format.Int32: parquet.Int32Type, format.Int64: parquet.Int64Type,
	format.Int96: parquet.Int96Type, format.Float: parquet.FloatType, format.Double: parquet.DoubleType,
	format.ByteArray: parquet.ByteArrayType,
}

// values returns a function that gives the bytes of each of a page's values.
func (c *cursor) values(p *page, count int) (func(i int) []byte, error) {
	if count == 0 {
		return nil, nil
	}
	if c.Type.V == format.Boolean && p.encoding == format.RLE {
		runs, _ := cutSized(p.data)
		bits, err := decodeBits(nil, runs, count)
		return func(i int) []byte { return bits[i : i+1] }, err
	}
	physical := physicalTypes[c.Type.V]
	bits := 8 * int(c.TypeLength.V)
	if c.Type.V == format.FixedLenByteArray {
		physical = parquet.FixedLenByteArrayType(int(c.TypeLength.V))
	} else {
		bits = physical.Length()
	}
	decoded, err := physical.Decode(physical.NewValues(nil, nil), p.data, parquet.LookupEncoding(p.encoding))
	data, offsets := decoded.Data()
	switch {
	case err != nil:
		return nil, err
	case c.Type.V == format.ByteArray && len(offsets) > count:
		return func(i int) []byte { return data[offsets[i]:offsets[i+1]] }, nil
	case c.Type.V == format.ByteArray || 8*len(data) < bits*count:
		return nil, errCutOff
	case c.Type.V == format.Boolean:
		zeroAndOne := []byte{0, 1}
		return func(i int) []byte { return zeroAndOne[data[i/8]>>(i%8)&1:][:1] }, nil
	}
	return func(i int) []byte { return data[i*bits/8:][:bits/8] }, nil
}
