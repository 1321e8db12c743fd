package json

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// isSplit tells the split form from an object that is a row: before any other member, one of its own is a list.
func isSplit(text []byte) (split, decided bool) {
	in := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	_, err := in.ReadToken()
	for err == nil {
		var key jsontext.Token
		key, err = in.ReadToken()
		if err != nil {
			break
		}
		if name := key.String(); name != "columns" && name != "index" && name != "data" {
			return false, true
		}
		if in.PeekKind() == '[' {
			return true, true
		}
		err = in.SkipValue()
	}
	return false, !errors.Is(err, io.ErrUnexpectedEOF)
}

// splitReader reads {"columns": [...], "index": [...], "data": [[...], ...]}, its members in any order.
type splitReader struct {
	ctx    context.Context
	task   *table.Task
	text   *scan.Stream
	in     *jsontext.Decoder // of all but the rows
	input  table.WatchedReader
	offset int64 // how much the decoder has been given
	memory budget.Reservation

	hasColumns, hasData bool
	width               int
	early               *table.TempFile // the rows, if they came before the columns
}

func readSplit(ctx context.Context, task *table.Task, text *scan.Stream) error {
	text.Line = 0 // the decoder counts none
	s := &splitReader{ctx: ctx, task: task, text: text}
	defer s.close()
	err := s.readMembers()
	_, syntactic := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case s.input.Err != nil:
		return s.input.Err
	case syntactic || errors.Is(err, io.EOF):
		return model.Errorf(model.Malformed, "the body is not whole, valid JSON (%.200v); %s", err, shapes)
	case err != nil:
		return err
	case !s.hasData || !s.hasColumns:
		return model.Errorf(model.Invalid, `the object lacks "columns" or "data"; %s`, shapes)
	case s.early == nil:
		return nil
	}
	rows := scan.NewStream(io.NewSectionReader(s.early, 0, s.early.Size()))
	defer rows.Close()
	rows.Line = 0
	return s.readRows(rows)
}

func (s *splitReader) close() {
	s.memory.Release()
	if s.early != nil {
		s.early.Close()
	}
}

// Read feeds the decoder, which would hold a token of any length.
func (s *splitReader) Read(p []byte) (int, error) {
	held := s.offset - s.in.InputOffset()
	if held > table.MaxRecordBytes {
		return 0, model.Errorf(model.TooLarge,
			"a value is longer than the limit of %d bytes; look for a quote that is never closed", table.MaxRecordBytes)
	}
	if err := s.memory.Cover(s.ctx, 4*held); err != nil {
		return 0, err
	}
	if err := budget.Yield(s.ctx); err != nil {
		return 0, err
	}
	n, err := s.text.Read(p)
	s.offset += int64(n)
	return n, err
}

// decodeAfter starts a decoder on the rest of the text, as if prefix stood before it, and reads that many tokens.
func (s *splitReader) decodeAfter(prefix string, tokens int) error {
	s.input, s.offset = table.WatchedReader{Reader: s}, 0
	s.in = jsontext.NewDecoder(io.MultiReader(strings.NewReader(prefix), &s.input), jsontext.AllowInvalidUTF8(true))
	for range tokens {
		if _, err := s.in.ReadToken(); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitReader) readMembers() error {
	if err := s.decodeAfter("", 1); err != nil {
		return err
	}
	for {
		key, err := s.in.ReadToken()
		if err != nil {
			return err
		}
		switch name := key.String(); {
		case key.Kind() == '}':
			if _, err := s.in.ReadToken(); !errors.Is(err, io.EOF) {
				return textAfterObject()
			}
			return nil
		case name == "index":
			err = s.in.SkipValue()
		case name == "data":
			err = s.readData()
		case name == "columns" && !s.hasColumns:
			err = s.readColumns()
		default:
			err = model.Errorf(model.Invalid, "the member %s is not expected here; %s", model.Quote(name), shapes)
		}
		if err != nil {
			return err
		}
	}
}

// readColumns also takes a lone name, as R sends a list of one.
func (s *splitReader) readColumns() error {
	list, err := s.in.ReadValue()
	if err != nil {
		return err
	}
	items := jsontext.NewDecoder(bytes.NewBuffer(list), jsontext.AllowInvalidUTF8(true))
	if list.Kind() == '[' {
		_, _ = items.ReadToken() // the list is valid, so reading fails only at its end
	}
	var names []string
	for item, err := items.ReadValue(); err == nil && len(names) <= table.MaxColumns; item, err = items.ReadValue() {
		name, err := decode(item)
		if err != nil {
			return err
		} else if name.Kind == table.Nested {
			return model.Errorf(model.Invalid, `"columns" must be a list of names, but holds %s`, model.Quote(string(item)))
		}
		names = append(names, string(name.Text))
	}
	s.hasColumns, s.width = true, len(names)
	_, err = s.task.Bind(names)
	return err
}

// readData takes the text back from the decoder for the length of the list of rows.
func (s *splitReader) readData() error {
	token, err := s.in.ReadToken()
	if err != nil {
		return err
	} else if token.Kind() != '[' {
		return model.Errorf(model.Invalid, `"data" must be a list of rows; %s`, shapes)
	}
	s.hasData = true
	s.text.Unread(s.in.UnreadBuffer())
	if s.hasColumns {
		err = s.readRows(s.text)
	} else {
		err = s.setAside()
	}
	if err != nil {
		return err
	}
	return s.decodeAfter(`{"data":[]`, 4)
}

func (s *splitReader) readRows(text *scan.Stream) error {
	return s.task.Read(s.ctx, dialect, &pieces{Stream: text, listed: true, arrays: true, width: s.width})
}

func (s *splitReader) setAside() (err error) {
	s.early, err = table.NewTempFile()
	if err != nil {
		return err
	}
	rows := parser{pieces: &pieces{Stream: s.text, listed: true}}
	for !rows.Done() {
		if err := rows.Take(s.ctx); err != nil {
			return err
		} else if rows.cut != nil {
			return rows.cut
		}
		if _, err := s.early.Write(rows.chunk.Text); err != nil {
			return err
		}
	}
	_, err = s.early.Write([]byte("]"))
	return err
}
