// Package wire has every request and answer of the interface as a Go type, and
// all their encoding. Query parameters are fields with a `query` tag, and
// `validate` tags hold the rules that need no model.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Decode reads and validates a JSON request, and yields between nodes. It stops a
// list of them at mostNodes, since a node takes far more memory than its text.
func Decode[T any](ctx context.Context, text []byte, request *T, mostNodes int) error {
	err := decode(text, request, strictWith(
		beforeEach[model.NodeDefinition](ctx, mostNodes),
		beforeEach[edit.NodePatch](ctx, mostNodes),
		beforeEach[codec.NodeData](ctx, mostNodes),
	))
	return cmp.Or(ctx.Err(), err)
}

// DecodeQuestion reads and validates a JSON request about a network. Its Given
// and its NodeLists go straight to the numbers of nodes and states.
func DecodeQuestion[T any](text []byte, request *T, network *model.Network) error {
	return decode(text, request, questionOptions.Of(network))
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

func beforeEach[Node any](ctx context.Context, most int) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *Node) error {
		if _, before := in.StackIndex(in.StackDepth()); before >= int64(most) {
			return model.Errorf(model.TooLarge, "the body lists more than the limit of %d nodes (--max-nodes)", most)
		}
		return cmp.Or(budget.Yield(ctx), errors.ErrUnsupported) // with which the usual decoding goes ahead
	})
}

// decode takes no text at all for an empty object.
func decode[T any](text []byte, request *T, options json.Options) error {
	if len(text) > 0 && text[0] >= utf8.RuneSelf {
		decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
		if err != nil {
			return model.Errorf(model.Malformed, "the body is not the text that its byte order mark announces: %v", err)
		}
		text = decoded
	}
	if len(bytes.TrimSpace(text)) > 0 {
		if err := json.Unmarshal(text, request, options); err != nil {
			return jsonError(text, err)
		}
	}
	return Check(request)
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
