// Package dataset binds the columns and cells of a body to nodes and states, and so turns it
// into blocks of rows. Each format has a subpackage, which knows nothing of models.
package dataset

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bayesd/bayesd/internal/dataset/csv"
	"github.com/bayesd/bayesd/internal/dataset/json"
	"github.com/bayesd/bayesd/internal/dataset/parquet"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/dataset/xlsx"
	"github.com/bayesd/bayesd/internal/model"
)

// MaxRecordBytes bounds one row of CSV or JSON.
const MaxRecordBytes = table.MaxRecordBytes

// Source is a body of rows.
type Source struct {
	Body        io.Reader // without Content-Encoding; its errors are returned unchanged
	ContentType string    // the whole header
	Sheet       string    // of a workbook; "" is the first
	Header      *bool     // whether CSV or a sheet has a header; nil if the client has not said
	MaxBytes    int64     // what an xlsx or Parquet body, or the file of a Spool, may inflate to; 0 is no limit
}

const (
	csvType     = "text/csv"
	tsvType     = "text/tab-separated-values"
	jsonType    = "application/json"
	ndjsonType  = "application/x-ndjson"
	parquetType = "application/vnd.apache.parquet"
	xlsxType    = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

// formats maps each media type to the usual one of its format.
var formats = map[string]string{
	csvType: csvType, "application/csv": csvType, tsvType: tsvType,
	jsonType: jsonType, ndjsonType: ndjsonType, "application/ndjson": ndjsonType, "application/jsonl": ndjsonType,
	parquetType: parquetType, "application/x-parquet": parquetType, xlsxType: xlsxType,
}

// hasHeaderLine reports whether the format holds the columns' names as it holds a row.
func (s Source) hasHeaderLine() bool {
	mediaType, _, _ := mime.ParseMediaType(s.ContentType) // read refuses a bad one
	format := formats[mediaType]
	return format == csvType || format == tsvType || format == xlsxType
}

// read hands a task to the source's format.
func (s Source) read(ctx context.Context, task *table.Task) error {
	mediaType, parameters, err := mime.ParseMediaType(s.ContentType)
	format := formats[mediaType]
	task.Header, task.Sheet, task.MaxBytes = s.Header, s.Sheet, s.MaxBytes
	switch {
	case err != nil || format == "":
		return model.Errorf(model.UnsupportedMediaType, "rows cannot be read from the Content-Type %s; use %s",
			model.Quote(s.ContentType), strings.Join([]string{csvType, tsvType, jsonType, ndjsonType, parquetType, xlsxType},
				", "))
	case format == xlsxType:
		return xlsx.Read(ctx, task, s.Body)
	case s.Sheet != "":
		return model.Errorf(model.Invalid,
			`a sheet is named, but the body is no workbook; leave out "sheet", or send %s`, xlsxType)
	case !task.HasHeader() && !s.hasHeaderLine():
		return model.Errorf(model.Invalid, `%s always names its columns; leave out "header"`, format)
	case format == parquetType:
		return parquet.Read(ctx, task, s.Body)
	}
	body, err := asUTF8(s.Body, parameters["charset"])
	if err != nil {
		return err
	}
	text := scan.NewStream(body)
	defer text.Close()
	switch format {
	case csvType:
		return csv.Read(ctx, task, text, ',')
	case tsvType:
		return csv.Read(ctx, task, text, '\t')
	case jsonType:
		return json.Read(ctx, task, text)
	}
	return json.ReadLines(ctx, task, text)
}

// asUTF8 decodes a body by its byte order mark, or else by its charset.
func asUTF8(body io.Reader, charset string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if charset != "" {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, model.Errorf(model.UnsupportedMediaType,
				"the charset %s is unknown; use one such as utf-8, utf-16 or windows-1252", model.Quote(charset))
		}
		if encoding != unicode.UTF8 { // whose decoder would hide bad bytes
			decoder = encoding.NewDecoder()
		}
	}
	first := make([]byte, 1)
	if _, err := io.ReadFull(body, first); errors.Is(err, io.EOF) {
		return bytes.NewReader(nil), nil
	} else if err != nil {
		return nil, err
	}
	body = io.MultiReader(bytes.NewReader(first), body)
	if decoder == transform.Nop && first[0] < 0xEF { // no mark begins so, and this spares two copies of every byte
		return body, nil
	}
	return transform.NewReader(bufio.NewReaderSize(body, 64<<10), unicode.BOMOverride(decoder)), nil
}
