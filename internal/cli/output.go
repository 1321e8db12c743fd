package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
)

// writeTo runs write on standard output, or on a file that takes the place of path only if write succeeds.
func (s *session) writeTo(path string, write func(io.Writer) error) error {
	if path == standard {
		return write(s.streams.Out)
	}
	if _, _, encoding := splitName(path); encoding != "" {
		return fmt.Errorf("%s: output is not compressed; write it to - and pipe that through %s", path, encoding)
	}
	former, err := os.Stat(path)
	exists := err == nil
	if exists && !former.Mode().IsRegular() { // a device or a pipe must stay what it is
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(device), device.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	partial := filepath.Join(filepath.Dir(path), ".bayesd-"+rand.Text())
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if cause, failed := errors.AsType[*fs.PathError](err); failed {
		return fmt.Errorf("%s cannot be written: %w", path, cause.Err)
	}
	defer os.Remove(partial)
	defer file.Close()
	if exists {
		_ = file.Chmod(former.Mode()) // fails on file systems without modes
	}
	if err := write(file); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// save runs prepare, and then writes the model to path, if there is one. A bad path is refused before the work.
func (s *session) save(path, format, formatFlag string, prepare func() error) error {
	if path == "" {
		return prepare()
	}
	format, err := modelFormat(path, format, formatFlag)
	if err != nil {
		return err
	}
	return s.writeTo(path, func(out io.Writer) error {
		if err := prepare(); err != nil {
			return err
		}
		return s.send(request{method: http.MethodGet, path: s.route("export"), params: url.Values{"format": {format}}}, out)
	})
}
