package dataset

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
)

// maxKeptBytes bounds a kept column of one block. Only a compressed format can come near it.
const maxKeptBytes = 4 * MaxRecordBytes

// keptColumn is the cells of a block that are carried through to the answers.
// Each is a tag and its bytes, or nothing at all for a null.
type keptColumn struct {
	data []byte
	ends []uint32 // by row
}

const (
	textTag = 0
	jsonTag = 1 // a JSON value other than a string or null
)

func (k *keptColumn) reset() { k.data, k.ends = k.data[:0], k.ends[:0] }

// padTo adds nulls up to the given number of rows.
func (k *keptColumn) padTo(rows int) {
	for len(k.ends) < rows {
		k.ends = append(k.ends, uint32(len(k.data)))
	}
}

func (k *keptColumn) add(row int, tag byte, content string) error {
	if len(k.data)+len(content) > maxKeptBytes {
		return model.Errorf(model.TooLarge, "the kept cells of %d rows pass the limit of %d bytes; keep a shorter column", row+1, maxKeptBytes)
	}
	k.padTo(row)
	k.data = append(append(k.data, tag), content...)
	k.padTo(row + 1)
	return checkUTF8(content)
}

func (k *keptColumn) addText(row int, text string) error { return k.add(row, textTag, text) }

func (k *keptColumn) addJSON(row int, cell []byte) error {
	if err := checkJSON(cell); err != nil || cell[0] == 'n' {
		return err
	}
	if cell[0] == '{' || cell[0] == '[' { // it may span lines, which NDJSON must not
		compact := jsontext.Value(cell).Clone()
		if err := compact.Compact(); err != nil {
			return err
		}
		cell = compact
	}
	return k.add(row, jsonTag, string(cell))
}
