package dataset_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/bayesd/bayesd/internal/budget"
	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	"github.com/bayesd/bayesd/internal/dataset/table"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

func TestAnOptionDoesNotTakeItsColumnsNamesake(t *testing.T) {
	network := tt.Shop(t)
	for contentType, body := range map[string]string{
		tt.CSV: "size,Size\n7,2\n", tt.JSON: `[{"Size":2,"size":7}]`, tt.NDJSON: `{"size":7,"Size":2}`,
	} {
		tt.ExpectRows(t, network, tt.Source(contentType, body), dataset.Options{Ignore: []string{"size"}}, "?|2|?")
	}
	tt.ExpectRows(t, network, tt.Source(tt.JSON, `{"id":7,"ID":8,"Size":2,"Town":null,"Paid":null}`),
		dataset.Options{Keep: []string{"id"}}, "?|2|?")

	network.Ignore = []string{"size", "Paid"} // as in a model of a table with both "size" and "Size"
	for contentType, body := range map[string]string{
		tt.CSV: "Size,Paid\n2,true\n", tt.JSON: `[{"Size":2,"Paid":true}]`, tt.NDJSON: `{"SIZE":7,"Size":2}`,
	} {
		tt.ExpectRows(t, network, tt.Source(contentType, body), dataset.Options{}, "?|2|?")
	}
}

func TestColumnOptions(t *testing.T) {
	const body = "id,Town,Size,n,note\n7,Zürich,huge,2.5,x\n"
	options := dataset.Options{Weight: "N", Ignore: []string{"note"}, Keep: []string{"id"}, UnknownMissing: true}
	if got := tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, body), options,
		"Zürich|?|?*2.5"); !slices.Equal(got.IgnoredColumns, []string{"note"}) {
		t.Errorf("ignored %q", got.IgnoredColumns)
	}
	if got := tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, body), dataset.Options{Targets: []int{1, 2}},
		"Zürich|?|?"); !slices.Equal(got.IgnoredColumns, []string{"id", "n", "note"}) {
		t.Errorf("ignored %q", got.IgnoredColumns)
	}
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, "size,Size\nx,2\n"), dataset.Options{Ignore: []string{"size"}}, "?|2|?")
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.JSON, `[{"Size":2,"Paid":true,"Town":null,"x":1}]`),
		dataset.Options{Ignore: []string{"paid"}}, "?|2|?")

	for _, options := range []dataset.Options{{Weight: "w"}, {Keep: []string{"w"}}} {
		for contentType, body := range map[string]string{tt.CSV: "Size\n1\n", tt.JSON: `[{"Size":1}]`} {
			if _, _, err := tt.Load(tt.Shop(t), tt.Source(contentType, body), options); err == nil ||
				!strings.Contains(err.Error(), `"w", which is not there`) {
				t.Errorf("%+v in %s: got %v", options, contentType, err)
			}
		}
	}
}

func TestWeightsAndBinnedNumbers(t *testing.T) {
	network := tt.Network(t, model.Node{Name: "Age", States: []string{"young", "old"}, Cuts: []float64{1.5}})
	tt.ExpectRows(t, network, tt.Source(tt.CSV, "Age;w\n1,499;1,250\n1,5;0\nold;1e2\n"), dataset.Options{Weight: "w"},
		"young*1.25 / old*0 / old*100")
	tt.ExpectRows(t, network, tt.Source(tt.CSV, "Age,w\n\"1,4\",\"0,250\"\n,\n"), dataset.Options{Weight: "w"},
		"young*0.25 / ?*0")
	tt.ExpectRows(t, network, tt.Source(tt.CSV, "Age;w\n1.499;1.250\n2;0.5\n"), dataset.Options{Weight: "w"},
		"young*1.25 / old*0.5")
	for _, row := range []string{"1;1.250", "1.250;2,5"} {
		_, _, err := tt.Load(network, tt.Source(tt.CSV, "Age;w\n1;1\n"+row), dataset.Options{Weight: "w"})
		tt.ExpectError(t, err, model.Error{Code: model.Invalid})
	}
	for _, row := range []string{"1,-1", "1,", "1,NaN", "1,inf", "1,1e400", `1,"1,250"`, `"1,250",1`} {
		_, _, err := tt.Load(network, tt.Source(tt.CSV, "Age,w\n1,1\n"+row), dataset.Options{Weight: "w"})
		tt.ExpectError(t, err, model.Error{Code: model.Invalid, Row: 2, Line: 3})
	}
}

