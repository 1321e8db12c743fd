package export

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIdentifiersAreLegalAndDistinct(t *testing.T) {
	rule := naming{longest: 8, reserved: []string{"node"}}
	names := []string{"a b", "A_b", "Région", "<5", "12", "Node", "日本", "中国", "much_too_long", "much_too_late"}
	wantTexts(t, rule.identifiers(names),
		"a_b_2", "A_b", "Region", "lt_5", "x12", "Node_3", "x", "x_4", "much_too", "much_t_5")
}

func wantTexts(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEscapesAreUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[aA2F^"/* \n\x00é\x{FFFD}]{1,8}`).Draw(t, "text")
		escaped := escape(text, `"/`)
		if Unescape(escaped) != text || strings.ContainsAny(escaped, "\"\n") || strings.Contains(escaped, "//") {
			t.Fatalf("%q became %q", text, escaped)
		}
	})
	wantTexts(t, []string{escape("x^2 a/b", "/"), escape(" ^22", "")}, "x^2 a/b", "^20^5E22")
}
