package xlsx_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/dataset"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
)

// shopWorkbook has a title, a margin, a blank row and weights that are shown rounded.
func shopWorkbook(t *testing.T) string {
	book := excelize.NewFile()
	defer book.Close()
	rounded, err := book.NewStyle(&excelize.Style{NumFmt: 1})
	_, sheetErr := book.NewSheet("Other")
	var file bytes.Buffer
	if err := errors.Join(err, sheetErr,
		book.SetSheetRow("Sheet1", "B1", &[]any{"Survey"}),
		book.SetSheetRow("Sheet1", "B3", &[]any{"Town", "Size", "w", "Paid"}),
		book.SetSheetRow("Sheet1", "B4", &[]any{"Zürich", 10, 2.25, true}),
		book.SetSheetRow("Sheet1", "B6", &[]any{nil, 2.0, 1}),
		book.SetCellStyle("Sheet1", "C4", "D6", rounded),
		book.SetSheetCol("Other", "A1", &[]any{"Size", 1, nil, 1.25}),
		book.SetCellStyle("Other", "A2", "A4", rounded),
		book.Write(&file),
	); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestWorkbook(t *testing.T) {
	body := shopWorkbook(t)
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.XLSX, body), dataset.Options{Weight: "w"},
		"Zürich|10|true*2.25 / ?|?|?*0 / ?|2|?*1")
	got, err := tt.Raw(tt.Source(tt.XLSX, body), dataset.Options{Ignore: []string{"Town", "Size"}})
	if want := "w=2.25|1 / Paid=TRUE| / [1]"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
	for sheet, want := range map[string]model.Error{
		"other": {Code: model.UnknownState, Row: 3, Line: 4, Detail: "1.25"},
		"third": {Code: model.Invalid, Detail: `"Sheet1", "Other"`},
	} {
		_, _, err := tt.Load(tt.Shop(t), dataset.Source{Body: strings.NewReader(body), ContentType: tt.XLSX, Sheet: sheet},
			dataset.Options{})
		tt.ExpectError(t, err, want)
	}
}

func TestWorkbookRefusals(t *testing.T) {
	body := shopWorkbook(t)
	_, _, err := tt.Load(tt.Shop(t),
		dataset.Source{Body: strings.NewReader(body), ContentType: tt.XLSX, MaxBytes: int64(len(body))}, dataset.Options{})
	tt.ExpectError(t, err, model.Error{Code: model.TooLarge})
	const header = `<row><c t="str"><v>Size</v></c></row>`
	for _, broken := range []dataset.Source{
		tt.Source(tt.XLSX, body[:len(body)/2]),
		byHand(t, "", header+`<row><c><v>1</v></c>`),
		byHand(t, "", header+`<row r="1"/></sheetData>`),
		byHand(t, "", header+`<row><c r="XFE2"/></row></sheetData>`),
		byHand(t, "", header+`<row><c t="s"><v>9</v></c></row></sheetData>`),
	} {
		_, _, err = tt.Load(tt.Shop(t), broken, dataset.Options{})
		tt.ExpectError(t, err, model.Error{Code: model.Malformed})
	}
}

func TestWorkbookWithACoverAnIndexAndLongNumbers(t *testing.T) {
	book := excelize.NewFile()
	defer book.Close()
	_, err := book.NewSheet("Data")
	var file bytes.Buffer
	if err := errors.Join(err,
		book.SetSheetCol("Sheet1", "A1", &[]any{"Survey", "Exported in May"}),
		book.SetSheetRow("Data", "D3", &[]any{"Card", "B"}),
		book.SetSheetRow("Data", "C4", &[]any{0, 1000000000000001, "x"}),
		book.SetSheetRow("Data", "C5", &[]any{1, 1000000000000002, "y"}),
		book.Write(&file),
	); err != nil {
		t.Fatal(err)
	}
	_, err = tt.Raw(tt.Source(tt.XLSX, file.String()), dataset.Options{})
	tt.ExpectError(t, err, model.Error{Code: model.Invalid, Detail: `"Sheet1", "Data"`})
	got, err := tt.Raw(dataset.Source{Body: &file, ContentType: tt.XLSX, Sheet: "Data"}, dataset.Options{})
	if want := "Card=1000000000000001|1000000000000002 / B=x|y"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

// byHand returns a workbook with a chart before its sheet, whose XML is given from the first row on.
func byHand(t tt.T, settings, sheet string) dataset.Source {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels": `<Relationships><Relationship Id="a" Type="/officeDocument" Target="xl/book.xml"/></Relationships>`,
		"xl/book.xml": `<workbook xmlns:r="r">` + settings +
			`<sheets><sheet name="Chart" r:id="c"/><sheet name="Data" r:id="d"/></sheets></workbook>`,
		"xl/_rels/book.xml.rels": `<Relationships><Relationship Id="c" Type="/chartsheet" Target="chart.xml"/>` +
			`<Relationship Id="d" Type="/worksheet" Target="/xl/Data.xml"/>` +
			`<Relationship Id="s" Type="/sharedStrings" Target="strings.xml"/></Relationships>`,
		"xl/strings.xml": `<sst><si><r><rPr/><t>a</t></r><r><t>_x000D_b</t></r>` +
			`<rPh><t>hint</t></rPh></si><si><t/></si></sst>`,
		"xl/Data.xml": "\uFEFF<worksheet><sheetData>" + sheet + "</worksheet>",
	} {
		part, _ := archive.Create(name)
		fmt.Fprint(part, content)
	}
	if err := archive.Close(); err != nil {
		t.Fatalf("%v", err)
	}
	return tt.Source(tt.XLSX, file.String())
}

