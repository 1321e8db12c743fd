// Package order finds cheap orders in which to eliminate variables. It sees only
// which variables share a factor, and how many states each has.
package order

import (
	"cmp"
	"slices"
)

// Lists is many short lists in one array.
type Lists struct {
	Items []int32
	ends  []int32
}

// Reset removes all lists.
func (l *Lists) Reset() { l.Items, l.ends = l.Items[:0], l.ends[:0] }

// Close makes a list of the items appended since the last call.
func (l *Lists) Close() { l.ends = append(l.ends, int32(len(l.Items))) }

// Len returns the number of lists.
func (l *Lists) Len() int { return len(l.ends) }

// List returns one of the lists.
func (l *Lists) List(i int) []int32 {
	if i == 0 {
		return l.Items[:l.ends[0]]
	}
	return l.Items[l.ends[i-1]:l.ends[i]]
}

// Problem is some variables, numbered from 0, and the factors over them.
type Problem struct {
	Arity  []int32 // by variable
	Stage  []int32 // by variable, from 0: all of one stage are eliminated before any of a higher one
	Scopes Lists   // by factor: its variables
}

// Cells returns the number of configurations of some variables.
func (p *Problem) Cells(variables []int32) float64 {
	cells := 1.0
	for _, v := range variables {
		cells *= float64(p.Arity[v])
	}
	return cells
}

// appendByStage appends the variables in a stable order by stage. Most are usually in stage 0.
func (p *Problem) appendByStage(sorted, variables []int32) []int32 {
	for _, v := range variables {
		if p.Stage[v] == 0 {
			sorted = append(sorted, v)
		}
	}
	first := len(sorted)
	for _, v := range variables {
		if p.Stage[v] != 0 {
			sorted = append(sorted, v)
		}
	}
	slices.SortStableFunc(sorted[first:], func(a, b int32) int { return cmp.Compare(p.Stage[a], p.Stage[b]) })
	return sorted
}

// Elimination is an order in which to eliminate variables.
type Elimination struct {
	Order      []int32
	Separators Lists   // by step: the variable's neighbours at that time
	Cells      float64 // in all buckets; +Inf if the order was given up
	Messages   float64 // cells of all separators
}

func (e *Elimination) reset() {
	e.Order, e.Cells, e.Messages = e.Order[:0], 0, 0
	e.Separators.Reset()
}

// add appends a step, whose separator has so many cells.
func (e *Elimination) add(v, arity int32, separator []int32, width float64) {
	e.Order = append(e.Order, v)
	e.Separators.Items = append(e.Separators.Items, separator...)
	e.Separators.Close()
	e.count(arity, width)
}

func (e *Elimination) count(arity int32, width float64) {
	e.Cells += float64(arity) * width
	e.Messages += width
}
