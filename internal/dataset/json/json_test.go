package json_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/dataset/scan"
	tt "github.com/bayesd/bayesd/internal/dataset/tabletest"
	"github.com/bayesd/bayesd/internal/model"
)

var jsonBodies = map[string]string{
	"records": `[{"Town":"Zürich","Size":10,"Paid":true},{"Paid":"false","Size":null}]`,
	"spaced and escaped": "\uFEFF [ {\n \"T\\u006fwn\" : \"Z\\u00fcrich\" ,\r\n \"size\": 1e1, \"Paid\": true, \"x\": " +
		"{\"]\": [\"\\\\\", \"\\\"}\"]} } ,\t{\"Paid\":false} ]\n",
	"split": `{"columns":["Town","Size","Paid"],"index":[0,1],"data":[["Zürich",10,true],[null,"",false]]}`,
	"split, data first": `{"data": [ ["Zürich", 10, true] , [null, "NA", false] ], "columns": [ "Town" , "Size", ` +
		`"Paid" ], "index": [["a"], 1]} `,
}

func TestJSONShapes(t *testing.T) {
	const want = "Zürich|10|true / ?|?|false"
	for _, size := range []int{1, 30, scan.ChunkBytes} {
		restore := tt.WithChunks(size)
		for name, body := range jsonBodies {
			t.Run(name, func(t *testing.T) { tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.JSON, body), dataset.Options{}, want) })
		}
		tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.NDJSON,
			"{\"Town\":\"Zürich\",\"Size\":10,\"Paid\":true}\r\n\n{\"Paid\":false}"), dataset.Options{}, want)
		tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.JSON, " [ ] "), dataset.Options{}, "")
		tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.JSON, "[{}]"), dataset.Options{}, "?|?|?")
		restore()
	}
}

func TestNullIsAGapEvenBesideAStateOfThatName(t *testing.T) {
	tt.ExpectRows(t, tt.Network(t, tt.Node("A", "null", "x")), tt.Source(tt.JSON, `[{"A":null},{"A":"null"}]`),
		dataset.Options{}, "? / null")
}

func TestEveryCutOffBodyIsMalformed(t *testing.T) {
	for name, body := range jsonBodies {
		for size := range len(strings.TrimSpace(body)) {
			if _, _, err := tt.Load(tt.Shop(t), tt.Source(tt.JSON, body[:size]), dataset.Options{}); err == nil ||
				model.CodeOf(err) != model.Malformed {
				t.Errorf("%s, cut to %q: got %v", name, body[:size], err)
			}
		}
	}
}

func TestJSONFaults(t *testing.T) {
	for body, want := range map[string]model.Error{
		"[{},\n{\"Size\":3}]":    {Code: model.UnknownState, Row: 2, Line: 2, Node: "Size"},
		`[{"Size":1},]`:          {Code: model.Malformed, Row: 2, Line: 1},
		`[{"Size":1,}]`:          {Code: model.Malformed, Row: 1, Line: 1},
		`[{"Size":01}]`:          {Code: model.Malformed, Row: 1, Line: 1},
		`[{"Size":NaN}]`:         {Code: model.Malformed, Row: 1, Line: 1},
		`[{"Size":1}{"Size":1}]`: {Code: model.Malformed, Row: 2, Line: 1},
		`[{"Size":1}] x`:         {Code: model.Malformed, Line: 1},
		`[{"Size":[1]}]`:         {Code: model.Invalid, Row: 1, Line: 1},
		`[{"Size":1,"Size":2}]`:  {Code: model.Invalid, Row: 1, Line: 1, Node: "Size"},
		`[{},{"Town":null,"Szie":1,"Paid":true}]`: {Code: model.UnknownNode, Row: 2, Line: 1, Column: "Szie",
			Node: "Size"},
		`{"Size":1} {"Size":2}`: {Code: model.Malformed, Row: 2, Line: 1,
			Detail: "application/x-ndjson"},
		`{"columns":["Size"],"data":[],"name":"x"}`: {Code: model.Invalid, Detail: "list of objects"},
		`{"data":[]}`: {Code: model.Invalid, Detail: "columns"},
		`{"columns":["Size","Paid"],"data":[[1]]}`:   {Code: model.Malformed, Row: 1, Detail: "1 cells"},
		`{"columns":["Size"],"data":[[1],[1,2]]}`:    {Code: model.Malformed, Row: 2},
		`{"columns":["Size"],"data":[],"data":[[]]}`: {Code: model.Malformed},
	} {
		t.Run(body, func(t *testing.T) {
			_, _, err := tt.Load(tt.Shop(t), tt.Source(tt.JSON, body), dataset.Options{})
			tt.ExpectError(t, err, want)
		})
	}
}

