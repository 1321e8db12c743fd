package scan

import (
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
var xmlDeclaration = regexp.MustCompile(`(?i)^\s*<\?xml\s[^>]*?encoding\s*=\s*["'](?:utf-16\w*|([^"']*))["']`)

// DeclaredEncoding returns the charset that an XML declaration names, or "".
func DeclaredEncoding(data []byte) string {
	if match := xmlDeclaration.FindSubmatch(data[:min(len(data), 200)]); match != nil {
		return string(match[1])
	}
	return ""
}

// XML walks through a document without building a tree. It expands no
// entity beyond XML's own five, and reads nothing outside the text.
type XML struct {
	*Source
	decoder *xml.Decoder
	reader  *strings.Reader // which the decoder reads byte by byte
	passed  int             // bytes that List has taken from it
	depth   int             // of open elements
}

// Element is a start tag.
type Element struct {
	Name       string // in lower case, without its namespace
	attributes []xml.Attr
	At         int
}

// Attribute returns the value of an attribute in any letter case, or "".
func (e Element) Attribute(name string) string {
	for _, attribute := range e.attributes {
		if strings.EqualFold(attribute.Name.Local, name) {
			return attribute.Value
		}
	}
	return ""
}

// ReadXML calls read inside the document's one root element, which must have the given name.
func ReadXML(s *Source, root string, read func(*XML, Element)) {
	// Skipped text may hold any bytes. In a name, the replacement is refused later.
	s.Text = withoutControls(s.Text)
	reader := strings.NewReader(s.Text)
	x := &XML{Source: s, decoder: xml.NewDecoder(reader), reader: reader}
	x.decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	found := false
	for e := range x.Children() {
		if found || !strings.EqualFold(e.Name, root) {
			x.Malformed(e.At, "expected one root element <%s>, but found %s", root, model.Quote(e.Name))
		}
		found = true
		read(x, e)
	}
	if !found {
		x.Malformed(0, "expected XML with the root element <%s>", root)
	}
}

// withoutControls replaces what is not UTF-8, and the control characters that XML forbids.
func withoutControls(text string) string {
	forbidden := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }
	clean := utf8.ValidString(text)
	for i := 0; clean && i < len(text); i++ {
		clean = !forbidden(rune(text[i]))
	}
	if clean {
		return text
	}
	return strings.Map(func(r rune) rune {
		if forbidden(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// next returns the next token, or nil at the end or after a fault.
func (x *XML) next() xml.Token {
	x.Pace()
	if !x.OK() {
		return nil
	}
	token, err := x.decoder.Token()
	if err != nil && !errors.Is(err, io.EOF) {
		x.notWellFormed(err)
	}
	switch token.(type) {
	case xml.StartElement:
		x.depth++
		x.checkDepth(x.offset(), x.depth)
	case xml.EndElement:
		x.depth--
	}
	return token
}

func (x *XML) notWellFormed(err error) {
	problem := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		problem = syntax.Msg
	}
	x.Malformed(x.offset(), "the XML is not well formed: %.200s", problem)
}

func (x *XML) offset() int { return int(x.decoder.InputOffset()) + x.passed }

// Children yields each child of the open element, and passes over whatever of it the loop's body leaves.
func (x *XML) Children() iter.Seq[Element] {
	return func(yield func(Element) bool) {
		for depth := x.depth; x.depth >= depth; {
			at, token := x.offset(), x.next()
			if token == nil {
				return
			}
			start, isStart := token.(xml.StartElement)
			if isStart && x.depth == depth+1 && !yield(Element{strings.ToLower(start.Name.Local), start.Attr, at}) {
				return
			}
		}
	}
}

// Content takes the rest of the open element, which must be text, and returns it without surrounding space.
func (x *XML) Content() string {
	var text strings.Builder
	for {
		switch token := x.next().(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			x.Malformed(x.offset(), "expected text, but found the element %s", model.Quote(token.Name.Local))
		case xml.EndElement, nil:
			return strings.TrimSpace(text.String())
		}
	}
}

// List is Content, right after a start tag, for items between spaces. If they are
// nothing but numbers, it takes them without the decoder, which is slow on long text.
func (x *XML) List() string {
	at := x.offset()
	end := at
	for end < len(x.Text) && ofList[x.Text[end]] {
		end++
	}
	empty, readAhead := strings.HasSuffix(x.Text[:at], "/>"), x.reader.Len() != len(x.Text)-at
	if empty || readAhead || !strings.HasPrefix(x.Text[end:], "</") {
		return x.Content()
	}
	x.reader.Reset(x.Text[end:])
	x.passed += end - at
	x.next() // the end tag
	return strings.TrimSpace(x.Text[at:end])
}

var ofList = func() (is [256]bool) {
	for c := range is {
		is[c] = decimal.IsOfNumber(byte(c)) || strings.IndexByte(", \t\r\n", byte(c)) >= 0
	}
	return is
}()

// Remark is Content for text that cannot make a file invalid: it passes over elements within it.
func (x *XML) Remark() string {
	var text strings.Builder
	for depth := x.depth; x.depth >= depth; {
		switch token := x.next().(type) {
		case xml.CharData:
			text.Write(token)
		case nil:
			return ""
		}
	}
	return strings.TrimSpace(text.String())
}
