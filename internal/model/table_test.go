package model

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
)

// Each text is a right one with a few pieces replaced.
func TestTablesAreReadAsListsOfRowsAre(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"", " \n", ",", ":", "[", "]", "[]", "[3]", "[3,4]", "{}", "null", `"1"`, "0", "01", "-2", "1.", "1e999", "2E+2", "-",
	})
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			pieces := strings.Fields(`{"T" : [ [ 0.25 , 7.5e-1 ] , [ 1 , 0 ] , [ 1e-40 , 1 ] ] , "U":[[5]] }`)
			for range rapid.IntRange(0, 3).Draw(t, "changes") {
				pieces[rapid.IntRange(1, len(pieces)-1).Draw(t, "place")] = piece.Draw(t, "piece")
			}
			text := []byte(strings.Join(pieces, ""))
			var got struct{ T, U Table }
			var want struct{ T, U []Row }
			err, wantErr := json.Unmarshal(text, &got), json.Unmarshal(text, &want)
			if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual([]Row(got.T), want.T) {
				t.Fatalf("%s is read as %v (%v), not as %v (%v)", text, got, err, want, wantErr)
			}
		}
	})
}
