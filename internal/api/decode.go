package api

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-playground/validator/v10"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/codec"
	"github.com/bayesd/bayesd/internal/model/edit"
)

// readRequest decodes and validates a JSON request, whatever its Content-Type.
func readRequest[T any](c *call, request *T) error {
	text, err := c.readAll(c.Limits.RequestBytes, "--max-request-bytes")
	if err != nil {
		return err
	}
	if err := decode(text, request, strict); err != nil {
		return err
	}
	return check(request)
}

// readLargeRequest is readRequest for one that may hold whole tables.
func readLargeRequest[T any](c *call, request *T) error {
	text, err := c.readDocument()
	if err != nil {
		return err
	}
	if err := decode(text, request, c.strictWithFewNodes()); err != nil {
		return err
	}
	return check(request)
}

var strict = json.RejectUnknownMembers(true)

// strictWithFewNodes also stops a list of nodes at the limit, since a node takes far more memory than its text.
func (c *call) strictWithFewNodes() json.Options {
	most := c.Limits.Nodes
	return json.JoinOptions(strict, json.WithUnmarshalers(json.JoinUnmarshalers(
		atMost[model.NodeDefinition](most), atMost[edit.NodePatch](most), atMost[codec.NodeData](most))))
}

func atMost[Node any](most int) *json.Unmarshalers {
	return json.UnmarshalFromFunc(func(in *jsontext.Decoder, _ *Node) error {
		if _, before := in.StackIndex(in.StackDepth()); before >= int64(most) {
			return model.Errorf(model.TooLarge, "the body lists more than the limit of %d nodes (--max-nodes)", most)
		}
		return errors.ErrUnsupported // the usual decoding goes ahead
	})
}

// decode reads JSON. No text at all counts as an empty object, and so does null,
// which would otherwise wipe what the value was prepared with.
func decode[T any](text []byte, value *T, options json.Options) (err error) {
	if len(text) > 0 && text[0] >= utf8.RuneSelf {
		if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
			return model.Errorf(model.Malformed, "the body is not the text that its byte order mark announces: %v", err)
		}
	}
	if bare := bytes.TrimSpace(text); len(bare) == 0 || string(bare) == "null" {
		return nil
	}
	if err := json.Unmarshal(text, value, options); err != nil {
		return jsonError(text, err)
	}
	return nil
}

// whole is a count, which may also be spelled as Python and R write a float: 1000.0 or 1e+05.
type whole int

// UnmarshalJSON implements json.Unmarshaler.
func (w *whole) UnmarshalJSON(text []byte) error {
	const largestExact = 1 << 53
	number, err := strconv.ParseFloat(string(text), 64)
	if err != nil || number != math.Trunc(number) {
		return fmt.Errorf("%.40s is not a whole number", text)
	}
	*w = whole(max(-largestExact, min(number, largestExact))) // past every limit either way
	return nil
}

func (w *whole) or(usual int) int { return int(valueOr(w, whole(usual))) }

func jsonError(text []byte, err error) *model.Error {
	if coded, ok := errors.AsType[*model.Error](err); ok {
		return coded
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntaxError(text, syntax)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return model.Errorf(model.Malformed, "the body is not JSON: %v", err)
	}
	var failure *model.Error
	switch place := placeOf(semantic.JSONPointer); {
	case errors.Is(semantic.Err, json.ErrUnknownName):
		failure = model.Errorf(model.Invalid, "%s is not a field of %s; the fields are %s",
			model.Quote(semantic.JSONPointer.LastToken()), placeOf(semantic.JSONPointer.Parent()), quoteAll(fieldNames(semantic.GoType)))
	case semantic.Err != nil && len(semantic.JSONValue) == 0:
		failure = model.Errorf(model.Invalid, "%s: %v", place, semantic.Err)
	case len(semantic.JSONValue) > 0:
		failure = model.Errorf(model.Invalid, "%s must be %s, not %.40s", place, describe(semantic.GoType), semantic.JSONValue)
	default:
		failure = model.Errorf(model.Invalid, "%s must be %s, not %s", place, describe(semantic.GoType), kindNames[semantic.JSONKind])
	}
	failure.Line = lineOf(text, semantic.ByteOffset)
	return failure
}

func syntaxError(text []byte, syntax *jsontext.SyntacticError) *model.Error {
	line, cause := lineOf(text, syntax.ByteOffset), fmt.Sprint(syntax.Err)
	switch {
	case errors.Is(syntax.Err, jsontext.ErrDuplicateName):
		failure := model.Errorf(model.Invalid, "%s is given twice in %s; give it once",
			model.Quote(syntax.JSONPointer.LastToken()), placeOf(syntax.JSONPointer.Parent()))
		failure.Line = line
		return failure
	case errors.Is(syntax.Err, io.ErrUnexpectedEOF):
		cause = "it ends too early"
	case !utf8.Valid(text):
		cause += "; the charset of JSON must be UTF-8"
	}
	failure := model.Errorf(model.Malformed, "the body is not JSON at line %d, byte %d: %s", line, syntax.ByteOffset+1, cause)
	failure.Line = line
	return failure
}

func lineOf(text []byte, offset int64) int64 {
	return int64(1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")))
}

func placeOf(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the body"
	}
	return model.Quote(string(pointer))
}

var kindNames = map[jsontext.Kind]string{
	'{': "an object", '[': "a list", '"': "a string", '0': "a number", 't': "true", 'f': "false", 'n': "null",
}

// describe names a type as a client knows it.
func describe(t reflect.Type) string {
	if t == nil {
		return "something else"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Float64:
		return "a finite number"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return "a whole number from 0 on, in digits"
	}
	return "a whole number in digits"
}

func fieldNames(t reflect.Type) []string {
	var names []string
	if t != nil && t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if name := fieldName(field); name != "" && name != "-" {
				names = append(names, name)
			}
		}
	}
	return names
}

func fieldName(field reflect.StructField) string {
	name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("json"), field.Tag.Get("query")), ",")
	return name
}

// quoteAll lists names of our own, which are few enough to show in full.
func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

var validate = func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(fieldName)
	return v
}()

var ruleNames = map[string]string{"gte": "at least", "lte": "at most", "gt": "above", "lt": "below"}

// check applies the `validate` tags of a request or of its parameters.
func check[T any](request *T) error {
	err := validate.Struct(request)
	broken, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	first := broken[0]
	switch first.Tag() {
	case "required":
		return model.Errorf(model.Invalid, "%q is required", first.Field())
	case "oneof":
		return model.Errorf(model.Invalid, "%q is %s, but must be one of %s",
			first.Field(), model.Quote(fmt.Sprint(first.Value())), quoteAll(strings.Fields(first.Param())))
	}
	return model.Errorf(model.Invalid, "%q is %v, but must be %s %s", first.Field(), first.Value(), ruleNames[first.Tag()], first.Param())
}
