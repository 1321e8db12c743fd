// Package wire has every request and answer of the interface as a Go type, and
// all their encoding. Query parameters are fields with a `query` tag, and
// `validate` tags hold the rules that need no model.
package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// Decode reads and validates a JSON request. It stops a list of nodes at
// mostNodes, since a node takes far more memory than its text.
func Decode[T any](ctx context.Context, text []byte, request *T, mostNodes int) error {
	return decode(ctx, text, request, strictWith(
		atMost[model.NodeDefinition](mostNodes),
		atMost[edit.NodePatch](mostNodes),
		atMost[codec.NodeData](mostNodes),
	))
}

// DecodeQuestion reads and validates a JSON request about a network. Its Given
// and its NodeLists go straight to the numbers of nodes and states.
func DecodeQuestion[T any](text []byte, request *T, network *model.Network) error {
	return decode(context.Background(), text, request, questionOptions.Of(network))
}

var questionOptions = model.Derivation[json.Options]{Build: func(network *model.Network) json.Options {
	r := newResolver(network)
	return strictWith(
		json.UnmarshalFromFunc(r.readObservations),
		json.UnmarshalFromFunc(r.readLikelihoods),
		json.UnmarshalFromFunc(r.readInterventions),
		json.UnmarshalFromFunc(r.readNodeList),
		json.UnmarshalFromFunc(r.readOneNode),
	)
}}

func strictWith(readers ...*json.Unmarshalers) json.Options {
	return json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.JoinUnmarshalers(readers...)))
}

func atMost[Node any](most int) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *Node) error {
		if _, before := in.StackIndex(in.StackDepth()); before >= int64(most) {
			return model.Errorf(model.TooLarge, "the body lists more than the limit of %d nodes (--max-nodes)", most)
		}
		return errors.ErrUnsupported // the usual decoding goes ahead
	})
}

// decode takes no text at all for an empty object.
func decode[T any](ctx context.Context, text []byte, request *T, options json.Options) error {
	if len(text) > 0 && text[0] >= utf8.RuneSelf {
		decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
		if err != nil {
			return model.Errorf(model.Malformed, "the body is not the text that its byte order mark announces: %v", err)
		}
		text = decoded
	}
	if len(bytes.TrimSpace(text)) > 0 {
		if err := unmarshal(ctx, text, request, options); err != nil {
			return err
		}
	}
	return Check(request)
}

// unmarshal shares the processors while it reads a long text.
func unmarshal[T any](ctx context.Context, text []byte, request *T, options json.Options) (err error) {
	const longText = 4 << 20
	if len(text) < longText {
		err = json.Unmarshal(text, request, options)
	} else {
		in := &yieldingReader{ctx: ctx, text: text}
		err = json.UnmarshalRead(in, request, options)
		if in.err != nil {
			return in.err
		}
	}
	if err != nil {
		return jsonError(text, err)
	}
	return nil
}

type yieldingReader struct {
	ctx  context.Context
	text []byte
	err  error // of the budget
}

func (r *yieldingReader) Read(p []byte) (int, error) {
	const bytesPerYield = 64 << 10
	if len(r.text) == 0 {
		return 0, io.EOF
	}
	r.err = budget.Yield(r.ctx)
	if r.err != nil {
		return 0, r.err
	}
	read := copy(p, r.text[:min(len(r.text), bytesPerYield)])
	r.text = r.text[read:]
	return read, nil
}

// Count is a whole number, which may also be spelled as Python and R write a float: 1000.0 or 1e+05.
type Count int

// UnmarshalJSON implements json.Unmarshaler.
func (c *Count) UnmarshalJSON(text []byte) error {
	const largestExact = 1 << 53
	number, err := strconv.ParseFloat(string(text), 64)
	if err != nil || number != math.Trunc(number) {
		return fmt.Errorf("%.40s is not a whole number", text)
	}
	*c = Count(max(-largestExact, min(number, largestExact))) // past every limit either way
	return nil
}

// Or returns the count, or the usual one in its absence.
func (c *Count) Or(usual int) int { return int(Or(c, Count(usual))) }
