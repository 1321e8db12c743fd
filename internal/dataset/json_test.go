package dataset

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
)

var jsonBodies = map[string]string{
	"records":            `[{"Town":"Zürich","Size":10,"Paid":true},{"Paid":"false","Size":null}]`,
	"spaced and escaped": "\uFEFF [ {\n \"T\\u006fwn\" : \"Z\\u00fcrich\" ,\r\n \"size\": 1e1, \"Paid\": true, \"x\": {\"]\": [\"\\\\\", \"\\\"}\"]} } ,\t{\"Paid\":false} ]\n",
	"split":              `{"columns":["Town","Size","Paid"],"index":[0,1],"data":[["Zürich",10,true],[null,"",false]]}`,
	"split, data first":  `{"data": [ ["Zürich", 10, true] , [null, "NA", false] ], "columns": [ "Town" , "Size", "Paid" ], "index": [["a"], 1]} `,
}

func TestJSONShapes(t *testing.T) {
	const want = "Zürich|10|true / ?|?|false"
	for _, size := range []int{1, 30, chunkBytes} {
		restore := withChunks(size)
		for name, body := range jsonBodies {
			t.Run(name, func(t *testing.T) { expectRows(t, shop(t), sourceOf(jsonType, body), Options{}, want) })
		}
		expectRows(t, shop(t), sourceOf(ndjsonType, "{\"Town\":\"Zürich\",\"Size\":10,\"Paid\":true}\r\n\n{\"Paid\":false}"), Options{}, want)
		expectRows(t, shop(t), sourceOf(jsonType, " [ ] "), Options{}, "")
		expectRows(t, shop(t), sourceOf(jsonType, "[{}]"), Options{}, "?|?|?")
		restore()
	}
}

func TestNullIsAGapEvenBesideAStateOfThatName(t *testing.T) {
	expectRows(t, networkOf(t, node("A", "null", "x")), sourceOf(jsonType, `[{"A":null},{"A":"null"}]`), Options{}, "? / null")
}

func TestEveryCutOffBodyIsMalformed(t *testing.T) {
	for name, body := range jsonBodies {
		for size := range len(strings.TrimSpace(body)) {
			if _, _, err := loadRows(shop(t), sourceOf(jsonType, body[:size]), Options{}); err == nil || model.CodeOf(err) != model.Malformed {
				t.Errorf("%s, cut to %q: got %v", name, body[:size], err)
			}
		}
	}
}

func TestJSONFaults(t *testing.T) {
	for body, want := range map[string]model.Error{
		"[{},\n{\"Size\":3}]":                        {Code: model.UnknownState, Row: 2, Line: 2, Node: "Size"},
		`[{"Size":1},]`:                              {Code: model.Malformed, Row: 2, Line: 1},
		`[{"Size":1,}]`:                              {Code: model.Malformed, Row: 1, Line: 1},
		`[{"Size":01}]`:                              {Code: model.Malformed, Row: 1, Line: 1},
		`[{"Size":NaN}]`:                             {Code: model.Malformed, Row: 1, Line: 1},
		`[{"Size":1}{"Size":1}]`:                     {Code: model.Malformed, Row: 2, Line: 1},
		`[{"Size":1}] x`:                             {Code: model.Malformed, Line: 1},
		`[{"Size":[1]}]`:                             {Code: model.Invalid, Row: 1, Line: 1},
		`[{"Size":1,"Size":2}]`:                      {Code: model.Invalid, Row: 1, Line: 1, Node: "Size"},
		`[{},{"Town":null,"Szie":1,"Paid":true}]`:    {Code: model.UnknownNode, Row: 2, Line: 1, Column: "Szie", Node: "Size"},
		`{"Size":1}`:                                 {Code: model.Invalid, Detail: "list of objects"},
		`{"data":[]}`:                                {Code: model.Invalid, Detail: "columns"},
		`{"columns":["Size","Paid"],"data":[[1]]}`:   {Code: model.Malformed, Row: 1, Detail: "1 cells"},
		`{"columns":["Size"],"data":[[1],[1,2]]}`:    {Code: model.Malformed, Row: 2},
		`{"columns":["Size"],"data":[],"data":[[]]}`: {Code: model.Malformed},
	} {
		t.Run(body, func(t *testing.T) {
			_, _, err := loadRows(shop(t), sourceOf(jsonType, body), Options{})
			expectError(t, err, want)
		})
	}
}

func FuzzJSON(f *testing.F) {
	for _, body := range jsonBodies {
		f.Add(body, uint8(5))
	}
	network, options := shop(f), Options{UnknownMissing: true, Ignore: []string{"x"}}
	f.Fuzz(func(t *testing.T, body string, chunk uint8) {
		want, _, wantErr := loadRows(network, sourceOf(jsonType, body), options)
		expectCleanEnd(t, wantErr)
		if body != "" && body[0] < 0xFE {
			valid := jsontext.Value(strings.TrimPrefix(body, "\uFEFF")).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
			if wantErr == nil && !valid {
				t.Fatal("invalid JSON was read")
			}
		}
		defer withChunks(int(chunk) + 1)()
		if got, _, err := loadRows(network, sourceOf(jsonType, body), options); !slices.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("in pieces, got %q and %v; whole, %q and %v", got, err, want, wantErr)
		}
	})
}

func TestKeysAreBoundAfreshWhenTheirMeaningChanges(t *testing.T) {
	network := shop(t)
	for range 10 {
		expectRows(t, network, sourceOf(jsonType, `[{"Size":2}]`), Options{}, "?|2|?")
		expectRows(t, network, sourceOf(jsonType, `[{"Size":2}]`), Options{Targets: []int{1}}, "?|?|?")
		for range 2 {
			summary := expectRows(t, network, sourceOf(jsonType, `[{"Size":2,"Town":"","Paid":true,"x":1}]`), Options{}, "?|2|true")
			if !slices.Equal(summary.IgnoredColumns, []string{"x"}) {
				t.Fatalf("ignored %q", summary.IgnoredColumns)
			}
		}
	}
}
