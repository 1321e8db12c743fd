package wire

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"

	"github.com/bayesd/bayesd/internal/model"
)

// Params reads a URL's query into the fields of P that have a `query` tag. A
// list may be repeated, and a pointer tells absent from zero.
type Params[P any] struct {
	Names  []string // sorted
	fields map[string][]int
}

// NewParams returns the reader of P.
func NewParams[P any]() Params[P] {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[P]()) {
		if name := field.Tag.Get("query"); name != "" {
			fields[name] = field.Index
		}
	}
	return Params[P]{slices.Sorted(maps.Keys(fields)), fields}
}

// Parse reads and validates a query.
func (p Params[P]) Parse(query string) (*P, error) {
	params := new(P)
	if query == "" && len(p.Names) == 0 {
		return params, nil
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return nil, model.Errorf(model.Malformed, "the query cannot be read (%v); percent-encode its values", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		index, known := p.fields[name]
		if !known {
			return nil, p.unknown(name)
		}
		if err := setParam(reflect.ValueOf(params).Elem().FieldByIndex(index), name, values[name]); err != nil {
			return nil, err
		}
	}
	return params, Check(params)
}

func (p Params[P]) unknown(name string) error {
	known := "none"
	if len(p.Names) > 0 {
		known = QuoteAll(p.Names)
	}
	return model.Errorf(model.Invalid, "%s is not a parameter of this route, which takes %s", model.Quote(name), known)
}

func setParam(field reflect.Value, name string, texts []string) error {
	if field.Kind() == reflect.Slice {
		field.Set(reflect.ValueOf(texts))
		return nil
	}
	if len(texts) > 1 {
		return model.Errorf(model.Invalid, "the parameter %q is given %d times; give it once", name, len(texts))
	}
	text := texts[0]
	if text == "" {
		return model.Errorf(model.Invalid, "the parameter %q has no value; give it one, or leave it out", name)
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	if !parseInto(field, text) {
		return model.Errorf(model.Invalid, "the parameter %q must be %s, not %s",
			name, describe(field.Type()), model.Quote(text))
	}
	return nil
}

func parseInto(field reflect.Value, text string) bool {
	switch field.Kind() {
	case reflect.Bool:
		value, err := strconv.ParseBool(text)
		field.SetBool(value)
		return err == nil
	case reflect.Int:
		value, err := strconv.ParseInt(text, 10, 0)
		field.SetInt(value)
		return err == nil
	case reflect.Uint64:
		value, err := strconv.ParseUint(text, 10, 64)
		field.SetUint(value)
		return err == nil
	case reflect.Float64:
		value, ok := model.ParseNumber(text)
		field.SetFloat(value)
		return ok
	}
	field.SetString(text)
	return true
}

// Or returns an optional field's value, or the usual one in its absence.
func Or[T any](given *T, usual T) T {
	if given == nil {
		return usual
	}
	return *given
}
