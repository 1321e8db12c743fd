package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Numbers is what JSON gives as one number, one row or a whole table. At most
// one of Row and Table is set; with neither, the value is Number.
type Numbers struct {
	Number float64
	Row    Row
	Table  Table
}

// MarshalJSONTo implements json.MarshalerTo.
func (n Numbers) MarshalJSONTo(out *jsontext.Encoder) error {
	switch {
	case n.Table != nil:
		return json.MarshalEncode(out, n.Table)
	case n.Row != nil:
		return json.MarshalEncode(out, n.Row)
	}
	return out.WriteToken(jsontext.Float(n.Number))
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (n *Numbers) UnmarshalJSONFrom(in *jsontext.Decoder) (err error) {
	*n = Numbers{}
	if in.PeekKind() != '[' {
		n.Number, err = readNumber(in)
		return err
	}
	list, err := in.ReadValue()
	if err != nil {
		return err
	}
	if json.Unmarshal(list, &n.Row) == nil {
		return nil
	}
	n.Row = nil
	if json.Unmarshal(list, &n.Table) == nil && !slices.ContainsFunc(n.Table, func(row Row) bool { return row == nil }) {
		return nil
	}
	return errors.New("expected a number, a list of numbers or a list of such lists")
}

// MaxCount bounds every weight and pseudo-count, so that no sum of them overflows.
const MaxCount = 1e100

// IsCount reports whether x can be a weight or a pseudo-count.
func IsCount(x float64) bool { return x >= 0 && x <= MaxCount }

// IsStorable reports whether a stored model can hold a weight.
func IsStorable(weight float64) bool { return weight >= 0 && weight <= math.MaxFloat64 }

// Flatten checks that a table has the node's shape and holds no negative or
// non-finite number, and returns a copy of its cells. what names it in errors.
func (n *Network) Flatten(node int, what string, table Table) ([]float64, error) {
	return n.flatten(node, what, table, 0)
}

// flatten is Flatten for numbers from least on.
func (n *Network) flatten(node int, what string, table Table, least float64) ([]float64, error) {
	name := n.Nodes[node].Name
	if len(table) != n.TableRows(node) {
		return nil, NodeErrorf(Invalid, name, "%s has %d rows, but needs %d: one per configuration of the parents, "+
			"each a list, as in [[0.5, 0.5]]", what, len(table), n.TableRows(node))
	}
	cells := make([]float64, 0, n.TableSize(node))
	for i, row := range table {
		if len(row) != n.Arity(node) {
			return nil, NodeErrorf(Invalid, name, "row %d of %s has %d numbers, but needs %d: one per state",
				i+1, what, len(row), n.Arity(node))
		}
		for _, x := range row {
			if x < least || !IsCount(math.Abs(x)) {
				return nil, NodeErrorf(Invalid, name, "row %d of %s holds %v; each number must be from 0 to %g", i+1, what, x,
					MaxCount)
			}
		}
		cells = append(cells, row...)
	}
	return cells, nil
}

// Probabilities is Flatten for a table of distributions. A row whose sum is
// within rounding of 1 is rescaled, and any other is refused.
func (n *Network) Probabilities(node int, what string, table Table) ([]float64, error) {
	cells, err := n.flatten(node, what, table, -roundingError)
	if err != nil {
		return nil, err
	}
	for i, row := range TableOf(cells, n.Arity(node)) {
		if err := row.Rescale(); err != nil {
			return nil, NodeErrorf(Invalid, n.Nodes[node].Name, "row %d of %s %v", i+1, what, err)
		}
	}
	return cells, nil
}

// roundingError is how far below 0 rounding may leave a probability that was found by
// subtraction from 1, in single precision or to six digits.
const roundingError = 1e-5

// Rescale makes a nearly normalised row sum to 1, its residues below 0 becoming 0,
// and refuses any other. Doing so twice changes no bit.
func (r Row) Rescale() error {
	const floatError = 4e-16
	sum, width := 0.0, float64(len(r))
	for i, x := range r {
		if x < -roundingError {
			return fmt.Errorf("holds %v; probabilities must be from 0 to 1", x)
		}
		r[i] = max(x, 0)
		sum += r[i]
	}
	off, allowed := math.Abs(sum-1), min(0.005*width, 0.02)
	if math.IsNaN(sum) || off > allowed+floatError*width {
		return fmt.Errorf("sums to %.6g; probabilities must sum to 1 within %g", sum, allowed)
	}
	if off > floatError*width {
		for i := range r {
			r[i] /= sum
		}
	}
	return nil
}
