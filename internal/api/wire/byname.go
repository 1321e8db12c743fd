package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ByName is an object whose members keep their order.
type ByName[T any] struct {
	Names  []string // distinct
	Values []T
}

// Named returns the object with these members.
func Named[T any](names []string, values []T) ByName[T] { return ByName[T]{names, values} }

// Add appends a member.
func (b *ByName[T]) Add(name string, value T) {
	b.Names = append(b.Names, name)
	b.Values = append(b.Values, value)
}

// IsZero reports that there is no member.
func (b ByName[T]) IsZero() bool { return len(b.Names) == 0 }

// MarshalJSONTo implements json.MarshalerTo.
func (b ByName[T]) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for i, name := range b.Names {
		if err := out.WriteToken(jsontext.String(name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(out, &b.Values[i]); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndObject)
}