func TestTheFirstBadRowIsNamed(t *testing.T) {
	defer tt.WithChunks(512)()
	for contentType, form := range map[string]string{tt.CSV: "%s,%s\n", tt.NDJSON: "{\"Size\":%q,\"Paid\":%q}\n"} {
		body, line := strings.Repeat(fmt.Sprintf(form, "1", "true"), 5000)+fmt.Sprintf(form, "1",
			"bad")+strings.Repeat(fmt.Sprintf(form, "bad", "true"), 5000), int64(5001)
		if contentType == tt.CSV {
			body, line = "Size,Paid\n"+body, line+1
		}
		for range 10 {
			_, err := dataset.Read(t.Context(), tt.Source(contentType, body), tt.Shop(t), dataset.Options{},
				func(*model.Block) error { return nil })
			tt.ExpectError(t, err, model.Error{Code: model.UnknownState, Row: 5001, Line: line, Node: "Paid"})
		}
	}
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	for _, source := range []dataset.Source{
		endlessAfter(tt.CSV, ""), endlessAfter(tt.CSV, "Size\n1\n\""), endlessAfter(tt.JSON, `[{"Size":"`),
		endlessAfter(tt.NDJSON, `{"`), endlessAfter(tt.JSON, `{"index":"`),
	} {
		if _, _, err := tt.Load(tt.Shop(t), source, dataset.Options{}); err == nil || model.CodeOf(err) != model.TooLarge {
			t.Errorf("%s: got %v", source.ContentType, err)
		}
	}
}

func TestFailuresAroundTheReaderPassUnchanged(t *testing.T) {
	discard := func(*model.Block) error { return nil }
	for _, start := range [][2]string{{tt.CSV, "Size\n1\n"}, {tt.CSV, "\uFEFFSize\n1\n"}, {tt.JSON, `[{}]`},
		{tt.JSON, `{"index":[1`}, {tt.Parquet, "PAR1"}} {
		body := io.MultiReader(strings.NewReader(start[1]), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := dataset.Read(t.Context(), dataset.Source{Body: body, ContentType: start[0]}, tt.Shop(t),
			dataset.Options{}, discard); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q: got %v", start, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dataset.Read(ctx, tt.Source(tt.CSV, "Size\n1\n"), tt.Shop(t), dataset.Options{},
		discard); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	if _, err := dataset.Read(t.Context(), tt.Source(tt.CSV, "Size\n1\n"), tt.Shop(t), dataset.Options{},
		func(*model.Block) error { panic("sink") }); err == nil {
		t.Error("a panic in the sink was lost")
	}
	for _, contentType := range []string{"", "text/html", "text/csv; charset=klingon"} {
		_, err := dataset.Read(t.Context(), tt.Source(contentType, "Size\n"), tt.Shop(t), dataset.Options{}, discard)
		tt.ExpectError(t, err, model.Error{Code: model.UnsupportedMediaType})
	}
}

func TestDecompress(t *testing.T) {
	text := bytes.Repeat([]byte("Size\n1\n"), 100)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if _, err := writer.Write(text); errors.Join(err, writer.Close()) != nil {
		t.Fatal("cannot compress")
	}
	decode := func(body io.Reader, encoding string) ([]byte, error) {
		reader, err := dataset.Decompress(body, encoding)
		if err != nil {
			return nil, err
		}
		defer reader.Close()
		return io.ReadAll(reader)
	}
	encoder, _ := zstd.NewWriter(nil)
	for encoding, data := range map[string][]byte{"GZIP": zipped.Bytes(), "zstd": encoder.EncodeAll(text, nil)} {
		if got, err := decode(bytes.NewReader(data), encoding); err != nil || !bytes.Equal(got, text) {
			t.Errorf("%s: got %q, %v", encoding, got, err)
		}
		for size := 1; size < len(data); size++ {
			_, err := decode(bytes.NewReader(data[:size]), encoding)
			tt.ExpectError(t, err, model.Error{Code: model.Malformed})
		}
		if _, err := decode(io.MultiReader(bytes.NewReader(data[:12]), iotest.ErrReader(io.ErrClosedPipe)),
			encoding); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v for a failing body", encoding, err)
		}
	}
	_, err := decode(nil, "br")
	tt.ExpectError(t, err, model.Error{Code: model.UnsupportedMediaType})
}

