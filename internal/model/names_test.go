package model

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestFindTakesTheOneMatchingName(t *testing.T) {
	few := []string{"Yes", "caf\u00e9", "10", "Aa", "AA", "=x", "straße", "9007199254740993"}
	for _, declared := range [][]string{few, append(few, "enough to be indexed")} {
		names := NewNames(declared)
		for text, want := range map[string]int{
			"Yes": 0, " yES\t": 0, "cafe\u0301": 1, "CAFE\u0301": 1, "10.0": 2, "1e1": 2, "+010": 2, "Aa": 3, " AA ": 4,
			"'=x": 5, "STRASSE": 6,
			"9007199254740993.0": 7, "9007199254740992": -1, "aa": -1, "'Yes": -1, "0": -1, "0xA": -1, "1_0": -1, "": -1,
		} {
			if got, found := names.Find(text); found != (want >= 0) || found && got != want {
				t.Errorf("%q gave %d, %v; want %d", text, got, found, want)
			}
		}
	}
}

func TestNumbersShareAKeyExactlyWhenEqual(t *testing.T) {
	number := rapid.StringMatching(`[-+]?([01]{1,2}\.?|[01]{0,2}\.[01]{1,2})([eE][-+]?0?[012])?`)
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(number, 20, 20).Draw(t, "numbers")
		for _, a := range texts {
			for _, b := range texts {
				x, _ := new(big.Rat).SetString(a)
				y, _ := new(big.Rat).SetString(b)
				if (Canonical(a) == Canonical(b)) != (x.Cmp(y) == 0) {
					t.Fatalf("%s and %s have the keys %s and %s", a, b, Canonical(a), Canonical(b))
				}
			}
		}
	})
}

func TestParseNumberTakesOnlyFiniteDecimals(t *testing.T) {
	for _, text := range []string{"", "-", ".", "e", "1e", "NaN", "Inf", "0x10", "1_0", "1,5", " 1", "1e999"} {
		if number, ok := ParseNumber(text); ok {
			t.Errorf("%q gave %v", text, number)
		}
	}
	if number, ok := ParseNumber("-1.5E3"); !ok || number != -1500 {
		t.Errorf("got %v, %v", number, ok)
	}
}

func TestStateOfPrefersStatesToGapsAndBinsToSpellings(t *testing.T) {
	network, err := NewNetwork([]Node{
		{Name: "Plain", States: []string{"NA", "yes", "7"}},
		{Name: "Binned", States: []string{"30", "mid", "high"}, Cuts: []float64{10, 20}},
	}, NoLimits)
	if err != nil {
		t.Fatal(err)
	}
	for node, cells := range []map[string]State{
		{"NA": 0, " NA ": 0, "N/A": Missing, "": Missing, "  ": Missing, " ? ": Missing, "YES": 1, "7.0": 2},
		{"30": 0, "30.0": 2, "9.99": 0, "  10  ": 1, "2e1": 2, "MID": 1, "NaN": Missing},
	} {
		for cell, want := range cells {
			if got, err := network.StateOf(node, cell); got != want || err != nil {
				t.Errorf("%q gave %d, %v; want %d", cell, got, err, want)
			}
		}
	}
	_, err = network.StateOf(0, "1")
	expectFault(t, err, UnknownState, `"NA", "yes", "7"`)
	_, err = network.StateOf(0, "caf\xe9")
	expectFault(t, err, Malformed, "charset")
	_, err = network.NodeNamed("Plane")
	expectFault(t, err, UnknownNode, `"Plain", "Binned"`)
	if node, err := network.NodeNamed(" binned"); node != 1 || err != nil {
		t.Errorf("got %d, %v", node, err)
	}
}
