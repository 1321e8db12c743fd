package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// The types of Thrift's compact protocol, in which Parquet writes its footer and page headers.
const (
	thriftStop = iota
	thriftTrue
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftStruct = 12
)

const (
	maxThriftBytes = 64 << 20
	maxThriftDepth = 16
)

var errThrift = errors.New("its metadata is corrupt or too large")

// thriftReader decodes structs from a file.
type thriftReader struct {
	in   bufio.Reader
	data []byte
}

// decode reads the struct at an offset into a pointer, and returns its size. It first walks the struct,
// and so proves that each length in it is backed by bytes: the library allocates whatever one declares.
func (r *thriftReader) decode(file io.ReaderAt, offset int64, into any) (int64, error) {
	section := io.NewSectionReader(file, offset, maxThriftBytes)
	r.in.Reset(section)
	if skipThrift(&r.in, thriftStruct, maxThriftDepth) != nil {
		return 0, errThrift
	}
	read, _ := section.Seek(0, io.SeekCurrent) // which cannot fail
	r.data = model.Resized(r.data, int(read)-r.in.Buffered())
	if _, err := section.ReadAt(r.data, 0); err != nil {
		return 0, err
	}
	return int64(len(r.data)), thrift.Unmarshal(new(thrift.CompactProtocol), r.data, into)
}

func skipThrift(in *bufio.Reader, kind byte, depth int) (err error) {
	switch {
	case kind == thriftTrue || kind == thriftFalse || kind == thriftByte:
		_, err = in.Discard(1)
	case kind == thriftI16 || kind == thriftI32 || kind == thriftI64:
		_, err = binary.ReadUvarint(in)
	case kind == thriftDouble:
		_, err = in.Discard(8)
	case kind == thriftBinary:
		var size uint64
		size, err = binary.ReadUvarint(in)
		if err == nil {
			_, err = in.Discard(int(min(size, maxThriftBytes)))
		}
	case kind == thriftList && depth > 0:
		err = skipThriftList(in, depth-1)
	case kind == thriftStruct && depth > 0:
		err = skipThriftFields(in, depth-1)
	default: // Parquet uses no sets or maps
		err = errThrift
	}
	return err
}

func skipThriftList(in *bufio.Reader, depth int) error {
	header, err := in.ReadByte()
	count := uint64(header >> 4)
	if count == 15 {
		count, err = binary.ReadUvarint(in)
	}
	if count > table.MaxColumns {
		return errThrift
	}
	for ; count > 0 && err == nil; count-- {
		err = skipThrift(in, header&15, depth)
	}
	return err
}

func skipThriftFields(in *bufio.Reader, depth int) error {
	for {
		header, err := in.ReadByte()
		if err != nil || header == thriftStop {
			return err
		}
		if header>>4 == 0 { // the field's number follows
			_, err = binary.ReadUvarint(in)
		}
		kind := header & 15
		if err == nil && kind != thriftTrue && kind != thriftFalse { // a field's type holds its truth
			err = skipThrift(in, kind, depth)
		}
		if err != nil {
			return err
		}
	}
}
