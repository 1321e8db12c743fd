package table

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// TempFile is a private file that is written at its end, and leaves nothing behind.
type TempFile struct {
	file   *os.File // nil if Spill has found the body short, which is then only read
	short  bytes.Reader
	memory budget.Reservation
	size   int64
	linked bool
}

// NewTempFile returns an empty file, which must be closed.
func NewTempFile() (*TempFile, error) {
	file, err := os.CreateTemp("", "bayesd-rows-")
	if err != nil {
		return nil, spoolFailure(err)
	}
	// Where an open file can be removed, not even a crash leaves it behind.
	return &TempFile{file: file, linked: os.Remove(file.Name()) != nil}, nil
}

// Spill copies a body to a new file, or keeps a short one in memory.
func Spill(ctx context.Context, body io.Reader) (*TempFile, error) {
	const shortBytes = 512 << 10
	memory, err := budget.Reserve(ctx, 2*shortBytes)
	if err != nil {
		return nil, err
	}
	budget.Idle(ctx)
	start, err := io.ReadAll(io.LimitReader(body, shortBytes))
	if err == nil && len(start) < shortBytes {
		return &TempFile{short: *bytes.NewReader(start), size: int64(len(start)), memory: memory}, nil
	}
	defer memory.Release()
	if err != nil {
		return nil, err
	}
	file, err := NewTempFile()
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(start); err == nil {
		_, err = io.CopyBuffer(file, body, start)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (f *TempFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	f.size += int64(n)
	if err != nil {
		return n, spoolFailure(err)
	}
	return n, nil
}

// spoolFailure tells a client the cause inside an *fs.PathError, such as a full disk, but not the path.
func spoolFailure(err error) error {
	return model.Errorf(model.Unavailable, "the server cannot keep the body in its temporary directory: %v",
		errors.Unwrap(err))
}

// Size returns how much has been written.
func (f *TempFile) Size() int64 { return f.size }

// ReadAt may be called concurrently.
func (f *TempFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.file == nil {
		return f.short.ReadAt(p, offset)
	}
	return f.file.ReadAt(p, offset)
}

// Close removes the file.
func (f *TempFile) Close() error {
	if f.file == nil {
		f.memory.Release()
		return nil
	}
	if f.linked {
		defer os.Remove(f.file.Name())
	}
	return f.file.Close()
}
