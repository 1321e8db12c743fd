package api

import (
	"cmp"
	"io"
	"net/http"

	"github.com/bayesd/bayesd/internal/api/wire"
)

// reply is what an endpoint answers: a Body or a Model, a stream, a handler or
// nothing. The functions below make one of what a use case returns.
type reply struct {
	wire.Receipt
	change bool // the receipt's own stamp counts, even if it has none

	media    string // "" is JSON
	filename string
	stream   func(io.Writer) error
	close    func()
	handler  http.Handler
}

// asJSON answers with any wire type.
func asJSON[Answer any](answer Answer, err error) (reply, error) {
	return reply{stream: func(w io.Writer) error { return wire.Write(w, answer) }}, err
}

// asReceipt answers a change.
func asReceipt(receipt wire.Receipt, err error) (reply, error) {
	return reply{Receipt: receipt, change: true}, err
}

// asPage answers with a wire type that encodes itself.
func (c *call) asPage(answer wire.Paged, err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	page := &c.sender.page
	page.Text = c.sender.buffer
	answer.Lay(page)
	if page.Whole() {
		c.sender.buffer = page.Text
		return whole(page.Text), nil
	}
	c.sender.buffer = nil
	return reply{stream: func(w io.Writer) error { return page.Write(c.ctx, w) }}, nil
}

// asStream answers with what is computed while it is sent.
func (c *call) asStream(answer wire.Stream, err error) (reply, error) {
	r := reply{media: cmp.Or(answer.Media, c.media), filename: answer.Filename, stream: answer.Write, close: answer.Close}
	r.Ignored = answer.Ignored
	return r, err
}

func whole(body []byte) reply { return reply{Receipt: wire.Receipt{Body: body}} }
