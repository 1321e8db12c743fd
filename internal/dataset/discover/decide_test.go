package discover

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/testkit"
)

// readColumn reads a table of the column X, whose cells are given, and a label Y.
func readColumn(t *testing.T, rows int, cell func(row int) string, options Options) (*Table, error) {
	var body strings.Builder
	writer := csv.NewWriter(&body)
	testkit.Must(t, writer.Write([]string{"X", "Y"}))
	for row := range rows {
		testkit.Must(t, writer.Write([]string{cell(row), "ab"[row%2:][:1]}))
	}
	writer.Flush()
	options.Limits = model.NoLimits
	return Read(t.Context(), tabletest.Source(tabletest.CSV, body.String()), options)
}

func cycle(format string, period int) func(int) string {
	return func(row int) string { return fmt.Sprintf(format, 1+row%period) }
}

func TestWhatBecomesOfAColumn(t *testing.T) {
	unless := func(period int, other string, cell func(int) string) func(int) string {
		return func(row int) string {
			if row%period == period-1 {
				return other
			}
			return cell(row)
		}
	}
	const sentence = "the customer called for time number %d"
	for name, c := range map[string]struct {
		rows int
		cell func(row int) string
		want Use
	}{
		"ten numbers":           {100, cycle("%d", 10), States},
		"ten in two spellings":  {100, func(row int) string { return strconv.Itoa(row%10) + ".0"[:row/50*2] }, States},
		"eleven numbers":        {100, cycle("%d", 11), Binned},
		"decimal commas":        {100, cycle("%d,5", 30), Binned},
		"a few with thousands":  {100, cycle("%d,000", 3), States},
		"all different":         {3000, cycle("%d.25", 3000), Binned},
		"a word among numbers":  {3000, unless(1500, "unknown", cycle("%d", 3000)), Binned},
		"a word among few":      {100, unless(7, "many", cycle("%d", 12)), States},
		"row numbers":           {3000, cycle("%d", 3000), Skipped},
		"shuffled row numbers":  {101, func(row int) string { return strconv.Itoa(500 + row*7%101) }, Skipped},
		"ids":                   {100, cycle("P%d", 50), Skipped},
		"more ids than states":  {model.MaxStates + 9, cycle("P%d", 1<<20), Skipped},
		"numbers, and then ids": {3000, func(row int) string { return "P"[:row/2000] + strconv.Itoa(3*row) }, Skipped},
		"twenty labels":         {20, cycle(sentence, 20), States},
		"many labels":           {5000, cycle("shop %d", 500), States},
		"mostly one remark":     {200, func(row int) string { return cycle(sentence, 200)(max(0, row-170)) }, Skipped},
		"two dates":             {100, cycle("2024-01-0%d", 2), Skipped},
		"dates as people write": {100, cycle("Mon, %d March 2024 9:30 pm", 9), Skipped},
		"days without marks":    {100, unless(9, "", cycle("202401%02d.0", 31)), Binned},
		"times":                 {100, cycle("%d:15", 9), Skipped},
		"ranges":                {100, cycle("%d-12", 9), States},
		"versions":              {100, cycle("1.2.%d", 9), States},
		"nothing":               {100, func(int) string { return "NA" }, Skipped},
	} {
		table, err := readColumn(t, c.rows, c.cell, Options{})
		testkit.Must(t, err)
		got := table.Columns["X"]
		if got.Use != c.want || slices.Contains(table.Summary.IgnoredColumns, "X") != (c.want == Skipped) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
		if name == "a word among numbers" && (got.UnknownCells != 2 || !strings.Contains(got.Reason, "unknown")) {
			t.Errorf("the word is not reported: %+v", got)
		}
	}
}

func TestDatesAreKnownInTheirUsualSpellings(t *testing.T) {
	for _, date := range []string{
		"13-03-24", "13-Mar", "Mar-24", "March 2024", "Mar 3", "2024年3月13日", "13MAR2024:10:00:00", "03/2024", "2024-W11",
		"2024Q1", "Wed Mar 13 10:00:00 2024", "Wed Mar  3 10:00:00 UTC 2024", "13. 3. 2024", "2024-Mar-13", "13/Mar/2024",
		"13th March 2024", "March 13th, 2024", "2024-03-13 10:00:00 EST", "13. März 2024", "13 de marzo de 2024",
	} {
		if !dateOrTime.MatchString(date) {
			t.Errorf("%q is a date", date)
		}
	}
	for _, label := range []string{"March", "Market 12", "Junior 3", "1 Marker", "Q1", "10-12", "1.2.3", "5 to 2000"} {
		if dateOrTime.MatchString(label) {
			t.Errorf("%q is no date", label)
		}
	}
}

