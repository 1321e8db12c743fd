package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// maxPageBytes bounds one inflated page, which is held in memory whole.
const maxPageBytes = 256 << 20

// page is an inflated page of a flat column.
type page struct {
	isDictionary bool
	count        int // of values, nulls included
	encoding     format.Encoding
	levels       []byte // runs of 0 for a null and 1 for a value, in an optional column
	data         []byte
}

// pageReader reads pages into memory that it reuses.
type pageReader struct {
	pieces           *pieces
	ahead            readAhead
	thrift           thriftReader
	stored, inflated []byte
	levels           []byte
	indexes          []int32
	dictionaries     int // read so far
	memory           budget.Reservation
}

// readAhead spares the small pages of a wide file three system calls each.
type readAhead struct {
	file   io.ReaderAt
	offset int64
	data   []byte
}

func (r *readAhead) ReadAt(p []byte, offset int64) (int, error) {
	const size = 32 << 10
	if len(p) > size/2 {
		return r.file.ReadAt(p, offset)
	}
	if offset < r.offset || offset+int64(len(p)) > r.offset+int64(len(r.data)) {
		r.data = model.Resized(r.data, size)
		read, err := r.file.ReadAt(r.data, offset)
		r.offset, r.data = offset, r.data[:read]
		if read < len(p) {
			return copy(p, r.data), err
		}
	}
	return copy(p, r.data[offset-r.offset:]), nil
}

// read returns the next page of a cursor's chunk.
func (r *pageReader) read(ctx context.Context, c *cursor) (*page, error) {
	var header format.PageHeader
	chunk := io.NewSectionReader(&r.ahead, 0, c.end)
	headerSize, err := r.thrift.decode(chunk, c.offset, &header)
	if err != nil {
		return nil, err
	}
	p := pageOf(&header)
	if err := r.admit(ctx, &header, p.count); err != nil {
		return nil, err
	}
	r.stored = model.Resized(r.stored, int(header.CompressedPageSize))
	if _, err := chunk.ReadAt(r.stored, c.offset+headerSize); err != nil && len(r.stored) > 0 {
		return nil, err
	}
	c.offset += headerSize + int64(len(r.stored))
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(r.stored) {
		return nil, errors.New("a page fails its checksum")
	}

	v2 := &header.DataPageHeaderV2.V // which has its levels outside what is compressed
	levelsEnd := int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
	if v2.RepetitionLevelsByteLength < 0 || v2.DefinitionLevelsByteLength < 0 || levelsEnd > len(r.stored) {
		return nil, errPageSize
	}
	p.levels, p.data = r.stored[v2.RepetitionLevelsByteLength:levelsEnd], r.stored[levelsEnd:]
	if len(p.data) > 0 && c.codec != format.Uncompressed && (!v2.IsCompressed.Valid || v2.IsCompressed.V) {
		r.inflated = model.Resized(r.inflated, int(header.UncompressedPageSize)+1)
		size, err := inflate(r.inflated, c.codec, p.data)
		if err != nil || size == len(r.inflated) {
			return nil, fmt.Errorf("a page does not inflate by %v to the size that it declares", c.codec)
		}
		p.data = r.inflated[:size]
	}
	if header.Type == format.DataPage && c.optional() {
		if header.DataPageHeader.V.DefinitionLevelEncoding != format.RLE {
			return nil, errors.New("a page marks its nulls in an outdated way")
		}
		p.levels, p.data = cutSized(p.data)
	}
	return p, checkValueCounts(p)
}

// pageOf gives a page of any other type no values.
func pageOf(header *format.PageHeader) *page {
	var p page
	switch header.Type {
	case format.DictionaryPage:
		p = page{isDictionary: true, count: int(header.DictionaryPageHeader.V.NumValues), encoding: format.Plain}
	case format.DataPage:
		p = page{count: int(header.DataPageHeader.V.NumValues), encoding: header.DataPageHeader.V.Encoding}
	case format.DataPageV2:
		p = page{count: int(header.DataPageHeaderV2.V.NumValues), encoding: header.DataPageHeaderV2.V.Encoding}
	}
	if p.encoding == format.PlainDictionary { //nolint:staticcheck // older writers still use it
		p.encoding = format.RLEDictionary
	}
	return &p
}

var errPageSize = errors.New("a page has an impossible size")

// admit holds a page to the limits, and reserves what it takes to decode it.
func (r *pageReader) admit(ctx context.Context, header *format.PageHeader, values int) error {
	size, stored := int(header.UncompressedPageSize), int(header.CompressedPageSize)
	if min(size, stored, values) < 0 || int64(stored) > r.pieces.file.Size() {
		return errPageSize
	}
	if max(size, stored) > maxPageBytes || values > maxPageBytes/8 {
		return table.InflatesPast(maxPageBytes)
	}
	total := r.pieces.inflated.Add(int64(size))
	if r.pieces.maxBytes > 0 && total > r.pieces.maxBytes {
		return table.InflatesPast(r.pieces.maxBytes)
	}
	return r.memory.Cover(ctx, int64(stored+2*size+9*values))
}

// zstdDecoder writes no more than the capacity that it is given.
var zstdDecoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))

// inflate writes no more than fits in dst, and returns how much that was.
func inflate(dst []byte, codec format.CompressionCodec, data []byte) (int, error) {
	switch codec {
	case format.Snappy:
		if size, err := snappy.DecodedLen(data); err != nil || size > len(dst) {
			return len(dst), err
		}
		inflated, err := snappy.Decode(dst, data)
		return len(inflated), err
	case format.Zstd:
		inflated, err := zstdDecoder.DecodeAll(data, dst[:0:len(dst)])
		return copy(dst, inflated), err
	case format.Lz4:
		if size, framed := inflateHadoop(dst, data); framed {
			return size, nil
		}
		return lz4.UncompressBlock(data, dst)
	case format.Lz4Raw:
		return lz4.UncompressBlock(data, dst)
	case format.Brotli:
		return readUpTo(dst, brotli.NewReader(bytes.NewReader(data)))
	case format.Gzip:
		content, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return 0, err
		}
		return readUpTo(dst, content)
	}
	return 0, errors.ErrUnsupported
}

func readUpTo(dst []byte, content io.Reader) (int, error) {
	watched := table.WatchedReader{Reader: content}
	size, _ := io.ReadFull(&watched, dst) // which is expected to end early
	return size, watched.Err
}

// inflateHadoop reads LZ4 blocks that each follow their two sizes. Other writers use the same codec for one bare block.
func inflateHadoop(dst, data []byte) (size int, framed bool) {
	for len(data) >= 8 {
		inflated, stored := int(binary.BigEndian.Uint32(data)), int(binary.BigEndian.Uint32(data[4:]))
		data = data[8:]
		if stored > len(data) {
			return 0, false
		}
		if actual, err := lz4.UncompressBlock(data[:stored], dst[size:]); err != nil || actual != inflated {
			return 0, false
		}
		size, data = size+inflated, data[stored:]
	}
	return size, len(data) == 0
}
