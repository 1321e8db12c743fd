// Package json reads rows from a list of objects, a single object, pandas' split form, or NDJSON.
package json

import (
	"bytes"
	"context"
	"iter"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

const shapes = `send a list of objects, one object, or {"columns": [...], "data": [[...], ...]}`

var dialect = table.Dialect{Decode: decode}

// ReadLines reads one object a line.
func ReadLines(ctx context.Context, task *table.Task, text *scan.Stream) error {
	return readObjects(ctx, task, &pieces{Stream: text})
}

// Read reads one JSON value in any of the shapes.
func Read(ctx context.Context, task *table.Task, text *scan.Stream) error {
	first, err := skipToValue(ctx, text)
	switch {
	case err != nil:
		return err
	case first == '{':
		return readObject(ctx, task, text)
	case first != '[':
		return model.Errorf(model.Malformed, "the body does not begin with '[' or '{'; %s", shapes)
	}
	text.Skip(1)
	if err := readObjects(ctx, task, &pieces{Stream: text, listed: true}); err != nil {
		return err
	}
	if _, err := skipToValue(ctx, text); err != nil || text.Done() {
		return err
	}
	return table.OnLine(model.Errorf(model.Malformed, "text follows the end of the list; send one list"), text.Line)
}

func readObject(ctx context.Context, task *table.Task, text *scan.Stream) error {
	split := false
	_, err := text.FillUntil(ctx, func() (decided bool) {
		split, decided = isSplit(text.Text)
		return decided
	})
	switch {
	case err != nil:
		return err
	case split:
		return readSplit(ctx, task, text)
	}
	return readObjects(ctx, task, &pieces{Stream: text, single: true})
}

func readObjects(ctx context.Context, task *table.Task, objects *pieces) error {
	if _, err := objects.FillUntil(ctx, func() bool { return true }); err != nil {
		return err
	}
	task.Expect(keysOf(objects.Text))
	return task.Read(ctx, dialect, objects)
}

// keysOf yields those of the object with which text begins, as far as it is there and valid.
func keysOf(text []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		in := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
		for _, err := in.ReadToken(); err == nil && in.PeekKind() == '"'; err = in.SkipValue() {
			if key, err := in.ReadToken(); err != nil || !yield(key.String()) {
				return
			}
		}
	}
}

// skipToValue drops white space, and returns the byte after it, or 0 at the end.
func skipToValue(ctx context.Context, text *scan.Stream) (byte, error) {
	for !text.Done() {
		if _, err := text.FillUntil(ctx, func() bool { return true }); err != nil {
			return 0, err
		}
		text.Skip(skipSpace(text.Text, 0))
		if len(text.Text) > 0 {
			return text.Text[0], nil
		}
	}
	return 0, nil
}

// skipSpace returns the position of the next byte that is not white space.
func skipSpace(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t') {
		at++
	}
	return at
}

// decode takes a value whose syntax has been checked.
func decode(cell []byte) (table.Value, error) {
	var err error
	value := table.Value{Text: cell}
	switch {
	case cell[0] == 'n':
		value = table.Value{Kind: table.Null}
	case cell[0] == '{' || cell[0] == '[':
		compact := jsontext.Value(cell).Clone() // it may span lines, which NDJSON must not
		err = compact.Compact(jsontext.AllowInvalidUTF8(false))
		value = table.Value{Text: compact, Kind: table.Nested}
	case cell[0] != '"':
		value.Kind = table.Literal
	case bytes.IndexByte(cell, '\\') < 0:
		value.Text = cell[1 : len(cell)-1]
	default:
		value.Text, err = jsontext.AppendUnquote(nil, cell)
	}
	if err != nil {
		err = model.Errorf(model.Malformed, "%s is not Unicode text; %s",
			model.Quote(string(cell)), model.CharsetAdvice).SettledBy("charset")
	}
	return value, err
}
