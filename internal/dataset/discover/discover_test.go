package discover

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

func discovered(t *testing.T, source dataset.Source, options Options) (string, error) {
	options.Limits = model.NoLimits
	table, err := Read(t.Context(), source, options)
	if err != nil {
		return "", err
	}
	network, block, summary := table.Nodes, table.Rows, table.Summary
	var parts []string
	for _, node := range network.Nodes {
		parts = append(parts, node.Name+"="+strings.Join(node.States, "|"))
	}
	for row := range block.Len {
		parts = append(parts, tabletest.RowText(network, block, row))
	}
	return strings.Join(append(parts, summary.IgnoredColumns...), " / "), nil
}

func TestDiscover(t *testing.T) {
	const plain = "A=x|y / B=1 / y|1 / x|1 / y|?"
	for _, c := range []struct {
		contentType, body string
		options           Options
		want              string
	}{
		{tabletest.CSV, "A,B\ny,1\n x,1.0\ny,NA\n", Options{}, plain},
		{tabletest.CSV, "Survey\n\nA;B\ny;1\nx;1\ny;\n", Options{}, plain},
		{tabletest.CSV, "Survey,,,\n,A,B,\n0,y,1,\n1,x,1,\n2,y,,\n", Options{}, plain},
		{tabletest.CSV, "\"A\",\"B\"\n\"1\",\"y\",1\n\"2\",\"x\",1\n\"3\",\"y\",NA\n", Options{}, plain},
		{tabletest.CSV, "A,B\ny,1\nx,1\nY,\n", Options{Case: "fold"}, plain},
		{tabletest.CSV, "id,A,none,B\n1,y,,1\n2,x,?,1\n3,y,,\n", Options{Read: dataset.Options{Ignore: []string{"id"}}},
			plain + " / id / none"},
		{tabletest.JSON, `[{"A":"y"},{"B":true,"A":"Y"}]`, Options{Case: "keep"}, "A=Y|y / B=true / y|? / Y|true"},
		{tabletest.CSV, "A\nb10\n10\nB9\n-2\n9.5\n'=a\n", Options{}, "A=-2|9.5|10|=a|B9|b10 / b10 / 10 / B9 / -2 / 9.5 / =a"},
		{tabletest.CSV, "A;B;C\n2,5;1,2;1,25\n10;1,2,3;1.250\n2,50;1;1,25\n0,25;1;1,25\n", Options{},
			"A=0.25|2.5|10 / B=1|1,2|1,2,3 / C=1.250|1,25 / 2.5|1,2|1,25 / 10|1,2,3|1.250 / 2.5|1|1,25 / 0.25|1|1,25"},
		{tabletest.CSV, "A,B\n\"1,2\",x\n", Options{}, "A=1,2 / B=x / 1,2|x"},
		{tabletest.CSV, "X,x\na,1\nb,2\n", choose(Choice{Column: "x", Bins: 2}), "X=a|b / x=<2|>=2 / a|<2 / b|>=2"},
		{tabletest.JSON, `[{"X":"a","x":1}]`, choose(Choice{Column: "x", Cuts: []float64{2}}), "X=a / x=<2|>=2 / a|<2"},
		{tabletest.JSON, `[{"x":"a","X":1}]`, Options{Read: dataset.Options{Ignore: []string{"X"}}}, "x=a / a / X"},
		{tabletest.CSV, "A;w\n1,5;3\n?;1\n2,5;1\n3,5;2\n",
			Options{Read: dataset.Options{Weight: "w"}, Choices: []Choice{{Column: "a", Bins: 2}}},
			"A=<2.5|>=2.5 / <2.5*3 / ?*1 / >=2.5*1 / >=2.5*2"},
	} {
		if got, err := discovered(t, tabletest.Source(c.contentType, c.body), c.options); err != nil || got != c.want {
			t.Errorf("%q: got %q (%v), want %q", c.body, got, err, c.want)
		}
	}
}

