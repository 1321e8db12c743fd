package netfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/model"
)

// The readers have quick ways through plain numbers, which must end wherever anything else begins.
func TestLongRowsAreReadInAnySpelling(t *testing.T) {
	const width = 128
	spellings := []string{"0.0078125", "0.0078125", "7.8125e-3", ".0078125", "+0.0078125", "0.000078125E+2",
		"0.00781250000000000000000000000000"}
	states := make([]string, width)
	for i := range states {
		states[i] = "s" + strconv.Itoa(i)
	}
	for _, c := range []struct {
		format, file, betweenStates string // the file has a place for the states, and then one for the row
		separators                  []string
	}{
		{"bif", "variable A { type discrete [128] {%s}; }\nprobability (A) { table %s; }", ",",
			[]string{",", ", ", " , ", " ", "\r\n", "\u00A0", "/* 1; } */", ",// 2, }\n"}},
		{"net", "node A { states = (\"%s\"); }\npotential (A) { data = (%s); }", `" "`,
			[]string{" ", ", ", "\n\t", "% 1 ) }\n"}},
		{"xdsl", `<smile><nodes><cpt id="A"><state id="%s"/><probabilities>%s</probabilities></cpt></nodes></smile>`,
			`"/><state id="`, []string{" ", ", ", "\r\n", "&#32;", " <!-- 1 -->", "<![CDATA[ ]]>"}},
	} {
		t.Run(c.format, rapid.MakeCheck(func(t *rapid.T) {
			separators := c.separators[:rapid.IntRange(1, len(c.separators)).Draw(t, "kinds")]
			row := spellings[0]
			for range width - 1 {
				row += rapid.SampledFrom(separators).Draw(t, "separator") + rapid.SampledFrom(spellings).Draw(t, "number")
			}
			file := fmt.Sprintf(c.file, strings.Join(states, c.betweenStates), row)
			got, err := Read(c.format, []byte(file), Options{Limits: model.NoLimits})
			if err != nil || !slices.Equal(got.Nodes[0].Table[0], slices.Repeat([]float64{1.0 / width}, width)) {
				t.Fatalf("got %v, %v", got, err)
			}

			_, err = Read(c.format, []byte(file+"\n}<"), Options{Limits: model.NoLimits})
			if fault, _ := errors.AsType[*model.Error](err); fault == nil || int(fault.Line) != 2+strings.Count(file, "\n") {
				t.Fatalf("a fault in the last line gave %v", err)
			}
		}))
	}
}

func TestAnEmptyElementDoesNotTakeTheNumbersAfterIt(t *testing.T) {
	const file = `<smile><nodes><cpt id="A"><state id="a"/><state id="b"/><probabilities/>0.5 0.5</cpt></nodes></smile>`
	if _, err := Read("xdsl", []byte(file), Options{Limits: model.NoLimits}); model.CodeOf(err) != model.Invalid {
		t.Errorf("got %v", err)
	}
}
