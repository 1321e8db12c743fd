package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

func TestRunsInAPageAreHeldToItsHeader(t *testing.T) {
	const ten, huge = "\x14\x01", "\xfe\xff\xff\xff\x07\x01"
	for runs, want := range map[[2]string]error{{ten, ten}: nil, {huge, ten}: errRuns, {ten, huge}: errRuns} {
		p := page{count: 10, encoding: format.RLEDictionary, levels: []byte(runs[0]), data: []byte("\x01" + runs[1])}
		if err := checkValueCounts(&p); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", runs, err, want)
		}
	}
}

func TestBothFramingsOfTheOlderLZ4(t *testing.T) {
	text, block := bytes.Repeat([]byte("abc"), 100), make([]byte, 400)
	size, err := lz4.CompressBlock(text, block, nil)
	if err != nil {
		t.Fatal(err)
	}
	framed := binary.BigEndian.AppendUint64(nil, uint64(len(text))<<32|uint64(size))
	framed = append(framed, block[:size]...)
	for copies, data := range map[int][]byte{1: block[:size], 2: slices.Concat(framed, framed)} {
		got := make([]byte, 601)
		size, err := inflate(got, format.Lz4, data)
		if err != nil || !bytes.Equal(got[:size], bytes.Repeat(text, copies)) {
			t.Errorf("got %q, %v", got[:size], err)
		}
	}
}

func TestAKeyInTheMetadataNeedsNoValue(t *testing.T) {
	// Fields 2 and 4 are empty lists, and 5 is a list of one struct with just the key "k".
	const footer = "\x29\x0c\x29\x0c\x19\x1c\x18\x01k\x00\x00"
	var m metadata
	if _, err := new(thriftReader).decode(bytes.NewReader([]byte(footer)), 0, &m); err != nil || len(m.KeyValues) != 1 {
		t.Errorf("got %+v, %v", m, err)
	}
}