func TestAKeyThatComesLateIsMissingBefore(t *testing.T) {
	got, err := discovered(t, tabletest.Source(tabletest.NDJSON, strings.Repeat(`{"A":1}`+"\n", 600)+`{"B":2}`), Options{})
	if want := "A=1 / B=2" + strings.Repeat(" / 1|?", 600) + " / ?|2"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEachColumnCountsItsGaps(t *testing.T) {
	source := tabletest.Source(tabletest.CSV, "A,B\nNA,x\nEU,y\nNA,x\n,y\n")
	table, err := Read(t.Context(), source, Options{Limits: model.NoLimits})
	if err != nil || table.Columns["A"].MissingCells != 3 || table.Columns["B"].MissingCells != 0 {
		t.Errorf("got %+v, %v", table, err)
	}
}

func choose(choices ...Choice) Options { return Options{Choices: choices} }

func TestDiscoverRefusals(t *testing.T) {
	ids := "A,id\n"
	for i := range 30 {
		ids += fmt.Sprintf("x,%d.5\n", i)
	}
	for _, c := range []struct {
		body    string
		options Options
		want    model.Error
	}{
		{ids, Options{MaxCells: 59}, model.Error{Code: model.TooLarge}},
		{ids, choose(Choice{Column: "A", Bins: 2}), model.Error{Code: model.Invalid, Column: "A", Row: 1}},
		{ids, choose(Choice{Column: "C", Bins: 2}), model.Error{Code: model.Invalid, Column: "C"}},
		{ids, choose(Choice{Column: "id", Bins: 1}), model.Error{Code: model.Invalid, Column: "id"}},
		{ids, choose(Choice{Column: "id", Cuts: []float64{2, 1}}), model.Error{Code: model.Invalid, Detail: "rising"}},
		{ids, choose(Choice{Column: "id", Bins: 2}, Choice{Column: "id"}), model.Error{Code: model.Invalid, Detail: "once"}},
		{ids, Options{Target: "B"}, model.Error{Code: model.Invalid, Column: "B", Detail: "not there"}},
		{ids, Options{Target: "A"}, model.Error{Code: model.Invalid, Column: "A", Detail: "the same in all rows"}},
		{"A,B\nx,\ny,\n", Options{Target: "B"}, model.Error{Code: model.Invalid, Column: "B", Detail: "no values"}},
		{"A\np\nq\nr\ns\n", Options{Target: "A"}, model.Error{Code: model.Invalid, Column: "A", Detail: "ids"}},
		{"A\n2024-01-31\n", Options{}, model.Error{Code: model.Invalid, Detail: "dates"}},
		{"A,B\nYes,no\nYES,No\n", Options{}, model.Error{Code: model.Invalid, Column: "A", Detail: `column "B"`}},
		{"A,B\n", Options{}, model.Error{Code: model.Invalid, Detail: "no rows"}},
		{"A\nYes\nYES\n", Options{}, model.Error{Code: model.Invalid, Column: "A", Detail: "case=fold"}},
		{"A, A\n1,2\n", Options{}, model.Error{Code: model.Invalid, Node: "A", Line: 1}},
		{"A,B,C\n1,2\n3,4\n", Options{}, model.Error{Code: model.Malformed, Row: 1, Line: 2}},
		{"A,,C\nx,y,z\nx,v,w\n", Options{}, model.Error{Code: model.Invalid, Row: 1, Line: 2}},
	} {
		t.Run(c.body[:4], func(t *testing.T) {
			_, err := discovered(t, tabletest.Source(tabletest.CSV, c.body), c.options)
			tabletest.ExpectError(t, err, c.want)
		})
	}
}

func TestQuantileCuts(t *testing.T) {
	for _, c := range []struct {
		values []float64
		bins   int
		want   []float64
	}{
		{[]float64{9, 8, 7, 6, 5, 4, 3, 2, 1}, 3, []float64{4, 7}},
		{[]float64{0, 0, 0, 0, 0, 0, 0, 1, 2}, 3, []float64{1}},
		{[]float64{1, 2, 2, 2, 2, 2}, 2, []float64{2}},
		{[]float64{1, 2}, 9, []float64{2}},
		{[]float64{5, 5}, 2, nil},
	} {
		var values []weightedValue
		for _, value := range c.values {
			values = append(values, weightedValue{value, 1})
		}
		testkit.Must(t, sortByValue(t.Context(), values))
		if got := quantileCuts(values, c.bins); !slices.Equal(got, c.want) {
			t.Errorf("%v in %d bins: got %v, want %v", c.values, c.bins, got, c.want)
		}
	}
}

func TestDiscoverTellsATitleFromAHeaderThatLacksAName(t *testing.T) {
	for _, body := range []string{"A,,C\nx,1,p\ny,2,q\n", "A,,C\nx,u,p\ny,v,q\n", "A,\nx,1\ny,2\n", "A,,C\nx,u,p\n"} {
		_, err := discovered(t, tabletest.Source(tabletest.CSV, body), Options{})
		tabletest.ExpectError(t, err, model.Error{Code: model.Invalid, Detail: "a column without a name", Row: 1, Line: 2})
	}
	for body, want := range map[string]string{
		"Title,\nA,B\nx,u\n":                                   "A=x / B=u / x|u",
		"Report,,2024\nA,B,C\nx,1,p\n":                         "A=x / B=1 / C=p / x|1|p",
		"Report,,May\nA,B,C\n" + strings.Repeat("x,u,p\n", 10): "A=x / B=u / C=p" + strings.Repeat(" / x|u|p", 10),
	} {
		if got, err := discovered(t, tabletest.Source(tabletest.CSV, body), Options{}); err != nil || got != want {
			t.Errorf("%q: got %q (%v), want %q", body, got, err, want)
		}
	}
}
