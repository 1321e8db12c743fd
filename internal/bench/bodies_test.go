package bench

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/nettest"
	"github.com/bayesd/bayesd/internal/testkit"
)

// table is a header and rows of cells, a gap being empty.
type table [][]string

func (n network) table(rows int, hide float64) table {
	t := table{n.NodeNames()}
	for _, row := range n.Sample(nettest.Random(*seed), rows, hide) {
		cells := make([]string, len(row))
		for node, state := range row {
			if state != model.Missing {
				cells[node] = n.Nodes[node].States[state]
			}
		}
		t = append(t, cells)
	}
	return t
}

func (t table) csv() []byte {
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(t) // a buffer cannot fail
	return out.Bytes()
}

func (t table) lines(start, between, end string) []byte {
	var out bytes.Buffer
	for _, row := range t {
		out.WriteString(start + strings.Join(row, between) + end)
	}
	return out.Bytes()
}

func (t table) objects(between string) []byte {
	var out bytes.Buffer
	for i, row := range t[1:] {
		if i > 0 {
			out.WriteString(between)
		}
		for column, cell := range row {
			out.WriteString([]string{`{"`, `,"`}[min(column, 1)] + t[0][column] + `":"` + cell + `"`)
		}
		out.WriteByte('}')
	}
	return out.Bytes()
}

// with has one more column, whose cells follow from the rows' numbers.
func (t table) with(column string, cell func(row int) float64) table {
	wider := table{append(slices.Clip(t[0]), column)}
	for i, row := range t[1:] {
		wider = append(wider, append(slices.Clip(row), fmt.Sprint(cell(i))))
	}
	return wider
}

func (t table) weighted() table {
	return t.with("weight", func(row int) float64 { return float64(1+row%997) / 8 })
}

// without lacks a column.
func (t table) without(column int) (narrower table) {
	for _, row := range t {
		narrower = append(narrower, slices.Concat(row[:column], row[column+1:]))
	}
	return narrower
}

func (t table) parquet(tb testing.TB) []byte {
	columns := parquet.Group{}
	for _, name := range t[0] {
		columns[name] = parquet.Optional(parquet.Encoded(parquet.String(), &parquet.RLEDictionary))
	}
	var out bytes.Buffer
	schema := parquet.NewSchema("rows", columns)
	writer, row := parquet.NewWriter(&out, schema, parquet.Compression(&parquet.Snappy)), make(parquet.Row, len(t[0]))
	position := make([]int, len(t[0]))
	for column, name := range t[0] {
		leaf, _ := schema.Lookup(name)
		position[column] = leaf.ColumnIndex
	}
	for _, cells := range t[1:] {
		for column, cell := range cells {
			row[position[column]] = parquet.ByteArrayValue([]byte(cell)).Level(0, 1, position[column])
		}
		_, err := writer.WriteRows([]parquet.Row{row})
		testkit.Must(tb, err)
	}
	testkit.Must(tb, writer.Close())
	return out.Bytes()
}

func (t table) xlsx(tb testing.TB) []byte {
	book := excelize.NewFile()
	defer book.Close()
	for i := range t {
		testkit.Must(tb, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &t[i]))
	}
	out, err := book.WriteToBuffer()
	testkit.Must(tb, err)
	return out.Bytes()
}

// bodyFormats makes the call that posts a table, in each form that it can take.
var bodyFormats = []struct {
	name string
	call func(tb testing.TB, t table) call
}{
	{"csv", func(_ testing.TB, t table) call { return call{body: t.csv(), contentType: "text/csv"} }},
	{"csv-quoted", func(_ testing.TB, t table) call {
		return call{body: t.lines(`"`, `","`, "\"\n"), contentType: "text/csv"}
	}},
	{"csv-semicolon-crlf", func(_ testing.TB, t table) call {
		return call{body: t.lines("", ";", "\r\n"), contentType: "text/csv"}
	}},
	{"csv-weighted", func(_ testing.TB, t table) call {
		return call{path: "?weight=weight", body: t.weighted().csv(), contentType: "text/csv"}
	}},
	{"csv-gzip", func(tb testing.TB, t table) call {
		var out bytes.Buffer
		packer := gzip.NewWriter(&out)
		_, _ = packer.Write(t.csv()) // Close reports a failure
		testkit.Must(tb, packer.Close())
		return call{body: out.Bytes(), contentType: "text/csv", encoding: "gzip"}
	}},
	{"csv-zstd", func(tb testing.TB, t table) call {
		packer, err := zstd.NewWriter(nil)
		testkit.Must(tb, err)
		return call{body: packer.EncodeAll(t.csv(), nil), contentType: "text/csv", encoding: "zstd"}
	}},
	{"json", func(_ testing.TB, t table) call {
		return call{body: slices.Concat([]byte("["), t.objects(","), []byte("]")), contentType: "application/json"}
	}},
	{"json-split", func(_ testing.TB, t table) call {
		body := fmt.Appendf(nil, `{"columns":%s,"data":%s}`, encode(t[0]), encode(t[1:]))
		return call{body: body, contentType: "application/json"}
	}},
	{"ndjson", func(_ testing.TB, t table) call {
		return call{body: t.objects("\n"), contentType: "application/x-ndjson"}
	}},
	{"parquet", func(tb testing.TB, t table) call {
		return call{body: t.parquet(tb), contentType: "application/vnd.apache.parquet"}
	}},
	{"xlsx-tenth", func(tb testing.TB, t table) call {
		body := t[:1+len(t)/10].xlsx(tb)
		return call{body: body, contentType: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
	}},
}

var answerFormats = []struct{ name, media string }{
	{"csv", "text/csv"}, {"json", "application/json"}, {"ndjson", "application/x-ndjson"},
}
