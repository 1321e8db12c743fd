package model

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// NameList is a list of names. JSON may give it as R's encoders do: see readList.
type NameList []string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *NameList) UnmarshalJSONFrom(in *jsontext.Decoder) (err error) {
	*l, err = readList(in, readName)
	return err
}

// Row is a list of numbers. Unlike a plain slice, it refuses a JSON null among them.
type Row []float64

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (r *Row) UnmarshalJSONFrom(in *jsontext.Decoder) (err error) {
	*r, err = readList(in, readNumber)
	return err
}

// readList reads a list, or what R writes for one: a lone item for a list of one, and {} or null for none at all.
func readList[T any](in *jsontext.Decoder, readItem func(*jsontext.Decoder) (T, error)) ([]T, error) {
	switch in.PeekKind() {
	case 'n':
		return nil, in.SkipValue()
	case '{':
		value, err := in.ReadValue()
		if err == nil && len(bytes.TrimSpace(value[1:len(value)-1])) > 0 {
			err = errors.New("expected a list, not an object")
		}
		return nil, err
	case '[':
		return readItems(in, readItem)
	}
	item, err := readItem(in)
	return []T{item}, err
}

func readItems[T any](in *jsontext.Decoder, readItem func(*jsontext.Decoder) (T, error)) ([]T, error) {
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	items := []T{}
	for in.PeekKind() != ']' {
		item, err := readItem(in)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := in.ReadToken()
	return items, err
}

func readName(in *jsontext.Decoder) (string, error) {
	token, err := in.ReadToken()
	if err != nil {
		return "", err
	}
	if token.Kind() != '"' {
		return "", errors.New("expected a name in double quotes")
	}
	return token.String(), nil
}

func readNumber(in *jsontext.Decoder) (float64, error) {
	value, err := in.ReadValue()
	if err != nil {
		return 0, err
	}
	number, ok := ParseNumber(string(value))
	if !ok {
		return 0, fmt.Errorf("expected a finite number, not %s", Quote(string(value)))
	}
	return number, nil
}