func TestNumbersAmongTextAreBinnedOrTheObstacleIsNamed(t *testing.T) {
	words := []string{"<5", ">90", "tbd", "see note", "-"}
	after := func(first int, cell func(int) string) func(int) string {
		return func(row int) string {
			if row >= first && row < first+len(words) {
				return words[row-first]
			}
			return cell(row)
		}
	}
	for _, c := range []struct {
		rows   int
		cell   func(row int) string
		want   Use
		reason string
	}{
		{300, after(0, cycle("%d", 60)), Binned, `"<5"`},
		{3000, after(2000, cycle("%d.5", 3000)), Binned, `"<5"`},
		{300, cycle("$%d.50", 60), Binned, ""},
		{300, cycle("%d%%", 60), States, `"1%" is none`},
		{300, cycle("%d.5 kg", 300), Skipped, `"1.5 kg" is none`},
		{300, func(row int) string { return strings.Replace(cycle("%d", 15)(row), "15", "many", 1) }, States, `"many"`},
		{300, cycle("shop %d", 60), States, ""},
	} {
		table, err := readColumn(t, c.rows, c.cell, Options{})
		testkit.Must(t, err)
		got := table.Columns["X"]
		if got.Use != c.want || !strings.Contains(got.Reason, c.reason) || (got.Reason == "") != (c.reason == "") {
			t.Errorf("%q and so on: got %+v, want %s and %s", c.cell(0), got, c.want, c.reason)
		}
	}
}

func TestManyNumbersWithAnAmbiguousCommaAreRefused(t *testing.T) {
	_, err := readColumn(t, 100, cycle("%d,250", 30), Options{})
	tabletest.ExpectError(t, err, model.Error{Code: model.Invalid, Column: "X", Detail: "thousands"})
}

// expectBins holds a node and its cells to the numbers that they were made of.
func expectBins(t *testing.T, node model.Node, cells []model.State, numbers []float64) {
	t.Helper()
	sums, counts := make([]float64, len(node.States)), make([]float64, len(node.States))
	for row, number := range numbers {
		if bin := model.Bin(node.Cuts, number); cells[row] != bin {
			t.Fatalf("%v is in the bin %d of %v", number, cells[row], node.Cuts)
		}
		sums[cells[row]] += number
		counts[cells[row]]++
	}
	for bin := range sums {
		sums[bin] /= counts[bin]
	}
	testkit.Close(t, "values", node.Values, sums, 1e-9)
}

func TestBinsHoldTheirNumbersAndAHeapAlone(t *testing.T) {
	const heap = 40
	random := rand.New(rand.NewPCG(1, 1))
	numbers := make([]float64, 4000)
	for row := range numbers {
		numbers[row] = heap
		if row%4 > 0 {
			numbers[row] = math.Round(1e5*random.ExpFloat64()) / 1e3
		}
	}
	cell := func(row int) string { return fmt.Sprint(numbers[row]) }
	for _, target := range []string{"", "X", "Y"} {
		table, err := readColumn(t, len(numbers), cell, Options{Target: target, Grids: target != ""})
		testkit.Must(t, err)
		node := table.Nodes.Nodes[0]
		expectBins(t, node, table.Rows.Column(0), numbers)
		if got := node.Values[model.Bin(node.Cuts, heap)]; got != heap {
			t.Errorf("with the target %q, the heap's bin has the mean %v", target, got)
		}
		if table.IsGrid(0) != (target == "Y") || (table.TargetNumbers != nil) != (target == "X") {
			t.Errorf("the target %q gives a grid: %v", target, table.IsGrid(0))
		}
		if table.IsGrid(0) {
			rows := make([]int, len(numbers))
			for row := range rows {
				rows[row] = row
			}
			starts := []int{0, 1, 30}
			expectBins(t, table.Merged(0, starts), table.Select(rows, [][]int{starts, nil}).Column(0), numbers)
		}
	}
}

func TestRoundBetween(t *testing.T) {
	for _, c := range [][3]float64{
		{38, 39, 39}, {0, 23.71, 10}, {1.234, 1.291, 1.26}, {-3, 0, -2}, {1, math.Nextafter(1, 2), math.Nextafter(1, 2)},
		{-math.MaxFloat64, math.MaxFloat64, 0},
	} {
		if got := roundBetween(c[0], c[1]); got != c[2] {
			t.Errorf("between %v and %v: got %v, want %v", c[0], c[1], got, c[2])
		}
	}
}

func TestAColumnOfTwoCurrenciesIsRefused(t *testing.T) {
	for _, firstEuro := range []int{5, 2 * codedNumbers} {
		_, err := readColumn(t, 3*codedNumbers, func(row int) string {
			if row == firstEuro {
				return "7.50 €"
			}
			return fmt.Sprintf("$%d.25", row)
		}, Options{})
		if model.CodeOf(err) != model.Invalid || !strings.Contains(err.Error(), "in $ and in €") {
			t.Errorf("with euros in row %d, got %v", firstEuro, err)
		}
	}
}

func TestSortingEndsWithItsRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	values := make([]weightedValue, 1<<16)
	for i := range values {
		values[i].value = float64(i * 7919 % len(values))
	}
	if err := sortByValue(ctx, values); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
