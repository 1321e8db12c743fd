package codec

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// WriteJSON writes what json.MarshalWrite would. The library takes several times as long to check
// numbers as spelling them does, so it writes a 0 for each table, which is replaced on the way to w.
func WriteJSON[T Document | model.Definition](w io.Writer, value *T, options ...json.Options) error {
	s := &splicer{w: w}
	withoutTables := json.WithMarshalers(json.MarshalToFunc(s.postpone))
	if err := json.MarshalWrite(s, value, json.JoinOptions(options...), withoutTables); err != nil {
		return err
	}
	return s.flush(0)
}

type splicer struct {
	w       io.Writer
	offset  int64       // of the library's next byte
	waiting []postponed // in the order of the text
	text    []byte      // not yet written to w
}

// postponed is a table whose place is the first 0 from an offset on. Only a colon or a comma comes before that.
type postponed struct {
	offset int64
	table  model.Table
}

func (s *splicer) postpone(out *jsontext.Encoder, table *model.Table) error {
	s.waiting = append(s.waiting, postponed{out.OutputOffset(), *table})
	return out.WriteToken(jsontext.Int(0))
}

const splicedPiece = 32 << 10

func (s *splicer) Write(p []byte) (int, error) {
	copied := 0
	for len(s.waiting) > 0 {
		from := int(min(max(s.waiting[0].offset-s.offset, 0), int64(len(p))))
		before := bytes.IndexByte(p[from:], '0')
		if before < 0 {
			break
		}
		s.text = append(s.text, p[copied:from+before]...)
		if err := s.spell(s.waiting[0].table); err != nil {
			return 0, err
		}
		copied, s.waiting = from+before+1, s.waiting[1:]
	}
	s.text = append(s.text, p[copied:]...)
	s.offset += int64(len(p))
	return len(p), s.flush(splicedPiece)
}

func (s *splicer) spell(table model.Table) error {
	s.text = append(s.text, '[')
	for i, row := range table {
		if i > 0 {
			s.text = append(s.text, ',')
		}
		s.text = decimal.AppendList(append(s.text, '['), row)
		s.text = append(s.text, ']')
		if err := s.flush(splicedPiece); err != nil {
			return err
		}
	}
	s.text = append(s.text, ']')
	return nil
}

// flush writes the text if it has so many bytes.
func (s *splicer) flush(least int) error {
	if len(s.text) < least {
		return nil
	}
	_, err := s.w.Write(s.text)
	s.text = s.text[:0]
	return err
}
