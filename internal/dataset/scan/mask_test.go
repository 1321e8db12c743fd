package scan

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/dataset/table"
)

// Mark and AppendPositions are the assembly where there is some, and otherwise portable too.
func TestMasksAgreeWithAByteByByteSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := NewByteSet(rapid.SampledFrom([]string{`"`, ";\r\n", "\t\r\n", "{}"}).Draw(t, "set"))
		some := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte(set.members)))
		text := slices.Repeat(rapid.SliceOfN(some, 1, 150).Draw(t, "text"), rapid.IntRange(1, 30).Draw(t, "times"))
		var want []uint32
		for i, c := range text {
			if strings.IndexByte(set.members, c) >= 0 {
				want = append(want, uint32(i))
			}
		}
		padded := append(slices.Clone(text), strings.Repeat(set.members[:1], table.Padding)...)
		mask := set.Mark(nil, padded[:len(text)])
		if got := mask.AppendPositions(nil, mask.Count()); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		end := rapid.IntRange(0, len(text)).Draw(t, "end")
		if got := mask.LastBefore(end); got != bytes.LastIndexAny(text[:end], set.members) {
			t.Fatalf("the last before %d is not %d", end, got)
		}
		markWordsPortable(mask, padded, set)
		got := make([]uint32, len(want))
		listBitsPortable(got, mask.Cut(len(text)))
		if !slices.Equal(got, want) {
			t.Fatalf("portably, got %v, want %v", got, want)
		}
	})
}
