package scan

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// Field is the value of a "name = value;" in a Hugin or Netica file, not yet read.
type Field struct {
	Lexer
	Length int // in bytes
	end    int
}

// Fields holds a block's fields by their names in lower case.
type Fields map[string]Field

// Fields takes a block in braces. It keeps the wanted fields, which must be well formed
// and given once, and the first of each remark, which may also be a block. It passes over the rest.
func (l *Lexer) Fields(wanted, remarks []string) Fields {
	found := Fields{}
	for l.Expect("{"); l.Until("}"); {
		if l.Accept(";") {
			continue
		}
		at := l.Token.At
		name := strings.ToLower(l.Name("the name of a field"))
		keep := slices.Contains(wanted, name)
		if !l.Accept("=") && keep {
			l.Expected(`"="`)
		}
		value := *l
		l.SkipValue()
		switch {
		case found.Has(name) && keep:
			l.Malformed(at, "the field %s is given twice", model.Quote(name))
		case !found.Has(name) && (keep || slices.Contains(remarks, name)):
			found[name] = Field{value, l.Token.At - at, l.Token.At}
		}
	}
	return found
}

// Has reports whether the block has a field.
func (f Fields) Has(name string) bool { return f[name].Source != nil }

// Raw returns a field's value as the file spells it, or "".
func (f Fields) Raw(name string) string {
	if !f.Has(name) || !f[name].OK() {
		return ""
	}
	return f[name].Text[f[name].Token.At:f[name].end]
}

// Within returns the fields, at any depth, of the block that a remark holds.
func (f Fields) Within(name string) Fields {
	inner := Fields{}
	for l := f[name]; f.Has(name) && !l.AtEnd() && l.Token.At < l.end; {
		if key := l.Take(); l.Accept("=") {
			inner[strings.ToLower(key.Text)] = l
		}
	}
	return inner
}

// Text returns the first token of a field, or "".
func (f Fields) Text(name string) string { return f[name].Token.Text }

// Names returns the items of a list, or nil without the field. Nothing before a comma is the item "".
func (f Fields) Names(name string) []string {
	if !f.Has(name) {
		return nil
	}
	l, names := f[name].Lexer, []string{}
	l.Expect("(")
	for open := true; l.Until(")"); {
		comma := l.Accept(",")
		if !comma {
			names = append(names, l.Name("a name"))
		} else if open {
			names = append(names, "")
		}
		open = comma
		if len(names) > model.MaxStates+1 {
			l.Fail(l.Token.At, model.Errorf(model.TooLarge, "the list %s is longer than the limit of %d", model.Quote(name),
				model.MaxStates))
		}
	}
	l.Expect(";")
	return names
}

// Levels returns a list of numbers that may be infinite, or nil without the field.
func (f Fields) Levels(name string) []float64 {
	var levels []float64
	for _, text := range f.Names(name) {
		level, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(level) {
			f[name].Malformed(f[name].Token.At, "expected numbers in %s, but found %s", model.Quote(name), model.Quote(text))
		}
		levels = append(levels, level)
	}
	return levels
}
