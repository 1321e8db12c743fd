package xlsx

import "bytes"

// takePlainCell takes the next cell past the XML parser, which is several times faster, if it has one of the forms
// that programs write for nearly all. The parser reads its buffer byte by byte, so it goes on after the cell.
//
//	<c r="A2" s="1" t="s"><v>12</v></c>
//	<c r="A2" t="inlineStr"><is><t>text</t></is></c>
func (r *partReader) takePlainCell(c *storedCell) bool {
	if r.recoded {
		return false
	}
	buffered, _ := r.buffer.Peek(r.buffer.Buffered())
	rest, isCell := bytes.CutPrefix(buffered, []byte("<c"))
	if !isCell {
		return false
	}
	c.name, rest = cutPlain(rest, ` r="`, `"`)
	c.style, rest = cutPlain(rest, ` s="`, `"`)
	c.kind, rest = cutPlain(rest, ` t="`, `"`)
	c.value, rest = cutPlain(rest, "><v>", "</v></c>")
	if c.value == nil && string(c.kind) == "inlineStr" {
		c.value, rest = cutPlain(rest, "><is><t>", "</t></is></c>")
	}
	if c.value == nil {
		return false
	}
	c.value = unescape(c.value)
	_, _ = r.buffer.Discard(len(buffered) - len(rest)) // which is buffered
	return true
}

// cutPlain returns what stands between the opening with which text begins and its closing, and the text after that.
// It returns nil and all the text unless that means itself in XML.
func cutPlain(text []byte, opening, closing string) (content, rest []byte) {
	if len(text) < len(opening) || string(text[:len(opening)]) != opening {
		return nil, text
	}
	end := len(opening)
	for end < len(text) && text[end] >= ' ' && text[end] != '<' && text[end] != '&' && text[end] != '"' {
		end++
	}
	rest, closed := bytes.CutPrefix(text[end:], []byte(closing))
	if !closed {
		return nil, text
	}
	return text[len(opening):end], rest
}
