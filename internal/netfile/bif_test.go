package netfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

const bifRows = `  (b0, a0) 0.1, 0.9; (b1, a0) 0.3, 0.7; (b2, a0) 0.55, 0.45;
  (b0, a1) 0.2, 0.8; (b1, a1) 0.4, 0.6; (b2, a1) 0.65, 0.35;`

const sampleBIF = `network small { } // remark
variable A { type discrete [ 2 ] { a0, a1 }; }
variable B { type discrete [ 3 ] { b0, b1, b2 }; }
variable C { type discrete [ 2 ] { c0, c1 }; }
probability ( A ) { table 0.25, 0.75; }
probability ( B ) { table 0.5, 0.3, 0.2; }
probability ( C | B, A ) {
` + bifRows + `
}
`

func TestBIFDialects(t *testing.T) {
	lines := strings.SplitAfter(sampleBIF, "\n")
	wantSample(t, "bif", map[string]string{
		"table, child slowest": edit(sampleBIF, bifRows, "table 0.1 0.2 0.3 0.4 0.55 0.65 0.9 0.8 0.7 0.6 0.45 0.35;"),
		"no commas or bar":     strings.NewReplacer(",", " ", "|", " ", "B", `"B"`, "b1", `"b 1"`).Replace(sampleBIF),
		"default":              edit(sampleBIF, "(b1, a0)", "default", "table 0.25", "default 0.25"),
		"comments":             edit(sampleBIF, "0.3, 0.7", "0.3/* ; } */, 0.7// (\n"),
		"tables first":         strings.Join(lines[4:], "") + strings.Join(lines[:4], ""),
		"properties": edit(sampleBIF, "small {", `small { property url http://a.example/b; property "a; b" ;`,
			"A { ", "A { property size = 5\"\n ", "(b0, a0)", "property note = { x\n (b0, a0)"),
	})
}

func TestBIFBareNames(t *testing.T) {
	for _, name := range []string{"<5", ">=7.5", "Asy/Patch", "[0-5]", "(0-5]", "[5-10)", "very high", "0", "table",
		"property", "high (severe)"} {
		text := strings.NewReplacer("a1", name, "b1", name, "B", "Blood type").Replace(sampleBIF)
		wantSample(t, "bif", map[string]string{name: text})
		b := read(t, "bif", text)[1]
		wantList(t, append(b.States, b.Name), "b0", name, "b2", "Blood type")
	}
}

func TestBIFRefusals(t *testing.T) {
	wantRefusals(t, "bif", []refusal{
		{edit(sampleBIF, "(b1, a1) 0.4, 0.6;", ""), model.Invalid, 7, `lacks the row ("b1", "a1")`},
		{edit(sampleBIF, "(b1, a1)", "(b1, a0)"), model.Invalid, 9, "given twice"},
		{edit(sampleBIF, "(b1, a1)", "(a1, b1)"), model.UnknownState, 9, `"a1"`},
		{edit(sampleBIF, "(b1, a1)", "(b1)"), model.Invalid, 9, "needs 2"},
		{edit(sampleBIF, "0.4, 0.6", "0.4, 0.5"), model.Invalid, 9, "sums to 0.9"},
		{edit(sampleBIF, "0.4, 0.6", "-0.4, 1.4"), model.Invalid, 9, "-0.4"},
		{edit(sampleBIF, "0.4, 0.6", "0,4 0,6"), model.Invalid, 9, "4 entries"},
		{edit(sampleBIF, "0.4, 0.6", "0.4, NaN"), model.Malformed, 9, "a number"},
		{edit(sampleBIF, "(b0, a0)", "property function max; (b0, a0)"), model.Invalid, 8, `function "max"`},
		{edit(sampleBIF, "probability ( A ) { table 0.25, 0.75; }", ""), model.Invalid, 2, "no table"},
		{edit(sampleBIF, "( B )", "( A )"), model.Invalid, 6, "two tables"},
		{edit(sampleBIF, "( B )", "( D )"), model.UnknownNode, 6, "not declared"},
		{edit(sampleBIF, "B, A", "B, D"), model.UnknownNode, 7, `"D"`},
		{edit(sampleBIF, "( A )", "( A | C )"), model.Invalid, 2, "cycle"},
		{edit(sampleBIF, "variable B", "variable A"), model.Invalid, 3, "declared twice"},
		{edit(sampleBIF, "[ 3 ]", "[ 4 ]"), model.Invalid, 3, "4 states"},
		{edit(sampleBIF, "[ 3 ]", "[ 99999999999999999999 ]"), model.TooLarge, 3, "limit"},
		{edit(sampleBIF, "discrete [ 3 ] { b0, b1, b2 }", "continuous"), model.Invalid, 3, "continuous"},
		{edit(sampleBIF, "variable C", "/* variable C"), model.Malformed, 4, "comment"},
		{edit(sampleBIF, "variable C", `variable "C`), model.Malformed, 4, "quot"},
	})
}

func TestAHugeTableIsRefusedBeforeItIsMade(t *testing.T) {
	var variables, parents strings.Builder
	for i := range 45 {
		fmt.Fprintf(&variables, "variable v%d { type discrete[3] {a, b, c}; }\n", i)
		fmt.Fprintf(&parents, " v%d", i)
	}
	text := variables.String() + "probability (" + parents.String() + ") { default 1 0 0; }"
	wantRefusals(t, "bif", []refusal{{text, model.TooLarge, 46, "table cells"}})
}
