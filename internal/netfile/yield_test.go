package netfile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
)

func TestReadingEndsAtWhicheverYieldFails(t *testing.T) {
	var bif, xdsl strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&bif, "variable N%d {type discrete [2] {a, b};} probability (N%[1]d) {table 0.5, 0.5;}\n", i)
		fmt.Fprintf(&xdsl, `<cpt id="N%d"><state id="a"/><state id="b"/><probabilities>0 1</probabilities></cpt>`, i)
	}
	var outcomes strings.Builder
	for i := range 100 {
		fmt.Fprintf(&outcomes, "<OUTCOME>s%d</OUTCOME>", i)
	}
	certain := " 1" + strings.Repeat(" 0", 99)
	for format, text := range map[string]string{
		"bif":  "network n {}\n" + bif.String(),
		"xdsl": "<smile><nodes>" + xdsl.String() + "</nodes></smile>",
		"xmlbif": "<BIF><NETWORK><VARIABLE><NAME>P</NAME>" + outcomes.String() + "</VARIABLE><VARIABLE><NAME>C</NAME>" +
			outcomes.String() + "</VARIABLE><DEFINITION><FOR>P</FOR><TABLE>" + certain + "</TABLE></DEFINITION>" +
			"<DEFINITION><FOR>C</FOR><GIVEN>P</GIVEN><TABLE>" + strings.Repeat(certain, 100) +
			"</TABLE></DEFINITION></NETWORK></BIF>",
		"uai": "BAYES 1 9000 1 1 0 9000 1" + strings.Repeat(" 0", 8999),
	} {
		for allowed := 0; ; allowed++ {
			calls := 0
			yield := func() error {
				calls++
				if calls > allowed {
					return context.Canceled
				}
				return nil
			}
			_, err := Read(format, []byte(text), Options{Limits: model.NoLimits, Yield: yield})
			if err == nil && calls == allowed && allowed > 2 {
				break
			}
			if !errors.Is(err, context.Canceled) || calls != allowed+1 {
				t.Fatalf("%s: got %v after %d yields, of which %d passed", format, err, calls, allowed)
			}
		}
	}
}
