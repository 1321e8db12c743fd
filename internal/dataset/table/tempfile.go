package table

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
)

// TempFile is a private file that is written at its end, and leaves nothing behind.
type TempFile struct {
	file   *os.File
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

// Spill copies a body to a new file.
func Spill(ctx context.Context, body io.Reader) (*TempFile, error) {
	file, err := NewTempFile()
	if err != nil {
		return nil, err
	}
	budget.Idle(ctx)
	if _, err := io.Copy(file, body); err != nil {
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
func (f *TempFile) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Close removes the file.
func (f *TempFile) Close() error {
	if f.linked {
		defer os.Remove(f.file.Name())
	}
	return f.file.Close()
}
