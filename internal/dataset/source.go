// Package dataset turns bytes into blocks of state codes, and back: CSV, JSON,
// NDJSON, Parquet and Excel in; CSV, JSON and NDJSON out.
package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bayesd/bayesd/internal/model"
)

// Source is a body of rows.
type Source struct {
	Body        io.Reader // without Content-Encoding; its errors are returned unchanged
	ContentType string    // the whole header
	Sheet       string    // of a workbook; "" is the first
	Header      *bool     // whether CSV or a sheet has a header; nil if the client has not said
	MaxBytes    int64     // what an xlsx or Parquet body, or the file of a Spool, may inflate to; 0 is no limit
}

const (
	parquetType = "application/vnd.apache.parquet"
	xlsxType    = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
)

// read reads all rows of a source in its format.
func (r *reading) read(source Source) error {
	mediaType, parameters, err := mime.ParseMediaType(source.ContentType)
	if err != nil {
		mediaType = ""
	}
	if source.Sheet != "" && mediaType != xlsxType {
		return model.Errorf(model.Invalid, "a sheet is named, but the body is no workbook; leave out \"sheet\", or send %s", xlsxType)
	}
	var readText func(*textStream) error
	switch mediaType {
	case "text/csv", "application/csv":
		readText = func(text *textStream) error { return r.readCSV(text, ',') }
	case "text/tab-separated-values":
		readText = func(text *textStream) error { return r.readCSV(text, '\t') }
	case "application/json":
		readText = r.readJSON
	case "application/x-ndjson", "application/ndjson", "application/jsonl":
		readText = r.readNDJSON
	case parquetType, "application/x-parquet":
		return r.readParquet(source)
	case xlsxType:
		return r.readWorkbook(source)
	default:
		return model.Errorf(model.UnsupportedMediaType, "rows cannot be read from the Content-Type %s; use text/csv, "+
			"text/tab-separated-values, application/json, application/x-ndjson, %s or %s",
			model.Quote(source.ContentType), parquetType, xlsxType)
	}
	body, err := asUTF8(source.Body, parameters["charset"])
	if err != nil {
		return err
	}
	text := newTextStream(body)
	defer text.release()
	return readText(text)
}

// asUTF8 decodes a body by its byte order mark, or else by its charset.
func asUTF8(body io.Reader, charset string) (io.Reader, error) {
	var decoder transform.Transformer = transform.Nop
	if charset = strings.TrimSpace(charset); charset != "" {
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
