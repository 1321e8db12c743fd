package table

import (
	"errors"
	"io"

	"github.com/bayesd/bayesd/internal/model"
)

// RowError is a fault in the row after those that a sink has taken. The consumer knows its number.
type RowError struct{ Cause model.Error }

func (e *RowError) Error() string { return e.Cause.Detail }

// InRow makes a RowError of a fault in the body, and leaves other failures as they are. A line of 0 is unknown.
func InRow(err error, line int64) error {
	cause, ok := errors.AsType[*model.Error](err)
	if !ok || cause.Code == model.Busy || cause.Code == model.TooComplex {
		return err
	}
	fault := &RowError{*cause}
	fault.Cause.Line = line
	return fault
}

// RowOnLine gives a RowError its line.
func RowOnLine(err error, line int64) error {
	if fault, ok := errors.AsType[*RowError](err); ok {
		fault.Cause.Line = line
	}
	return err
}

// OnLine returns a client's error with a line.
func OnLine(err error, line int64) error {
	return amended(err, func(cause *model.Error) { cause.Line = line })
}

// InColumn returns a client's error with a column.
func InColumn(err error, column string) error {
	return amended(err, func(cause *model.Error) { cause.Column = column })
}

// amended changes a copy, since the error may be shared.
func amended(err error, change func(*model.Error)) error {
	cause, ok := errors.AsType[*model.Error](err)
	if !ok {
		return err
	}
	changed := *cause
	change(&changed)
	return &changed
}

// Corrupt turns a library's error about a file into a client's.
func Corrupt(format string, err error) error {
	if _, coded := errors.AsType[*model.Error](err); coded || err == nil {
		return err
	}
	return model.Errorf(model.Malformed, "the body is not a whole, unencrypted %s file (%.200v); save it again",
		format, err)
}

// InflatesPast refuses a file for what it holds.
func InflatesPast(limit int64) error {
	return model.Errorf(model.TooLarge, "the body inflates to more than the limit of %d bytes; send it in parts", limit)
}

// RecordTooLarge refuses a row past MaxRecordBytes.
func RecordTooLarge() error {
	return model.Errorf(model.TooLarge,
		"the row is longer than the limit of %d bytes; look for a quote that is never closed", MaxRecordBytes)
}

// TooManyColumns refuses a body past MaxColumns.
func TooManyColumns() error {
	return model.Errorf(model.TooLarge, "the body has more than the limit of %d columns, or their names pass %d bytes; "+
		"leave out those that name no node", MaxColumns, MaxRecordBytes)
}

// WatchedReader remembers a failure to read, to tell it from a fault in what was read.
type WatchedReader struct {
	io.Reader
	Err error
}

func (r *WatchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.Err = err
	}
	return n, err
}
