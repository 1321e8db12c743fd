package api

import (
	"testing"
	"time"

	"github.com/bayesd/bayesd/internal/api/wire"
)

func TestNegotiate(t *testing.T) {
	for accept, want := range map[string]string{
		"":                                     mediaJSON,
		"*/*":                                  mediaJSON,
		"Text/CSV; charset=utf-8":              mediaCSV,
		"text/*":                               mediaCSV,
		"*/*, text/csv":                        mediaCSV,
		"text/csv;q=0.5, application/x-ndjson": mediaNDJSON,
		"application/json;q=0, application/*":  mediaNDJSON,
		"text/html, *; q=.2, */*; q=.2":        mediaJSON,
		"image/png":                            "",
		"*/*;q=0":                              "",
	} {
		got, err := negotiate([]string{accept}, []string{mediaJSON, mediaCSV, mediaNDJSON})
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v; want %q", accept, got, err, want)
		}
	}
}

func TestPrefer(t *testing.T) {
	for prefer, seconds := range map[string]time.Duration{
		"": 5, "wait=30": 30, `Wait = "7"; x=y`: 7, "wait=0": 0, "respond-async": 0, "respond-async, wait=2": 2,
		"wait=soon": 5, "wait=-1": 5, "wait=18446744073709551615": 100, "return=minimal": 5,
	} {
		if got := wire.Or(preferredWait([]string{prefer}, 100), 5*time.Second); got != seconds*time.Second {
			t.Errorf("%q waits %v, want %d s", prefer, got, seconds)
		}
	}
}
