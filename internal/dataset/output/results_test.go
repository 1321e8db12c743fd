package output_test

import (
	"bytes"
	"context"
	"testing"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/dataset/table"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
)

// resultsFor finds rows of size 10 impossible, and gives all others the same answers.
func resultsFor(t *testing.T, results output.Results, source dataset.Source, keep ...string) string {
	spool, err := dataset.Load(t.Context(), source, results.Network,
		dataset.Options{Keep: keep, UnknownMissing: results.Unknown})
	if err != nil {
		t.Fatal(err)
	}
	defer spool.Close()
	answer := func(_ context.Context, index int, b *table.Block, answers *model.Answers) error {
		err := spool.Load(index, b)
		*answers = model.Answers{Failed: make([]model.Code, b.Len), Marginals: [][]float64{nil}}
		for row := range b.Len {
			if b.Column(1)[row] == 2 {
				answers.Failed[row] = model.ImpossibleEvidence
			}
			b.Column(0)[row], b.Column(2)[row] = 1, 0
			answers.Marginals[0] = append(answers.Marginals[0], 0.25, 0.75)
			answers.LogLikelihoods = append(answers.LogLikelihoods, -1.5)
		}
		return err
	}
	var got bytes.Buffer
	results.Targets, results.Keep = []int{2}, spool.Keep
	if err := results.Write(t.Context(), &got, spool.Blocks(), answer); err != nil {
		t.Fatal(err)
	}
	return got.String()
}

func TestResultForms(t *testing.T) {
	const failed = `{"keep":{"id":"=a"},"error":"impossible_evidence"}`
	for _, c := range []struct {
		question output.Question
		format   output.Format
		want     string
	}{
		{output.Predict, output.CSV, "id,Paid,P(Paid=false),P(Paid=true),error\n" +
			"7,true,0.25,0.75,\n'=a,,,,impossible_evidence\n"},
		{output.Impute, output.CSV, "id,Town,Size,Paid,error\n7,\"Bern, BE\",1,false,\n'=a,,,,impossible_evidence\n"},
		{output.Score, output.CSV, "id,log_likelihood,error\n7,-1.5,\n'=a,,impossible_evidence\n"},
		{output.Predict, output.JSON, `[{"keep":{"id":7},"marginals":{"Paid":{"false":0.25,"true":0.75}}},` + failed + "]"},
		{output.Impute, output.JSON, `[{"keep":{"id":7},"states":{"Town":"Bern, ` +
			`BE","Size":"1","Paid":"false"}},` + failed + "]"},
		{output.Score, output.NDJSON, `{"keep":{"id":7},"log_likelihood":-1.5}` + "\n" + failed + "\n"},
	} {

		results := output.Results{Network: tt.Shop(t), Format: c.format, Question: c.question}
		source := tt.Source(tt.JSON, `[{"id":7,"Size":1},{"id":"=a","Size":10}]`)
		if got := resultsFor(t, results, source, "id"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestFlatResults(t *testing.T) {
	results := output.Results{Network: tt.Shop(t), Format: output.JSON, Question: output.Score, Flat: true}
	if got := resultsFor(t, results, tt.Source(tt.JSON, `{"id":7}`), "id"); got != `[{"id":7,"log_likelihood":-1.5}]` {
		t.Errorf("got %s", got)
	}
}

func TestResultsNameTheirUnknownCells(t *testing.T) {
	for format, want := range map[output.Format]string{
		output.CSV: "log_likelihood,error,unknown\n-1.5,,\"Town;Paid\"\n-1.5,,\n,impossible_evidence,Paid\n",
		output.JSON: `[{"log_likelihood":-1.5,"unknown":["Town","Paid"]},{"log_likelihood":-1.5},` +
			`{"error":"impossible_evidence","unknown":["Paid"]}]`,
	} {
		results := output.Results{Network: tt.Shop(t), Format: format, Question: output.Score, Unknown: true}
		if got := resultsFor(t, results, tt.Source(tt.CSV, "Paid,Size,Town\nx,1,y\n,,\nx,10,\n")); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestHeadersNeverRepeatAName(t *testing.T) {
	network := tt.Network(t, tt.Node("A", "a"), tt.Node("error", "a"), tt.Node("unknown", "a"))
	results := output.Results{Network: network, Format: output.CSV, Question: output.Impute, Unknown: true}
	got := resultsFor(t, results, tt.Source(tt.CSV, "A,error,id\n"), "A", "error", "id")
	if want := "keep.A,keep.error,id,A,error,unknown,row.error,row.unknown\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
