package dataset

import (
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

// maxZstdWindow is what the zstd program decodes without being told to use more memory.
const maxZstdWindow = 128 << 20

// Decompress undoes a Content-Encoding. Corrupt or cut-off input reads as a
// Malformed error, and the body's own errors are returned unchanged. Closing
// the result does not close the body.
func Decompress(body io.Reader, contentEncoding string) (io.ReadCloser, error) {
	d := &decompressor{body: table.WatchedReader{Reader: body}, name: strings.ToLower(strings.TrimSpace(contentEncoding))}
	switch d.name {
	case "", "identity":
		return io.NopCloser(body), nil
	case "gzip", "x-gzip":
		decoder, err := gzip.NewReader(&d.body)
		if err != nil {
			return nil, d.explain(err)
		}
		d.ReadCloser = decoder
	case "zstd":
		decoder, err := zstd.NewReader(&d.body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, d.explain(err)
		}
		d.ReadCloser = decoder.IOReadCloser()
	default:
		return nil, model.Errorf(model.UnsupportedMediaType,
			"the Content-Encoding %s is not supported; use gzip, zstd or none", model.Quote(contentEncoding))
	}
	return d, nil
}

type decompressor struct {
	io.ReadCloser
	body table.WatchedReader
	name string
}

func (d *decompressor) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	if err != nil && (!errors.Is(err, io.EOF) || d.body.Err != nil) {
		err = d.explain(err)
	}
	return n, err
}

func (d *decompressor) explain(err error) error {
	if d.body.Err != nil {
		return d.body.Err
	}
	return model.Errorf(model.Malformed, "the body is not whole %s data (%v); "+
		"send all of it, with the Content-Encoding that it has", d.name, err)
}
