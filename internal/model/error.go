// Package model holds the plain values that every other package shares:
// networks, priors, counts, blocks of rows and the one coded error type.
package model

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Code is the stable name of a kind of failure.
type Code string

// The codes that clients can see.
const (
	Malformed            Code = "malformed"
	Unauthorized         Code = "unauthorized"
	Forbidden            Code = "forbidden"
	NotFound             Code = "not_found"
	MethodNotAllowed     Code = "method_not_allowed"
	NotAcceptable        Code = "not_acceptable"
	Conflict             Code = "conflict"
	InProgress           Code = "in_progress"
	PreconditionFailed   Code = "precondition_failed"
	TooLarge             Code = "too_large"
	UnsupportedMediaType Code = "unsupported_media_type"
	Invalid              Code = "invalid"
	UnknownNode          Code = "unknown_node"
	UnknownState         Code = "unknown_state"
	ImpossibleEvidence   Code = "impossible_evidence"
	TooComplex           Code = "too_complex"
	KeyReused            Code = "key_reused"
	Busy                 Code = "busy"
	Unavailable          Code = "unavailable"
	Internal             Code = "internal"
)

// Error is a failure that may be shown to a client. Detail says what is wrong,
// where, and what would be right. The other fields are zero where they do not apply.
type Error struct {
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	Node   string `json:"node,omitempty"`
	Column string `json:"column,omitempty"`
	Row    int64  `json:"row,omitzero"` // data rows count from 1
	Line   int64  `json:"line,omitzero"`
	Option string `json:"option,omitempty"` // the parameter or field that would settle it
}

// Errorf returns an Error with a formatted detail.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// NodeErrorf returns an Error about one node, whose name begins the detail.
func NodeErrorf(code Code, node, format string, args ...any) *Error {
	return &Error{Code: code, Node: node, Detail: "node " + Quote(node) + ": " + fmt.Sprintf(format, args...)}
}

// SettledBy sets the option of an Error, and returns it.
func (e *Error) SettledBy(option string) *Error {
	e.Option = option
	return e
}

func (e *Error) Error() string { return e.Detail }

// CodeOf returns the code of the first Error in err's chain, or Internal.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return Internal
}

// Quote quotes a user's text for a message, shortened if it is long.
func Quote(text string) string {
	const longest = 100
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*q…", longest, text)
	}
	return strconv.Quote(text)
}

// QuoteList quotes the first few texts for a message, and counts the rest.
func QuoteList(texts []string) string {
	const most = 12
	quoted := make([]string, 0, most+1)
	for _, text := range texts[:min(most, len(texts))] {
		quoted = append(quoted, Quote(text))
	}
	if len(texts) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(quoted, ", ")
}
