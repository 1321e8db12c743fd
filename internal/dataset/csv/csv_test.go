package csv_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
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
			for _, size := range []int{7, scan.ChunkBytes} {
				restore := tt.WithChunks(size)
				tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, body), dataset.Options{}, "Zürich|10|true / Bern, BE|2|false")
				restore()
			}
		})
	}
	tt.ExpectRows(t, tt.Shop(t), tt.Source("text/csv; charset=windows-1252", "Town\nZ\xfcrich\n"), dataset.Options{},
		"Zürich|?|?")
}

func TestCSVGaps(t *testing.T) {
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, "Town,Size,Paid\n,,\nNA,\"\",?\n"), dataset.Options{}, "?|?|? / ?|?|?")
	tt.ExpectRows(t, tt.Network(t, tt.Node("Market", "NA", "EU")), tt.Source(tt.CSV, "Market\nNA\n\n\"\"\nN/A"),
		dataset.Options{}, "NA / ? / ?")
}

func TestCSVFaults(t *testing.T) {
	for body, want := range map[string]model.Error{
		"": {Code: model.Malformed, Detail: "no header"},
		"Town,Size\nZürich,1\n\nZürich\n": {Code: model.Malformed, Row: 2, Line: 4,
			Detail: "1 cells, but the header has 2"},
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
			_, _, err := tt.Load(tt.Shop(t), tt.Source(tt.CSV, body), dataset.Options{})
			tt.ExpectError(t, err, want)
		})
	}
}

func TestDataIsNotTakenForTheHeader(t *testing.T) {
	network := tt.Network(t, tt.Node("0", "0", "1"), tt.Node("1", "0", "1"))
	_, _, err := tt.Load(network, tt.Source(tt.CSV, "x,y\n0,1\n1,0\n"), dataset.Options{})
	tt.ExpectError(t, err, model.Error{Code: model.UnknownNode, Line: 1, Column: "x"})
	tt.ExpectRows(t, network, tt.Source(tt.CSV, "1,0\n0,1\n"), dataset.Options{}, "1|0")
}

func TestEmptyLinesAndTotalsTeachNothing(t *testing.T) {
	const rows = "id,Size\n1,1\n,\n2,2\n"
	for body, want := range map[string]string{
		"Survey,\n" + rows + "TOTAL,3\n,\n":           "[?|1|? ?|2|?] [1 6]",
		rows + " \"\" , \n,,,,\n\"Grand Total\",3":    "[?|1|? ?|2|?] [7]",
		rows + "Sum\n" + strings.Repeat(",\r\n", 500): "[?|1|? ?|2|?] [5]",
		",id,Size\n,1,1\n,,\n,Totals,1\n":             "[?|1|?] [4]",
		"Size;Paid\r\n1;true\r\n;\r\n total ;1\r\n":   "[?|1|true] [4]",
		rows + "Total,10\n3,1\n":                      "[?|10|? ?|1|? ?|1|? ?|2|?] []",
		"id,Size\n\"total\",1\n2,2\nTotal,10\n,\n":    "[?|10|? ?|1|? ?|2|?] []",
		"id,Size\nSum,1\nTotal,7\n":                   "[?|1|?] [3]",
		rows + "\"Total,x\",10\n":                     "[?|10|? ?|1|? ?|2|?] []",
		"id,Size\nNA,NA\n":                            "[?|?|?] []",
	} {
		for _, size := range []int{5, scan.ChunkBytes} {
			restore := tt.WithChunks(size)
			rows, summary, err := tt.Learn(tt.Shop(t), tt.Source(tt.CSV, body), dataset.Options{Ignore: []string{"id"}})
			if got := fmt.Sprint(rows, summary.SkippedLines); err != nil || got != want {
				t.Errorf("%.50q in chunks of %d: got %s (%v), want %s", body, size, got, err, want)
			}
			restore()
		}
	}
}

func TestATotalThatIsAStateOrRecursIsARow(t *testing.T) {
	rows, _, err := tt.Learn(tt.Network(t, tt.Node("Loss", "partial", "total")), tt.Source(tt.CSV, "Loss\nTotal\n"),
		dataset.Options{})
	if err != nil || !slices.Equal(rows, []string{"total"}) {
		t.Errorf("got %q, %v", rows, err)
	}
	_, _, err = tt.Learn(tt.Shop(t), tt.Source(tt.CSV, "id,Size\nsum,1\n\nsum,7\n"),
		dataset.Options{Ignore: []string{"id"}})
	tt.ExpectError(t, err, model.Error{Code: model.UnknownState, Row: 2, Line: 4})
}

