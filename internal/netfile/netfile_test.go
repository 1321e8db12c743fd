package netfile

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
)

var testOptions = Options{Limits: model.Limits{Nodes: 50, TableCells: 10000}}

// samples holds one network in each format: A and B, and C given B and A.
var samples = map[string]string{
	"bif": sampleBIF, "xmlbif": sampleXMLBIF, "xdsl": sampleXDSL, "net": sampleNET, "dne": sampleDNE, "dsc": sampleDSC,
	"uai": sampleUAI,
}

var sampleTableOfC = []float64{0.1, 0.9, 0.2, 0.8, 0.3, 0.7, 0.4, 0.6, 0.55, 0.45, 0.65, 0.35}

// read returns a file's nodes, which must compile.
func read(t *testing.T, format, text string) []model.NodeDefinition {
	t.Helper()
	definition, err := Read(format, []byte(text), testOptions)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if _, err := model.Compile(definition, testOptions.Limits); err != nil {
		t.Fatal(err)
	}
	return definition.Nodes
}

// edit replaces the first occurrence of each old text with the one after it.
func edit(text string, oldAndNew ...string) string {
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(text, pair[0]) {
			panic("the sample does not hold " + pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func wantTable(t *testing.T, node model.NodeDefinition, want ...float64) {
	t.Helper()
	if got := slices.Concat(node.Table...); !slices.EqualFunc(got, want,
		func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Errorf("the table of %s is %v, want %v", node.Name, got, want)
	}
}

func wantList[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// wantSample checks that each text holds the sample network.
func wantSample(t *testing.T, format string, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			nodes := read(t, format, text)
			if len(nodes) != 3 {
				t.Fatalf("got %d nodes", len(nodes))
			}
			wantTable(t, nodes[0], 0.25, 0.75)
			wantTable(t, nodes[1], 0.5, 0.3, 0.2)
			wantTable(t, nodes[2], sampleTableOfC...)
			wantList(t, nodes[2].Parents, nodes[1].Name, nodes[0].Name)
		})
	}
}

type refusal struct {
	text string
	code model.Code
	line int64
	says string
}

func wantRefusals(t *testing.T, format string, refusals []refusal) {
	t.Helper()
	for _, want := range refusals {
		_, err := Read(format, []byte(want.text), testOptions)
		got, ok := errors.AsType[*model.Error](err)
		if !ok || got.Code != want.code || got.Line != want.line || !strings.Contains(got.Detail, want.says) {
			t.Errorf("got %#v, want %s at line %d with %q", got, want.code, want.line, want.says)
		}
	}
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestResiduesBelowZeroBecomeZero(t *testing.T) {
	for format, text := range samples {
		wantTable(t, read(t, format, edit(text, "0.25", "-1.1920929E-7", "0.75", "1.0000001"))[0], 0, 1)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for _, format := range ReadFormats() {
		text := samples[format]
		t.Run(format, func(t *testing.T) {
			wantSample(t, format, map[string]string{
				"plain":         text,
				"CRLF":          strings.ReplaceAll(text, "\n", "\r\n"),
				"CR":            strings.ReplaceAll(text, "\n", "\r"),
				"web page":      strings.ReplaceAll(text, " 0.", "\u00A00."),
				"blank lines":   "\n\n" + text + "\n\n",
				"UTF-8 BOM":     "\uFEFF" + text,
				"UTF-16LE":      encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text),
				"UTF-16BE":      encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), text),
				"Latin-1 aside": edit(text, "remark", "caf\xe9 \x01"),
			})
		})
	}
}

func TestNamesNeedTheirCharset(t *testing.T) {
	for _, format := range []string{"bif", "xmlbif", "xdsl", "net", "dne", "dsc"} {
		data := []byte(encode(t, charmap.Windows1252, strings.ReplaceAll(samples[format], "b1", "bé")))
		if _, err := Read(format, data, testOptions); model.CodeOf(err) != model.Malformed ||
			!strings.Contains(err.Error(), "charset") {
			t.Errorf("%s without a charset: %v", format, err)
		}
		definition, err := Read(format, data, Options{Charset: "windows-1252", Limits: testOptions.Limits})
		if err != nil {
			t.Fatal(err)
		}
		wantList(t, definition.Nodes[1].States, "b0", "bé", "b2")
	}
	if _, err := Read("bif", []byte(sampleBIF),
		Options{Charset: "klingon"}); model.CodeOf(err) != model.UnsupportedMediaType {
		t.Errorf("an unknown charset: %v", err)
	}
}

func TestWhatIsNoNetworkIsMalformed(t *testing.T) {
	for format, text := range samples {
		wantRefusals(t, format, []refusal{
			{"", model.Malformed, 1, ""},
			{"this is { not a network", model.Malformed, 1, "expected"},
			{"\x1f\x8b\x08\x00\x00", model.Malformed, 1, "compressed"},
			{encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), text), model.Malformed, 1, "charset"},
		})
	}
}

func TestACutOffFileIsNeverReadAsTheWholeNetwork(t *testing.T) {
	for format, text := range samples {
		for length := range len(strings.TrimRight(text, ";\n")) {
			definition, err := Read(format, []byte(text[:length]), testOptions)
			if err == nil {
				t.Errorf("%s cut to %d bytes gave %v", format, length, definition)
			}
		}
	}
}

func TestIgnoredTablesMayBeWrong(t *testing.T) {
	for format, text := range samples {
		text = edit(text, "0.75", "7")
		if _, err := Read(format, []byte(text), testOptions); model.CodeOf(err) != model.Invalid ||
			!strings.Contains(err.Error(), "not normalised") {
			t.Errorf("%s: %v", format, err)
		}
		definition, err := Read(format, []byte(text), Options{IgnoreTables: true, Limits: testOptions.Limits})
		if err != nil {
			t.Fatal(err)
		}
		if c := definition.Nodes[2]; c.Table != nil || c.Strength != nil || c.Fixed || len(c.Parents) != 2 {
			t.Errorf("%s: got %+v", format, c)
		}
	}
}

func TestLimitsAreExact(t *testing.T) {
	for format, text := range samples {
		for limits, fits := range map[model.Limits]bool{{Nodes: 3, TableCells: 17}: true, {Nodes: 2, TableCells: 17}: false,
			{Nodes: 3, TableCells: 16}: false} {
			if _, err := Read(format, []byte(text), Options{Limits: limits}); fits != (err == nil) || !fits &&
				model.CodeOf(err) != model.TooLarge {
				t.Errorf("%s under %+v: %v", format, limits, err)
			}
		}
	}
}

func TestUnknownFormatsAreRefusedWithTheKnownOnes(t *testing.T) {
	_, readErr := Read("dot", nil, testOptions)
	for _, err := range []error{readErr, Write(nil, "pdf", export.Model{Spec: new(model.Spec)})} {
		if model.CodeOf(err) != model.Invalid || !strings.Contains(err.Error(), "bif, xmlbif") {
			t.Error(err)
		}
	}
	wantList(t, []string{MediaType("xdsl"), Extension("dne"), MediaType("pdf"), Extension("pdf")}, "application/xml",
		"dne", "", "")
}
