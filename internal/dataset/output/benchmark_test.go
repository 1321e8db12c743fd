package output_test

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"testing"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/output"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
)

func benchmarkNetwork(b *testing.B, columns int) *model.Network {
	states := [][]string{{"TRUE", "FALSE"}, {"LOW", "NORMAL", "HIGH"}, {"ZERO", "LOW", "NORMAL", "HIGH"},
		{"LOW", "NORMAL", "HIGH"}, {"NORMAL", "ESOPHAGEAL", "ONESIDED"}}
	nodes := make([]model.Node, columns)
	for i := range nodes {
		nodes[i] = tt.Node(fmt.Sprint("VARIABLE", i), states[i%len(states)]...)
	}
	return tt.Network(b, nodes...)
}

func reportCells(b *testing.B, cells int) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*cells), "ns/cell")
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		name          string
		format        output.Format
		columns, rows int
		gaps          float64
	}{
		{"csv", output.CSV, 37, 100_000, 0}, {"quoted", output.CSV, 37, 100_000, 0}, {"gaps", output.CSV, 37, 100_000, 0.3},
		{"wide", output.CSV, 724, 10_000, 0},
		{"json", output.JSON, 37, 20_000, 0}, {"one JSON row", output.JSON, 37, 1, 0}, {"one CSV row", output.CSV, 37, 1, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			network := benchmarkNetwork(b, c.columns)
			var written bytes.Buffer
			if err := output.WriteRows(b.Context(), &written, c.format, network, int64(c.rows),
				randomRows(network, c.gaps)); err != nil {
				b.Fatal(err)
			}
			body := written.Bytes()
			if c.name == "quoted" {
				body = regexp.MustCompile(`\w+`).ReplaceAll(body, []byte(`"$0"`))
				body = bytes.ReplaceAll(bytes.ReplaceAll(body, []byte(","), []byte(";")), []byte("\n"), []byte("\r\n"))
			}
			b.SetBytes(int64(len(body)))
			for b.Loop() {
				source := dataset.Source{Body: bytes.NewReader(body), ContentType: contentTypes[c.format]}
				if _, err := dataset.Read(b.Context(), source, network, dataset.Options{},
					func(*model.Block) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
			reportCells(b, c.rows*c.columns)
		})
	}
}

func BenchmarkWriteRows(b *testing.B) {
	const columns, rows = 37, 100_000
	network := benchmarkNetwork(b, columns)
	drawn := model.NewBlock(columns, network.BlockRows())
	drawn.Len = drawn.Stride
	randomRows(network, 0)(0, drawn)
	fill := func(_ int64, block *model.Block) {
		for v := range columns {
			copy(block.Column(v), drawn.Column(v))
		}
	}
	for format, name := range []string{output.JSON: "json", output.NDJSON: "ndjson", output.CSV: "csv"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := output.WriteRows(b.Context(), io.Discard, output.Format(format), network, rows, fill); err != nil {
					b.Fatal(err)
				}
			}
			reportCells(b, rows*columns)
		})
	}
}
