package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
)

// jsonError words a failure of the decoder for the client.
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
	pointer, wanted := semantic.JSONPointer, describe(semantic.GoType)
	switch place := placeOf(pointer); {
	case errors.Is(semantic.Err, json.ErrUnknownName):
		failure = model.Errorf(model.Invalid, "%s is not a field of %s; the fields are %s",
			model.Quote(pointer.LastToken()), placeOf(pointer.Parent()), QuoteAll(fieldNames(semantic.GoType)))
	case semantic.Err != nil && len(semantic.JSONValue) == 0:
		failure = model.Errorf(model.Invalid, "%s: %v", place, semantic.Err)
	case len(semantic.JSONValue) > 0:
		failure = model.Errorf(model.Invalid, "%s must be %s, not %.40s", place, wanted, semantic.JSONValue)
	default:
		failure = model.Errorf(model.Invalid, "%s must be %s, not %s", place, wanted, kindNames[semantic.JSONKind])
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
	failure := model.Errorf(model.Malformed, "the body is not JSON at line %d, byte %d: %s",
		line, syntax.ByteOffset+1, cause)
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

// QuoteAll lists names of our own, which are few enough to show in full.
func QuoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}
