package parquet

import (
	"errors"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/bayesd/bayesd/internal/model"
)

func TestSharedPrefixesAreBounded(t *testing.T) {
	packed := func(count int, step int32) []byte {
		lengths := make([]int32, count)
		for i := range lengths {
			lengths[i] = step * int32(i%7)
		}
		data, err := parquet.DeltaBinaryPacked.EncodeInt32(nil, lengths)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	if err := checkPrefixes(slices.Concat(packed(300, 1), packed(300, 2), []byte("text")), 300); err != nil {
		t.Errorf("an ordinary page gave %v", err)
	}
	if err := checkPrefixes(slices.Concat(packed(300, 1), packed(301, 2)), 300); !errors.Is(err, errRuns) {
		t.Errorf("too many suffixes gave %v", err)
	}
	if err := checkPrefixes(slices.Concat(packed(300, 1<<20), packed(300, 2)), 300); model.CodeOf(err) != model.TooLarge {
		t.Errorf("900 MB of prefixes gave %v", err)
	}
}
