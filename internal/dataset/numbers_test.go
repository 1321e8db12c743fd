package dataset

import "testing"

func TestAmountsOfMoneyAreNumbers(t *testing.T) {
	for _, c := range []struct {
		text         string
		decimalComma bool
		want         float64
	}{
		{"$12.50", false, 12.5},
		{"$0", false, 0},
		{" -£3 ", false, -3},
		{"$-3", false, -3},
		{"($1,250.75)", false, -1250.75},
		{"$1,250", false, 1250},
		{"−7.5", false, -7.5},
		{"12,50\u00A0€", true, 12.5},
		{"1,659 €", true, 1.659},
		{"-1.250,50 €", true, -1250.5},
	} {
		reader := numberReader{decimalComma: c.decimalComma}
		if got, ok, err := reader.parse(c.text); !ok || err != nil || got != c.want {
			t.Errorf("%q: got %v, %v, %v; want %v", c.text, got, ok, err, c.want)
		}
	}
	for _, text := range []string{"$$", "$5-$10", "$5k", "$5+", "<$5", "12%", "(5)", "$1.2.3", "50¢"} {
		if got, ok, _ := new(numberReader).parse(text); ok {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
