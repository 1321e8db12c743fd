package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/bayesd/bayesd/internal/dataset/table"
)

var errRuns = errors.New("a page holds more values than it declares")

// checkValueCounts refuses a page whose encoded levels or values stand for many
// more than its header says. The library would expand them all.
func checkValueCounts(p *page) error {
	const slack = 1 << 16 // writers pad the last group of values
	most, encoding, levels, data := uint64(p.count)+slack, p.encoding, p.levels, p.data
	values := uint64(0)
	switch {
	case len(data) == 0:
	case encoding == format.RLEDictionary:
		values = countRuns(data[1:], uint64(data[0]))
	case encoding == format.RLE: // booleans
		runs, _ := cutSized(data)
		values = countRuns(runs, 1)
	case encoding == format.DeltaBinaryPacked || encoding == format.DeltaLengthByteArray:
		values, _ = cutDeltas(data, most)
	case encoding == format.DeltaByteArray:
		if err := checkPrefixes(data, most); err != nil {
			return err
		}
	}
	if max(values, countRuns(levels, 1)) > most {
		return errRuns
	}
	return nil
}

// cutDeltas returns the largest count in the header of delta-packed integers and,
// if that is no more than most, what follows them.
func cutDeltas(data []byte, most uint64) (count uint64, rest []byte) {
	next := func() uint64 {
		number, size := binary.Uvarint(data)
		data = data[max(size, 0):]
		return number
	}
	blockSize, parts, values, _ := next(), next(), next(), next()
	count = max(blockSize, parts, values)
	if count > most || parts == 0 || blockSize < parts {
		return count, nil
	}
	for left := int(values) - 1; left > 0 && len(data) > 0; {
		next() // the block's smallest delta
		widths := data[:min(int(parts), len(data))]
		data = data[len(widths):]
		for i := 0; i < len(widths) && left > 0; i, left = i+1, left-int(blockSize/parts) {
			data = data[min(int(widths[i])*int(blockSize/parts)/8, len(data)):]
		}
	}
	return count, data
}

// checkPrefixes bounds strings that are stored as how much each shares with the one before, and then the rest.
func checkPrefixes(data []byte, most uint64) error {
	prefixes, rest := cutDeltas(data, most)
	if suffixes, _ := cutDeltas(rest, most); max(prefixes, suffixes) > most {
		return errRuns
	}
	lengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data)
	shared := int64(0)
	for _, length := range lengths {
		shared += int64(max(length, 0))
	}
	if shared > maxPageBytes {
		return table.InflatesPast(maxPageBytes)
	}
	return err
}

// cutSized splits off a part that begins with its length in four bytes.
func cutSized(data []byte) (part, rest []byte) {
	if len(data) < 4 {
		return nil, nil
	}
	end := min(4+uint64(binary.LittleEndian.Uint32(data)), uint64(len(data)))
	return data[4:end], data[end:]
}

// countRuns counts the values of the given number of bits in Parquet's mix of runs and bit-packed groups of eight.
func countRuns(data []byte, width uint64) (count uint64) {
	for {
		header, size := binary.Uvarint(data)
		if size <= 0 {
			return count
		}
		length, bytes := min(header>>1, 1<<31), (width+7)/8
		if header&1 != 0 {
			length, bytes = 8*length, width*length
		} else if length == 0 { // the library reads no value for an empty run
			bytes = 0
		}
		count, data = count+length, data[min(uint64(size)+bytes, uint64(len(data))):]
	}
}
