package netfile

import (
	"errors"
	"testing"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
)

// fuzzFormat checks that any bytes give a client's error or a definition that compiles.
func fuzzFormat(f *testing.F, format string, seeds ...string) {
	f.Add([]byte(samples[format]))
	for seed := range uint64(4) {
		f.Add(written(format, exportOf([]model.Node{
			{Name: "Région", States: []string{"<5", "a (b)"}, Cuts: []float64{5}},
			{Name: "B", States: []string{"x", "y"}, Parents: []int{0}},
		}, seed)))
	}
	for _, m := range []export.Model{modelOf(oilDiagram), modelOf(weather)} {
		if CheckWritable(format, m.Spec.Network) == nil {
			f.Add(written(format, m))
		}
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		definition, err := Read(format, data, testOptions)
		if err != nil {
			if fault, ok := errors.AsType[*model.Error](err); !ok || fault.Line == 0 &&
				fault.Code != model.UnsupportedMediaType {
				t.Fatalf("an error without a code or a line: %v", err)
			}
		} else if _, err := model.Compile(definition, testOptions.Limits); err != nil {
			t.Fatalf("read, but does not compile: %v", err)
		}
	})
}

func FuzzBIF(f *testing.F) { fuzzFormat(f, "bif", edit(sampleBIF, "(b1, a0)", "default")) }
func FuzzDSC(f *testing.F) { fuzzFormat(f, "dsc", edit(sampleDSC, "(1, 0)", "default")) }
func FuzzUAI(f *testing.F) { fuzzFormat(f, "uai") }

func FuzzXMLBIF(f *testing.F) {
	fuzzFormat(f, "xmlbif", edit(sampleXMLBIF, xmlbifTable,
		"<ENTRY><VALUE>b0</VALUE><VALUE>a1</VALUE><TABLE>1 0</TABLE></ENTRY><DEFAULT><TABLE>0 1</TABLE></DEFAULT>"))
}

func FuzzXDSL(f *testing.F) {
	fuzzFormat(f, "xdsl", noisyXDSL("<strengths>0 2 1 1 0</strengths>"),
		`<smile><nodes><deterministic id="A"><state `+
			`id="a"/><resultingstates>a</resultingstates></deterministic></nodes></smile>`)
}

func FuzzNET(f *testing.F) {
	fuzzFormat(f, "net", `class c { node A { subtype = interval; state_values = (0 1 2); `+
		`} potential (A) { experience = 1; } }`)
}

func FuzzDNE(f *testing.F) {
	fuzzFormat(f, "dne", `bnet n { define node T { discrete = FALSE; levels = (0, 1, 2); }; `+
		`node A (T) { functable = (1.5); };
		node B { numstates = 2; statetitles = (, "b"); parents = (A); probs = (#0, @imposs, @imposs); numcases = (*,
			1); }; };`)
}