// column returns the XML of a column A above the given cells.
func column(cells ...string) string {
	return `<row><c t="str"><v>A</v></c></row><row>` + strings.Join(cells, "</row><row>") + "</row></sheetData>"
}

func readData(source dataset.Source) (string, error) {
	source.Sheet = "Data"
	return tt.Raw(source, dataset.Options{})
}

func TestKindsOfCell(t *testing.T) {
	got, err := readData(byHand(t, "", column(
		`<c t="s"><v>0</v></c>`, `<c t="s"><v>1</v></c>`, `<c s="" t="inlineStr"><is><t>x &amp; y</t></is></c>`,
		`<c t="e"><v>#N/A</v></c>`, `<c t="d"><v>2024-01-31T00:00:00</v></c>`, `<c><v>0.30000000000000004</v></c>`,
		`<x:c t="b"><x:v>0</x:v></x:c>`, `<c t="str"><f>""</f><v></v></c>`, `<c><f>1-1</f><v>0</v></c>`)))
	if want := "A=a\rb|x & y|#N/A|2024-01-31|0.3|FALSE|0"; err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

// A comment makes a cell go through the XML parser.
func TestPlainCellsReadAsThroughTheParser(t *testing.T) {
	cell := rapid.StringMatching(`<c( r="A2")?( s="[01]?")?( t="(s|b|n|str|inlineStr)")?>` +
		`(<v>(0|1|[a 1>\r]|&amp;|_x0041_){0,3}</v>|<is><t>([aé\r]|&#65;|_x0041_){0,3}</t></is>)</c>`)
	rapid.Check(t, func(t *rapid.T) {
		plain := cell.Draw(t, "cell")
		got, err := readData(byHand(t, "", column(plain)))
		want, wantErr := readData(byHand(t, "", column(strings.Replace(plain, "</c>", "<!----></c>", 1))))
		if got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %q (%v), want %q (%v)", got, err, want, wantErr)
		}
	})
}

