package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf16"
)

// sharedStrings is the texts that cells refer to by number.
type sharedStrings struct {
	text []byte
	ends []int
}

func (s *sharedStrings) at(index int) []byte {
	start := 0
	if index > 0 {
		start = s.ends[index-1]
	}
	return s.text[start:s.ends[index]]
}

func (b *workbook) readStrings(part string) error {
	if b.parts[part] == nil {
		return nil
	}
	in, err := b.openPart(part)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := b.reserve(2 * int(min(in.size, 1<<50))); err != nil {
		return err
	}
	s := &b.strings
	for {
		if _, err := in.seek("si"); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		s.text, err = in.appendString(s.text)
		if err != nil {
			return err
		}
		s.ends = append(s.ends, len(s.text))
	}
}

// appendString appends the text of the string that has just begun: that of its runs, without phonetic hints.
func (r *partReader) appendString(dst []byte) ([]byte, error) {
	start := len(dst)
	appendT := func(child xml.StartElement) (err error) {
		if child.Name.Local != "t" {
			return r.skip()
		}
		dst, err = r.appendText(dst)
		return err
	}
	err := r.children(func(child xml.StartElement) error {
		if child.Name.Local == "r" {
			return r.children(appendT)
		}
		return appendT(child)
	})
	return append(dst[:start], unescape(dst[start:])...), err
}

var escapes = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// unescape reads the format's spelling of the UTF-16 units that XML cannot hold, such as _x000D_.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapes.ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for ; len(run) > 0; run = run[len("_x000D_"):] {
			unit, _ := strconv.ParseUint(string(run[2:6]), 16, 16)
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}