func FuzzJSON(f *testing.F) {
	for _, body := range jsonBodies {
		f.Add(body, uint8(5))
	}
	network, options := tt.Shop(f), dataset.Options{UnknownMissing: true, Ignore: []string{"x"}}
	f.Fuzz(func(t *testing.T, body string, chunk uint8) {
		want, _, wantErr := tt.Load(network, tt.Source(tt.JSON, body), options)
		tt.ExpectCleanEnd(t, wantErr)
		if body != "" && body[0] < 0xFE {
			valid := jsontext.Value(strings.TrimPrefix(body, "\uFEFF")).IsValid(jsontext.AllowInvalidUTF8(true),
				jsontext.AllowDuplicateNames(true))
			if wantErr == nil && !valid {
				t.Fatal("invalid JSON was read")
			}
		}
		defer tt.WithChunks(int(chunk) + 1)()
		if got, _, err := tt.Load(network, tt.Source(tt.JSON, body), options); !slices.Equal(got, want) ||
			(err == nil) != (wantErr == nil) {
			t.Fatalf("in pieces, got %q and %v; whole, %q and %v", got, err, want, wantErr)
		}
		_, err := tt.Raw(tt.Source(tt.NDJSON, body), dataset.Options{})
		tt.ExpectCleanEnd(t, err)
	})
}

func TestASingleObjectIsOneRow(t *testing.T) {
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.JSON, ` {"Size":2,"Paid":true} `), dataset.Options{}, "?|2|true")
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.JSON, `{}`), dataset.Options{}, "?|?|?")
	tt.ExpectRows(t, tt.Shop(t), tt.Source(tt.JSON, `{"columns":"Size","data":[[2]]}`), dataset.Options{}, "?|2|?")
	network := tt.Network(t, tt.Node("columns", "a"), tt.Node("data", "b"))
	tt.ExpectRows(t, network, tt.Source(tt.JSON, `{"columns":"a","data":"b"}`), dataset.Options{}, "a|b")
}

// After some rows of one layout, a row is accepted just if the library finds it valid.
func TestRowsOfAKnownLayoutAreHeldToTheGrammar(t *testing.T) {
	value := rapid.OneOf(rapid.StringMatching(`[-01e.+ ]{0,4}|(tru|fals|nul)[el]?`),
		rapid.StringMatching(`"([aé\t\]}#!]|\\["\\nux]|\\u00e9){0,20}"`))
	rapid.Check(t, func(t *rapid.T) {
		last := `{"x":` + value.Draw(t, "value") + `,"Size":2}`
		body := "[" + strings.Repeat(`{"x":"a","Size":1},`, 3) + last + "]"
		rows, _, err := tt.Load(tt.Shop(t), tt.Source(tt.JSON, body), dataset.Options{Ignore: []string{"x"}})
		if valid := jsontext.Value(last).IsValid(); valid != (err == nil) || valid && rows[3] != "?|2|?" {
			t.Fatalf("%s: got %q, %v", last, rows, err)
		}
	})
}

// Rows that repeat the one before are read a column at a time, and others one by one.
func TestRunsOfLikeObjectsReadAsEachAlone(t *testing.T) {
	const longKey = `"a key that is longer than three words"`
	forms := []string{`{"Size":%s,"Paid":true}`, `{"Paid":false,"Size":%s}`, `{ "Size": %s }`, `{"Size":%s,"Town":null}`,
		`{"Size":%s,` + longKey + `:"x"}`, `{"Size":%s,` + strings.Replace(longKey, "words", "wordz", 1) + `:"x"}`}
	network, options := tt.Shop(t), dataset.Options{Ignore: []string{strings.Trim(longKey, `"`)}}
	rapid.Check(t, func(t *rapid.T) {
		defer tt.WithChunks(rapid.SampledFrom([]int{200, 1 << 16}).Draw(t, "chunk"))()
		var lines, want []string
		var fault *model.Error
		for range rapid.IntRange(1, 8).Draw(t, "runs") {
			form := forms[rapid.IntRange(0, len(forms)-1).Draw(t, "form")]
			for range rapid.IntRange(1, 6).Draw(t, "rows") {
				size := rapid.SampledFrom([]string{"1", `"2"`, "10", "null", `"\u0031"`, "2.0", `""`, "77"}).Draw(t, "size")
				lines = append(lines, fmt.Sprintf(form, size))
				alone, _, err := tt.Load(network, tt.Source(tt.JSON, lines[len(lines)-1]), options)
				want = append(want, alone...)
				if err != nil && fault == nil {
					fault = &model.Error{Code: model.CodeOf(err), Row: int64(len(lines)), Line: int64(len(lines))}
				}
			}
		}
		source := tt.Source(tt.JSON, "["+strings.Join(lines, ",\n")+"]")
		if fault == nil {
			tt.ExpectRows(t, network, source, options, strings.Join(want, " / "))
			return
		}
		_, _, err := tt.Load(network, source, options)
		tt.ExpectError(t, err, *fault)
	})
}