// endless repeats a byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	model.Fill(p, byte(e))
	return len(p), nil
}

func endlessAfter(contentType, start string) dataset.Source {
	return dataset.Source{Body: io.MultiReader(strings.NewReader(start), endless('x')), ContentType: contentType}
}

func TestSpellingsOfGapsAndDates(t *testing.T) {
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, "Size\nnan\nn/a\n<NA>\n #N/A\n#DIV/0!\n"), dataset.Options{},
		strings.Repeat("?|?|? / ", 4)+"?|?|?")
	network := tt.Network(t, tt.Node("A", "Nan", "2024-01-31", "2024-01-31T12:30:00"))
	body := "A\nnan\nNaN\n2024-01-31 00:00:00\n2024-01-31T00:00:00.000Z\n2024-01-31 12:30\n"
	tt.ExpectRows(t, network, tt.Source(tt.CSV, body), dataset.Options{},
		"Nan / ? / 2024-01-31 / 2024-01-31 / 2024-01-31T12:30:00")
}

func TestUnknownCellsAreCounted(t *testing.T) {
	defer tt.WithChunks(500)()
	body := "Size,Paid\n" + strings.Repeat("3,true\n1,maybe\n4,\n", 2000)
	rows, summary, err := tt.Learn(tt.Shop(t), tt.Source(tt.CSV, body), dataset.Options{UnknownMissing: true})
	if got := fmt.Sprint(slices.Compact(rows), summary.UnknownCells); err != nil ||
		got != "[?|1|? ?|?|? ?|?|true] map[Paid:2000 Size:4000]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUnknownLabelsAreShownAsStatesWouldBeNamed(t *testing.T) {
	var labels []string
	options := dataset.Options{Unknown: func(_ int, label string) error {
		labels = append(labels, label)
		return nil
	}}
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.CSV, "Size;Paid\n 3 ;true\n2,5;\n'=a;\n"), options,
		"?|?|true / ?|?|? / ?|?|?")
	if want := []string{"3", "2.5", "=a"}; !slices.Equal(labels, want) {
		t.Errorf("got %q, want %q", labels, want)
	}
}

func TestAMeasuredNodeKeepsItsNumbers(t *testing.T) {
	network := tt.Network(t, model.Node{Name: "Age", States: []string{"young", "old"}, Cuts: []float64{1.5}})
	source := tt.Source(tt.JSON, `[{"Age":1.25},{},{"Age":"old"},{"Age":"2,5"}]`)
	spool, err := dataset.Load(t.Context(), source, network, dataset.Options{Measured: new(0)})
	testkit.Must(t, err)
	defer spool.Close()
	var b table.Block
	testkit.Must(t, spool.Load(0, &b))
	if got := fmt.Sprint(b.Numbers, b.Column(0)); got != "[1.25 NaN NaN 2.5] [0 65535 1 1]" {
		t.Errorf("got %s", got)
	}
}

func TestMemoryIsReservedAndGivenBack(t *testing.T) {
	pool := budget.NewPool(budget.Limits{Bytes: 1 << 20, Waiting: 1})
	ctx, account := pool.Open(t.Context(), budget.Request)
	defer account.Close()
	for _, source := range []dataset.Source{
		endlessAfter(tt.CSV, "Size\n\""), endlessAfter(tt.JSON, `[{"Size":"`), endlessAfter(tt.JSON, `{"index":["`),
		tt.Source(tt.CSV, "Town,Size,Paid\n"+strings.Repeat("?,1,?\n", 1<<20)),
	} {
		_, err := dataset.Load(ctx, source, tt.Shop(t), dataset.Options{})
		if model.CodeOf(err) != model.TooComplex || pool.Stats().ReservedBytes != 0 {
			t.Errorf("%s: got %v, and %+v", source.ContentType, err, pool.Stats())
		}
	}
}