func TestRowsAboveTheHeaderAreRefused(t *testing.T) {
	for _, above := range []string{"Zürich,1,true", "Zürich,3,true", ",2,", "NA,NA,NA", "Zürich,1"} {
		_, _, err := tt.Load(tt.Shop(t), tt.Source(tt.CSV, "Survey\n"+above+"\nTown,Size,Paid\nZürich,1,true\n"),
			dataset.Options{})
		tt.ExpectError(t, err, model.Error{Code: model.Malformed, Line: 2, Detail: "above the header on line 3"})
	}
	for _, title := range []string{"Zürich", "Wave,2,"} {
		tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, title+"\nTown,Size,Paid\nZürich,1,true\n"), dataset.Options{},
			"Zürich|1|true")
	}
}

func TestATableWithoutAModel(t *testing.T) {
	yes, no := true, false
	for _, c := range []struct {
		body   string
		header *bool
		want   string
	}{
		{"Survey,\nA,B\nx,p\n,\ny,q\nTotal,\n", nil, "A=x|y / B=p|q / [1 6]"},
		{"A\nsum\nx\nsum\n", nil, "A=sum|x|sum"},
		{"x;1,5\n\ny;2\n", &no, "V1=x|y / V2=1,5|2"},
		{"2023,2024\nx,y\n", &yes, "2023=x / 2024=y"},
		{",0,1,kind\n0,x,y,z\n", nil, "0=x / 1=y / kind=z"},
		{"A\n2024-01-31 00:00:00\n2024-01-31T12:30:00.500Z\n", nil, "A=2024-01-31|2024-01-31 12:30:00.5"},
	} {
		source := tt.Source(tt.CSV, c.body)
		source.Header = c.header
		if got, err := tt.Raw(source, dataset.Options{}); err != nil || got != c.want {
			t.Errorf("%q: got %q (%v), want %q", c.body, got, err, c.want)
		}
	}
	for body, want := range map[string]model.Error{
		"5.1,3.5,setosa\n4.9,3,setosa\n":                {Code: model.Invalid, Line: 1, Detail: "header=false"},
		"1;1;?;?\n0;1;1;1\n":                            {Code: model.Invalid, Line: 1, Detail: "header=true"},
		"A,B,C\n,kg,m\n" + strings.Repeat("x,1,2\n", 5): {Code: model.Invalid, Line: 2, Detail: "units"},
		"x,,\nA,B,C\nx,p,1\ny,q,2\n":                    {Code: model.Malformed, Line: 1, Detail: "above the header"},
		"A,B\nx,p\nA,q\nA,B\ny,q\n": {Code: model.Malformed, Row: 3, Line: 4,
			Detail: "repeats the header"},
	} {
		_, err := tt.Raw(tt.Source(tt.CSV, body), dataset.Options{})
		tt.ExpectError(t, err, want)
	}
}

func TestColumnsWithoutAHeaderAreNumbered(t *testing.T) {
	source := tt.Source(tt.CSV, ",\nV1,a\nb,a\n")
	source.Header = new(false)
	tt.ExpectRows(t, tt.Network(t, tt.Node("V2", "a"), tt.Node("V1", "V1", "b")), source, dataset.Options{},
		"?|? / a|V1 / a|b")
}

func TestABinaryFileSentAsCSVIsNamed(t *testing.T) {
	for body, header := range map[string]string{"PK\x03\x04": tt.XLSX, "PAR1\x15\x04": "parquet", "\x1f\x8b\x08": "gzip"} {
		_, _, err := tt.Load(tt.Shop(t), tt.Source(tt.CSV, body), dataset.Options{})
		tt.ExpectError(t, err, model.Error{Code: model.Malformed, Detail: header})
	}
}

func FuzzCSV(f *testing.F) {
	f.Add("Town,Size,Paid\nZürich,10,true\n\"Bern, BE\",2,false\n", uint8(9))
	f.Add("sep=;\ntitle\n\"id\";Size\r\n\"1\";a\"b; \"2\" \r\n", uint8(0))
	f.Add("id,Size\nsum,1\n,\n2,2\nTotal,\n,\n", uint8(3))
	network := tt.Shop(f)
	f.Fuzz(func(t *testing.T, body string, chunk uint8) {
		whole, _, wholeErr := tt.Learn(network, tt.Source(tt.CSV, body), dataset.Options{UnknownMissing: true})
		defer tt.WithChunks(int(chunk) + 1)()
		rows, _, err := tt.Learn(network, tt.Source(tt.CSV, body), dataset.Options{UnknownMissing: true})
		if (err == nil) != (wholeErr == nil) || err == nil && !slices.Equal(rows, whole) {
			t.Fatalf("in pieces, got %q and %v; whole, %q and %v", rows, err, whole, wholeErr)
		}
		_, _, err = tt.Load(network, tt.Source(tt.CSV, body), dataset.Options{UnknownMissing: true})
		tt.ExpectCleanEnd(t, err)
		_, err = tt.Raw(tt.Source(tt.CSV, body), dataset.Options{})
		tt.ExpectCleanEnd(t, err)
	})
}
