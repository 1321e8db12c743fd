package dataset

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const plain = "Town,Size,Paid\nZürich,10,true\n\"Bern, BE\",2,false\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	bodies := map[string]string{
		"plain":                    plain,
		"no last line end":         strings.TrimSpace(plain),
		"CRLF":                     strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                       strings.ReplaceAll(plain, "\n", "\r"),
		"blank lines":              "\n" + strings.ReplaceAll(plain, "\n", "\n\n  \n") + "\x1a",
		"UTF-8 mark":               "\uFEFF" + plain,
		"UTF-16":                   utf16,
		"semicolons":               "Town;Size;Paid\nZürich;10,0;true\nBern, BE;2;false\n",
		"tabs":                     "Town\tSize\tPaid\nZürich\t10\ttrue\nBern, BE\t2\tfalse\n",
		"sep line":                 "sep=|\r\nTown|Size|Paid\nZürich|10|true\nBern, BE|2|false\n",
		"title":                    "Survey, 2nd wave; final\n,,\n" + plain,
		"title that names a node":  "Town,,\n" + plain,
		"spaces":                   "Town, Size, Paid\n Zürich , 10, TRUE\n  \"Bern, BE\" , 2.0, False\n",
		"trailing empty columns":   strings.ReplaceAll(plain, "\n", ",,\n"),
		"pandas index":             ",Town,Size,Paid\n0,Zürich,10,true\n1,\"Bern, BE\",2,false\n",
		"R row names":              "\"Town\",\"Size\",\"Paid\"\n\"a\",\"Zürich\",10,TRUE\n\"b\",\"Bern, BE\",2,FALSE\n",
		"R row numbers, no quotes": "Town\tSize\tPaid\n1\tZürich\t10\tTRUE\n2\tBern, BE\t2\tFALSE\n",
		"a quote within a cell":    "Town,note,Size,Paid\nZürich,5\" disk,10,true\n\"Bern, BE\",\"a\"\"\n,b\",2,false\n",
	}
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			for _, size := range []int{7, chunkBytes} {
				restore := withChunks(size)
				expectRows(t, shop(t), sourceOf(csvType, body), Options{}, "Zürich|10|true / Bern, BE|2|false")
				restore()
			}
		})
	}
	expectRows(t, shop(t), sourceOf("text/csv; charset=windows-1252", "Town\nZ\xfcrich\n"), Options{}, "Zürich|?|?")
}

func TestCSVGaps(t *testing.T) {
	expectRows(t, shop(t), sourceOf(csvType, "Town,Size,Paid\n,,\nNA,\"\",?\n"), Options{}, "?|?|? / ?|?|?")
	expectRows(t, networkOf(t, node("Market", "NA", "EU")), sourceOf(csvType, "Market\nNA\n\n\"\"\nN/A"), Options{}, "NA / ? / ?")
}

func TestCSVFaults(t *testing.T) {
	for body, want := range map[string]model.Error{
		"":                                   {Code: model.Malformed, Detail: "no header"},
		"Town,Size\nZürich,1\n\nZürich\n":    {Code: model.Malformed, Row: 2, Line: 4, Detail: "1 cells, but the header has 2"},
		"Size,Paid\n1,true,true\n2,true,1\n": {Code: model.Malformed, Row: 1, Line: 2},
		"\"Paid\"\n\"true\",\"false\"\n":     {Code: model.Malformed, Row: 1, Line: 2},
		"Size,Paid\r1,true\r1,\"true\r2,x":   {Code: model.Malformed, Row: 2, Line: 3, Detail: "never closed"},
		"Size,Paid\n1,\"a\n2,\"true\n":       {Code: model.Malformed, Row: 1, Line: 2, Detail: "closing quote"},
		"Size,Paid\r\n1,true\r\n1,no\r\n7,x": {Code: model.UnknownState, Row: 2, Line: 3, Column: "Paid", Node: "Paid"},
		"Town\nZ\xfcrich\n":                  {Code: model.Malformed, Row: 1, Line: 2, Detail: "charset"},
		"T\x00o\x00w\x00n\x00\n\x00":         {Code: model.Malformed, Line: 1, Detail: "charset"},
		"Town,Szie,Paid\n":                   {Code: model.UnknownNode, Line: 1, Column: "Szie", Node: "Size"},
		"Size,size\n1,1\n":                   {Code: model.Invalid, Line: 1, Node: "Size"},
		"Town,,Paid\nZürich,1,true\n":        {Code: model.Invalid, Row: 1, Line: 2, Detail: "without a name"},
	} {
		t.Run(body, func(t *testing.T) {
			_, _, err := loadRows(shop(t), sourceOf(csvType, body), Options{})
			expectError(t, err, want)
		})
	}
}

func TestDataIsNotTakenForTheHeader(t *testing.T) {
	network := networkOf(t, node("0", "0", "1"), node("1", "0", "1"))
	_, _, err := loadRows(network, sourceOf(csvType, "x,y\n0,1\n1,0\n"), Options{})
	expectError(t, err, model.Error{Code: model.UnknownNode, Line: 1, Column: "x"})
	expectRows(t, network, sourceOf(csvType, "1,0\n0,1\n"), Options{}, "1|0")
}

func scanRecords(text string, delimiter byte) (records [][]string, clean bool) {
	var s csvScanner
	var scratch []byte
	padded := withRoom([]byte(text), len(text))
	s.mark(padded, delimiter)
	s.locate(padded)
	first := 0
	for _, end := range s.lineEnds {
		record := make([]string, s.width(first, end))
		for i := range record {
			record[i] = string(unquoteCSV(s.cell(first+i), &scratch))
		}
		if s.bounds[first]+1 != end {
			records = append(records, record)
		}
		first += len(record)
	}
	return records, !s.unclosed && s.badQuote == none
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
		if got, clean := scanRecords(text.String(), delimiter); err != nil || !clean || !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %q, want %q (%v)", got, want, err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	f.Add("Town,Size,Paid\nZürich,10,true\n\"Bern, BE\",2,false\n", uint8(9))
	f.Add("sep=;\ntitle\n\"id\";Size\r\n\"1\";a\"b; \"2\" \r\n", uint8(0))
	network := shop(f)
	f.Fuzz(func(t *testing.T, body string, chunk uint8) {
		oracle := csv.NewReader(strings.NewReader(body))
		oracle.FieldsPerRecord = -1
		if want, err := oracle.ReadAll(); err == nil && !strings.Contains(body, "\r") {
			if got, clean := scanRecords(body, ','); !clean || !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
		defer withChunks(int(chunk) + 1)()
		_, _, err := loadRows(network, sourceOf(csvType, body), Options{UnknownMissing: true})
		expectCleanEnd(t, err)
	})
}