func TestASpoolOnDiskKeepsOrderAndCells(t *testing.T) {
	defer tt.WithChunks(300)()
	defer dataset.WithSpoolMemory(1000)()
	body := []byte("id,Size\n")
	for i := range 3000 {
		body = fmt.Appendf(body, "\"r\"\"%d\",%d\n", i, 1+i%2)
	}
	spool, err := dataset.Load(t.Context(), tt.Source(tt.CSV, string(body)), tt.Shop(t),
		dataset.Options{Keep: []string{"id"}})
	testkit.Must(t, err)
	defer spool.Close()
	var b table.Block
	i := 0
	for index := range spool.Blocks() {
		testkit.Must(t, spool.Load(index, &b))
		for row := range b.Len {
			if _, id := b.Kept[0].Cell(row); string(id) != fmt.Sprint(`r"`, i) || int(b.Column(1)[row]) != i%2 {
				t.Fatalf("row %d is %s, %d", i, id, b.Column(1)[row])
			}
			i++
		}
	}
	source := tt.Source(tt.CSV, string(body))
	source.MaxBytes = 1000
	if _, err := dataset.Load(t.Context(), source, tt.Shop(t), dataset.Options{Keep: []string{"id"}}); i != 3000 ||
		model.CodeOf(err) != model.TooLarge {
		t.Errorf("got %d rows, and past the limit of the file %v", i, err)
	}
}

func TestThousandsAreReadOnlyWhereThatIsTheOneReading(t *testing.T) {
	for body, want := range map[string]string{
		"Size,w\n1,\"1,250.5\"": "1250.5", "Size,w\n1,\"1,250,000\"": "1.25e+06", "Size;w\n1;1.250,5": "1250.5",
		"Size;w\n1;1\u00a0250,5": "1250.5", "Size,w\n1,1'250": "1250",
		"Size;w\n1;1,250.5": "", "Size,w\n1,\"1.250,5\"": "", "Size,w\n1,123 456": "",
	} {
		rows, _, err := tt.Load(tt.Shop(t), tt.Source(tt.CSV, body), dataset.Options{Weight: "w"})
		if (err != nil) != (want == "") || err == nil && rows[0] != "?|1|?*"+want {
			t.Errorf("%q: got %q (%v), want %q", body, rows, err, want)
		}
	}
}

// runsOf spells the runs of equal ids as id×rows.
func runsOf(ids *table.Kept) (runs string) {
	for row := 0; row < len(ids.Ends); row = ids.NextChange(row) {
		_, id := ids.Cell(row)
		runs += fmt.Sprint(string(id), "×", ids.NextChange(row)-row, " ")
	}
	return runs
}

func TestSequences(t *testing.T) {
	body := "id,Size\n" + strings.Repeat("\"a\",1\n", 100) + "a,2\nsum,1\n,\n\nbb,\nbb,1\nTotal,9\n,\n"
	const want = "a×101 sum×1 ×1 bb×2 "
	for _, size := range []int{3, scan.ChunkBytes} {
		restore := tt.WithChunks(size)
		for _, keep := range [][]string{nil, {"ID"}} {
			options := dataset.Options{Sequence: "id", Steps: true, Keep: keep}
			spool, err := dataset.Load(t.Context(), tt.Source(tt.CSV, body), tt.Shop(t), options)
			testkit.Must(t, err)
			var ids table.Kept
			var b table.Block
			for index := range spool.Blocks() {
				testkit.Must(t, spool.Load(index, &b))
				first := len(ids.Ends)
				for run, end := range b.IDs.Ends {
					for kind, id := b.IDs.Cells.Cell(run); len(ids.Ends) < first+int(end); {
						ids.Add(len(ids.Ends), kind, id)
					}
				}
			}
			if got := runsOf(&ids); got != want || !slices.Equal(spool.Keep, keep) || len(b.Kept) != len(keep) {
				t.Errorf("got %q, keeping %q", got, spool.Keep)
			}
			spool.Close()
		}
		var ids table.Kept
		got, err := tt.Raw(tt.Source(tt.CSV, body), dataset.Options{Sequence: "id", Steps: true, IDs: &ids})
		if err != nil || got != "Size="+strings.Repeat("1|", 100)+"2|1|||1 / [108]" || runsOf(&ids) != want {
			t.Errorf("got %q and %q, %v", got, runsOf(&ids), err)
		}
		restore()
	}
	_, _, err := tt.Load(tt.Shop(t), tt.Source(tt.CSV, "Size\n1\n"), dataset.Options{Sequence: "id"})
	tt.ExpectError(t, err, model.Error{Code: model.Invalid, Line: 1, Detail: `"sequence" names`})
}
