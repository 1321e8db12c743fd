package api

import "testing"

func TestOriginsAreSpelledAsBrowsersDo(t *testing.T) {
	for text, want := range map[string]Origin{
		"https://App.Example.com/":    "https://app.example.com",
		"https://app.example.com:443": "https://app.example.com",
		"http://app.example.com:443":  "http://app.example.com:443",
		"http://[::1]:3000":           "http://[::1]:3000",

		"*": "", "null": "", "app.example.com": "", "https://*.example.com": "", "ftp://example.com": "",
		"https://example.com/bayesd": "", "https://me@example.com": "", "https://example.com?a": "", "https://": "",
	} {
		var got Origin
		if err := got.UnmarshalText([]byte(text)); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %q, %v", text, got, err)
		}
	}
}
