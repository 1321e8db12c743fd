// Package scan cuts the text of a network file into tokens, fields or XML
// elements, and keeps the first fault with its line.
package scan

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bayesd/bayesd/internal/model"
)

// maxDepth bounds the nesting of brackets and of XML elements.
const maxDepth = 1000

// Decode returns a file's text. A byte order mark overrides the charset.
func Decode(data []byte, charset string) (string, error) {
	named := encoding.Nop
	if charset != "" {
		var err error
		if named, err = htmlindex.Get(charset); err != nil {
			return "", model.Errorf(model.UnsupportedMediaType,
				"the charset %s is unknown; use one such as utf-8 or windows-1252", model.Quote(charset))
		}
	}
	text, _, err := transform.Append(unicode.BOMOverride(named.NewDecoder()), make([]byte, 0, len(data)), data)
	if err != nil || bytes.IndexByte(text[:min(len(text), 16)], 0) >= 0 {
		return "", &model.Error{Code: model.Malformed, Line: 1,
			Detail: "line 1: the file is not text; unpack a compressed file, " + model.CharsetAdvice}
	}
	return string(text), nil
}

// Undecoded reports whether text holds bytes that were not of the file's charset.
func Undecoded(text string) bool { return strings.ContainsRune(text, utf8.RuneError) }

// Source is a file's text and the first fault found in it. After a fault all
// reading acts as at the end of the file, so parsers need not check every step.
type Source struct {
	Text string
	Err  *model.Error

	Yield   func() error // unless nil, it is called between tokens now and then
	Stopped error        // of Yield. It counts as a fault, and takes the place of Err
	tokens  int
}

// Pace notes that a token, or about as much, is to be read.
func (s *Source) Pace() {
	const tokensPerYield = 1 << 11
	s.tokens++
	if s.tokens%tokensPerYield != 0 || s.Yield == nil || !s.OK() {
		return
	}
	if s.Stopped = s.Yield(); s.Stopped != nil {
		s.Err = model.Errorf(model.Unavailable, "the reading was stopped")
	}
}

// OK reports whether no fault has been found.
func (s *Source) OK() bool { return s.Err == nil }

// Fail records a fault at a byte offset, unless there is one already.
func (s *Source) Fail(at int, err *model.Error) {
	if !s.OK() {
		return
	}
	before := s.Text[:at]
	err.Line = int64(1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n"))
	err.Detail = fmt.Sprintf("line %d: %s", err.Line, err.Detail)
	s.Err = err
}

// Malformed records a fault of syntax.
func (s *Source) Malformed(at int, format string, args ...any) {
	s.Fail(at, model.Errorf(model.Malformed, format, args...))
}

// Refuse records that a node is well formed but cannot be taken.
func (s *Source) Refuse(at int, node, format string, args ...any) {
	s.Fail(at, model.NodeErrorf(model.Invalid, node, format, args...))
}

// RefuseKind records that a node is of a kind that no model has.
func (s *Source) RefuseKind(at int, node, kind string) {
	s.Refuse(at, node, "its kind is %s, and only discrete chance nodes, decisions and utility nodes can be imported; "+
		"convert or remove it", model.Quote(kind))
}

func (s *Source) checkDepth(at, depth int) {
	if depth > maxDepth {
		s.Malformed(at, "the nesting is deeper than the limit of %d levels", maxDepth)
	}
}
