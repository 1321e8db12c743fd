package csv

import (
	"context"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/dataset/table"
)

func scanRecords(text string, delimiter byte) (records [][]string, clean bool) {
	var s scanner
	padded := table.Padded([]byte(text), len(text))
	s.mark(padded, delimiter)
	if s.locate(context.Background(), padded) != nil {
		return nil, false
	}
	first := 0
	for _, end := range s.lineEnds {
		record := make([]string, s.width(first, end))
		for i := range record {
			record[i] = string(unquote(s.cell(first + i)))
		}
		if s.bounds[first]+1 != end {
			records = append(records, record)
		}
		first += len(record)
	}
	return records, !s.unclosed && s.badQuote == noBadQuote
}

func TestScannerAgreesWithEncodingCSV(t *testing.T) {
	cell := rapid.OneOf(rapid.StringMatching(`[aé ]{0,9}`), rapid.StringMatching(`"([a ,;\t\n]|""){0,70}"`))
	rapid.Check(t, func(t *rapid.T) {
		delimiter := rapid.SampledFrom([]byte(",;\t")).Draw(t, "delimiter")
		var text strings.Builder
		for _, record := range rapid.SliceOf(rapid.SliceOfN(cell, 1, 8)).Draw(t, "records") {
			text.WriteString(strings.Join(record, string(delimiter)) + rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "end"))
		}
		oracle := csv.NewReader(strings.NewReader(text.String()))
		oracle.Comma, oracle.FieldsPerRecord = rune(delimiter), -1
		want, err := oracle.ReadAll()
		if got, clean := scanRecords(text.String(), delimiter); err != nil || !clean ||
			!slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, want %q (%v)", got, want, err)
		}
	})
}

func FuzzScanner(f *testing.F) {
	f.Add("a,\"b\"\"\n\",c\n")
	f.Fuzz(func(t *testing.T, body string) {
		oracle := csv.NewReader(strings.NewReader(body))
		oracle.FieldsPerRecord = -1
		if want, err := oracle.ReadAll(); err == nil && !strings.Contains(body, "\r") {
			if got, clean := scanRecords(body, ','); !clean || !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}