func TestFormulasNeedSavedResults(t *testing.T) {
	const calculate, zero = `<calcPr fullCalcOnLoad="1"/>`, `<c><f>B1</f><v>0</v></c>`
	for cell, row := range map[string]int64{`<c><f>B1</f><v/></c>`: 1, `<c t="str"><f>B1</f></c>`: 1, zero: 0} {
		_, err := readData(byHand(t, calculate, column(cell)))
		tt.ExpectError(t, err, model.Error{Code: model.Invalid, Row: row, Line: 2, Column: "A", Detail: "formula"})
	}
	got, err := readData(byHand(t, calculate, column(zero, `<c><f>B2</f><v>2</v></c>`,
		`<c t="str"><v>Total</v></c><c><f>SUM(A2:A3)</f></c>`)))
	if want := "A=0|2 / [4]"; err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func save(t testing.TB, book *excelize.File, errs ...error) string {
	var file bytes.Buffer
	if err := errors.Join(errors.Join(errs...), book.Write(&file), book.Close()); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestMergedCells(t *testing.T) {
	const sheet = "Sheet1"
	book := excelize.NewFile()
	body := save(t, book,
		book.SetSheetRow(sheet, "A1", &[]any{"Survey"}), book.MergeCell(sheet, "A1", "C1"),
		book.SetSheetRow(sheet, "A2", &[]any{"Town", "Order"}), book.MergeCell(sheet, "B2", "C2"),
		book.SetSheetRow(sheet, "B3", &[]any{"Size", "Paid"}), book.MergeCell(sheet, "A2", "A3"),
		book.SetSheetRow(sheet, "A4", &[]any{"Zürich", 1, true}),
		book.SetSheetRow(sheet, "B5", &[]any{2, false}), book.MergeCell(sheet, "A4", "A6"),
		book.SetSheetRow(sheet, "A8", &[]any{"Bern, BE", "NA"}), book.MergeCell(sheet, "B8", "C8"),
		book.SetSheetRow(sheet, "A9", &[]any{"Total", nil, 4}), book.MergeCell(sheet, "A9", "B9"))
	rows, summary, err := tt.Learn(tt.Shop(t), tt.Source(tt.XLSX, body), dataset.Options{})
	want := "[Bern, BE|?|? Zürich|1|true Zürich|2|false Zürich|?|?] [1 2 9]"
	if got := fmt.Sprint(rows, summary.SkippedLines); err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
	got, err := tt.Raw(tt.Source(tt.XLSX, body), dataset.Options{Ignore: []string{"Paid"}})
	if want := "Town=Zürich|Zürich|Zürich|Bern, BE / Size=1|2||NA / [1 2 9]"; err != nil || got != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestAMergedRangeCountsTowardsTheLimit(t *testing.T) {
	merged := column(`<c><v>1</v></c>`) + `<mergeCells><mergeCell ref="A2:A1048576"/></mergeCells>`
	source := byHand(t, "", merged)
	source.MaxBytes = 1 << 16
	_, err := readData(source)
	tt.ExpectError(t, err, model.Error{Code: model.TooLarge})
}

func TestFormatsSayWhatANumberIsButNeverRoundIt(t *testing.T) {
	for _, c := range []struct {
		code        string
		number      float64
		text, shown string // the second is a state that it matches too, or else ""
	}{
		{"0%", 0.104, "10.4%", ""}, {"0.0%", 0.2, "20%", "20.0%"}, {"0", 1.25, "1.25", ""}, {"000", 7, "007", ""},
		{`"$"#,##0.00`, 1250, "1250", "$1,250.00"}, {`"yes";;"no"`, 2, "2", "yes"}, {`0 "days"`, 3, "3", "3 days"},
		{"dd/mm/yyyy hh:mm", 45322, "2024-01-31", "31/01/2024 00:00"}, {"dddd", 45322.5, "2024-01-31 12:00:00", "Wednesday"},
		{"h:mm", 0.75, "18:00:00", "18:00"}, {"[h]:mm", 1.5, "36:00:00", "36:00"},
	} {
		book := excelize.NewFile()
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.code})
		body := save(t, book, err,
			book.SetSheetCol("Sheet1", "A1", &[]any{"A", c.number}), book.SetCellStyle("Sheet1", "A2", "A2", style))
		if got, err := tt.Raw(tt.Source(tt.XLSX, body), dataset.Options{}); err != nil || got != "A="+c.text {
			t.Errorf("%v as %s: got %q (%v), want %q", c.number, c.code, got, err, c.text)
		}
		network := tt.Network(t, tt.Node("A", "1", "10%", cmp.Or(c.shown, "other")))
		tt.ExpectRows(t, network, tt.Source(tt.XLSX, body), dataset.Options{UnknownMissing: true}, cmp.Or(c.shown, "?"))
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(column(`<c t="s"><v>0</v></c>`, `<c r="A3" s="1"><f/><v>2</v></c>`) + `<mergeCell ref="A2:B4"/>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		source := byHand(t, "", sheet)
		source.MaxBytes = 1 << 18
		_, err := readData(source)
		tt.ExpectCleanEnd(t, err)
	})
}

func BenchmarkRead(b *testing.B) {
	const rows = 20_000
	book := excelize.NewFile()
	errs := []error{book.SetSheetRow("Sheet1", "A1", &[]any{"Town", "Size", "Paid"})}
	for row := range rows {
		errs = append(errs, book.SetSheetRow("Sheet1", fmt.Sprint("A", row+2), &[]any{"Zürich", 1 + row%2, "true"}))
	}
	body, network := save(b, book, errs...), tt.Shop(b)
	for b.Loop() {
		_, err := dataset.Read(b.Context(), tt.Source(tt.XLSX, body), network, dataset.Options{},
			func(*model.Block) error { return nil })
		if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*3*rows), "ns/cell")
}
