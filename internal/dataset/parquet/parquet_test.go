package parquet_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/bayesd/bayesd/internal/dataset"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
)

type shopRecord struct {
	Town   *string `parquet:"Town,optional,dict"`
	Size   float32 `parquet:"Size"`
	Paid   *bool   `parquet:"Paid,optional"`
	Weight int64   `parquet:"w,dict"`
	Index  int64   `parquet:"__index_level_0__"`
	Tags   []int32 `parquet:"tags,list"`
}

func shopParquet(t tt.T, rows int, options ...parquet.WriterOption) (body, want string) {
	records, texts := make([]shopRecord, rows), make([]string, rows)
	for i := range records {
		town, paid, size := []string{"Zürich", "Bern, BE", "?"}[i%3], i%5 == 0, []float32{1, 2, 10, 10}[i%4]
		records[i] = shopRecord{Town: &town, Size: size, Paid: &paid, Weight: int64(i % 7)}
		if town == "?" {
			records[i].Town = nil
		}
		texts[i] = fmt.Sprintf("%s|%v|%v*%d", town, size, paid, i%7)
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, records, options...); err != nil {
		t.Fatalf("%v", err)
	}
	return file.String(), strings.Join(texts, " / ")
}

func TestParquet(t *testing.T) {
	for i, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd,
		&parquet.Lz4Raw, &parquet.Brotli} {
		body, want := shopParquet(t, 9000, parquet.Compression(codec), parquet.DataPageVersion(1+i%2),
			parquet.MaxRowsPerRowGroup(5000), parquet.PageBufferSize(3000))
		if summary := tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.Parquet, body), dataset.Options{Weight: "w"},
			want); fmt.Sprint(summary.IgnoredColumns) != "[tags]" {
			t.Errorf("ignored %q", summary.IgnoredColumns)
		}
	}
}

func TestParquetRefusals(t *testing.T) {
	body, _ := shopParquet(t, 1000, parquet.Compression(&parquet.Zstd))
	_, _, err := tt.Load(tt.Shop(t),
		dataset.Source{Body: strings.NewReader(body), ContentType: tt.Parquet, MaxBytes: 3500}, dataset.Options{})
	tt.ExpectError(t, err, model.Error{Code: model.TooLarge})
	_, _, err = tt.Load(tt.Shop(t), tt.Source(tt.Parquet, body[:len(body)-9]), dataset.Options{})
	tt.ExpectError(t, err, model.Error{Code: model.Malformed})
	_, _, err = tt.Load(tt.Shop(t), tt.Source(tt.Parquet, body), dataset.Options{Keep: []string{"tags"}})
	tt.ExpectError(t, err, model.Error{Code: model.Invalid, Column: "tags"})
	_, _, err = tt.Load(tt.Network(t, tt.Node("Size", "1", "2")), tt.Source(tt.Parquet, body), dataset.Options{})
	tt.ExpectError(t, err, model.Error{Code: model.UnknownState, Row: 3, Node: "Size"})
}

func TestLengthsInParquetMetadataAreNotTrusted(t *testing.T) {
	const huge = "\xfe\xff\xff\xff\x07"
	sound, _ := shopParquet(t, 20)
	for _, body := range []string{
		"PAR1\x29\xfc" + huge + "\x07\x00\x00\x00PAR1", // a schema of 2^31 elements
		"PAR1\x5c\x5c\x18" + huge + sound[12:],         // a page whose statistics hold 2 GB
	} {
		_, _, err := tt.Load(tt.Shop(t), tt.Source(tt.Parquet, body), dataset.Options{})
		tt.ExpectError(t, err, model.Error{Code: model.Malformed, Detail: "metadata is corrupt"})
	}
}

func FuzzParquet(f *testing.F) {
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Lz4Raw} {
		body, _ := shopParquet(f, 20, parquet.Compression(codec))
		f.Add(body)
	}
	network := tt.Shop(f)
	f.Fuzz(func(t *testing.T, body string) {
		_, _, err := tt.Load(network, tt.Source(tt.Parquet, body), dataset.Options{UnknownMissing: true})
		tt.ExpectCleanEnd(t, err)
	})
}

// The files are written by testdata/write.py, and the cells are as pandas prints them.
func TestTypesThatOtherProgramsWrite(t *testing.T) {
	for file, want := range map[string][]string{
		"types": {
			"half=0.1|-65500|6e-8|", "clock=12:30:00|00:00:00.5||23:59:59", "day=2024-01-31|1969-12-31||2024-01-31",
			"stamp=2024-01-31|2024-01-31 12:30:00.25||1969-12-31 23:00:00", "money=1.50|-0.01||0.00",
			"unsigned=18446744073709551615|0||1", "flag=true|true||false", "nothing=|||",
		},
		"periods": {
			"M=2024-01|1969-12", "Q=2024Q1|1969Q4", "Y=2024|1969", "D=2024-01-31|1969-12-30",
			"W=2024-01-29/2024-02-04|1969-12-29/1970-01-04", "W-WED=2024-01-25/2024-01-31|1969-12-25/1969-12-31",
		},
		"int96":     {"stamp=2024-01-31|2024-01-31 12:30:00.25||1969-12-31 23:00:00"},
		"encodings": {"delta=1|-5||7", "prefixed=abc|abd||x", "lengths=abc|abd||x", "streams=0.5|-2||1e+30"},
	} {
		body, err := os.ReadFile("testdata/" + file + ".parquet")
		if err != nil {
			t.Fatal(err)
		}
		got, err := tt.Raw(tt.Source(tt.Parquet, string(body)), dataset.Options{Ignore: []string{"nested"}})
		if err != nil || got != strings.Join(want, " / ") {
			t.Errorf("%s: got %q (%v), want %q", file, got, err, want)
		}
	}
}
