package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/table"
)

// metadata is the part of the format's FileMetaData that reading needs.
type metadata struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
	KeyValues []struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	} `thrift:"5,optional"`
}

type rowGroup struct {
	Columns []struct {
		MetaData chunk `thrift:"3,required"`
	} `thrift:"1,required"`
	NumRows int64 `thrift:"3,required"`
}

// chunk is where a column of a row group lies.
type chunk struct {
	Codec            format.CompressionCodec `thrift:"4,required"`
	Size             int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
}

// readMetadata reads what stands before its own length and "PAR1" at the end of a file.
func readMetadata(ctx context.Context, file *table.TempFile, memory *budget.Reservation) (*metadata, error) {
	const growth = 16 // of Thrift, when it is decoded
	var end [8]byte
	if _, err := file.ReadAt(end[:], file.Size()-8); err != nil || string(end[4:]) != "PAR1" {
		return nil, errors.New(`it does not end in "PAR1"`)
	}
	size := int64(binary.LittleEndian.Uint32(end[:]))
	if size > min(file.Size()-8, maxThriftBytes) {
		return nil, errThrift
	}
	if err := memory.Cover(ctx, growth*size); err != nil {
		return nil, err
	}
	var m metadata
	_, err := new(thriftReader).decode(io.NewSectionReader(file, file.Size()-8-size, size), 0, &m)
	return &m, err
}

// column is a field at the top of the schema.
type column struct {
	*format.SchemaElement
	leaf     int       // its place in a row group
	position int       // and in a table.Batch
	format   formatter // nil if it cannot be read as cells
}

// columns walks the schema, which is a tree in preorder.
func (m *metadata) columns() (columns []*column) {
	pandasTypes := m.pandasTypes()
	leaves, nested := 0, 0 // nested elements are yet to come before the next field
	for i := 1; i < len(m.Schema); i++ {
		element := &m.Schema[i]
		children := int(max(element.NumChildren.V, 0))
		isLeaf := children == 0 && element.Type.Valid
		if nested > 0 {
			nested--
		} else {
			c := &column{SchemaElement: element, leaf: leaves}
			if isLeaf && element.RepetitionType.V != format.Repeated {
				c.format = formatterOf(element, pandasTypes[element.Name])
			}
			columns = append(columns, c)
		}
		nested += children
		if isLeaf {
			leaves++
		}
	}
	return columns
}

// pandasTypes returns the dtype of each column, if pandas wrote the file.
func (m *metadata) pandasTypes() map[string]string {
	var frame struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		} `json:"columns"`
	}
	types := map[string]string{}
	for _, entry := range m.KeyValues {
		if entry.Key == "pandas" && json.Unmarshal([]byte(entry.Value), &frame) == nil {
			for _, c := range frame.Columns {
				types[c.Name] = c.Type
			}
		}
	}
	return types
}
