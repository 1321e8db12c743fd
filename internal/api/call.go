package api

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/service"
)

// call is what an endpoint knows of its request. Calls are pooled, so nothing
// may keep one or its buffers past the request.
type call struct {
	ctx     context.Context // with the request's account
	service *service.Service
	request *http.Request
	terms   service.Terms
	media   string // of the answer, as negotiated

	body     body
	sender   sender
	transfer transfer
	room     service.Room
}

// snapshot returns the version of the route's model that the answer, even a refusal, will be about.
func (c *call) snapshot() (*service.Snapshot, error) { return c.modelBy(c.service.Snapshot) }

// find is snapshot for a route that needs no whole table.
func (c *call) find() (*service.Snapshot, error) { return c.modelBy(c.service.Find) }

func (c *call) modelBy(get func(context.Context, string, int64) (*service.Snapshot, error)) (*service.Snapshot, error) {
	version, err := minVersion(c.request.Header)
	if err != nil {
		return nil, err
	}
	p, err := get(c.ctx, c.request.PathValue("name"), version)
	if err != nil {
		return nil, err
	}
	c.sender.stamp = wire.StampOf(p.Model)
	return p, nil
}

// rows returns the body as a table.
func (c *call) rows() service.Rows {
	return service.Rows{Open: c.openRows, ContentType: c.request.Header.Get("Content-Type")}
}

// openRows waits until the server has room for the body. Compressed bodies,
// Parquet and xlsx can be large whatever their length.
func (c *call) openRows() (io.Reader, error) {
	header, length := c.request.Header, c.request.ContentLength
	binary := strings.Contains(strings.ToLower(header.Get("Content-Type")), "application/vnd.")
	if binary || header["Content-Encoding"] != nil || length < 0 || length > smallBody {
		if err := c.transfer.begin(c.ctx); err != nil {
			return nil, err
		}
	}
	return &c.body, c.body.begin(c.service.Limits.UploadBytes, "--max-upload-bytes")
}

// document returns a body that may hold whole tables.
func (c *call) document() ([]byte, error) {
	return c.body.readAll(c.ctx, c.service.Limits.DocumentBytes, "--max-document-bytes")
}

// small returns any other JSON body.
func (c *call) small() ([]byte, error) {
	return c.body.readAll(c.ctx, c.service.Limits.RequestBytes, "--max-request-bytes")
}

// readQuestion is readNaming for a route on which a dynamic model takes no names, whether right or wrong.
func readQuestion[Request any](c *call) (*service.Snapshot, *Request, error) {
	p, request, err := readNaming[Request](c)
	if p != nil && err != nil {
		err = service.MisnamedInQuestion(p, err)
	}
	return p, request, err
}

// readNaming returns the route's model, and the JSON body that names its nodes and states.
func readNaming[Request any](c *call) (*service.Snapshot, *Request, error) {
	p, err := c.snapshot()
	if err != nil {
		return nil, nil, err
	}
	text, err := c.small()
	if err != nil {
		return nil, nil, err
	}
	request := new(Request)
	return p, request, wire.DecodeQuestion(text, request, p.Network)
}

// readChange returns the route's model, and the JSON body that read gives: c.small or c.document.
func readChange[Request any](c *call, read func() ([]byte, error)) (*service.Snapshot, *Request, error) {
	text, err := read()
	if err != nil {
		return nil, nil, err
	}
	request := new(Request)
	if err := wire.Decode(c.ctx, text, request, c.service.Limits.Nodes); err != nil {
		return nil, nil, err
	}
	p, err := c.find()
	return p, request, err
}
