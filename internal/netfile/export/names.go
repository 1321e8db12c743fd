package export

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Signature is a comment at the top of each export, with a version. In a file that has it,
// a label is the true name of a node without a NameKey, and the escapes of escape are in force.
const Signature = "bayesd-export-1"

// The attributes in which exports keep what their format has no place for.
const (
	NameKey       = "bayesd_name" // of a node whose label is its title
	TitleKey      = "bayesd_title"
	CutsKey       = "bayesd_cuts"
	FixedKey      = "bayesd_fixed"
	FixedLaterKey = "bayesd_fixed_later" // the table of the steps after the first
	OriginKey     = "bayesd_origin"      // of Hugin's coordinates, as a position
)

// naming is a format's rule for identifiers: an ASCII letter, then letters, digits and underscores.
type naming struct {
	longest  int      // 0: no limit
	integers bool     // a plain whole number is legal too
	reserved []string // in lower case
}

var (
	identifier   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
	plainInteger = regexp.MustCompile(`^(0|[1-9][0-9]{0,8})$`)
	illegalRun   = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	comparisons  = strings.NewReplacer("<=", "le_", ">=", "ge_", "<", "lt_", ">", "gt_")
)

func (n naming) allows(name string) bool {
	if n.integers && plainInteger.MatchString(name) {
		return true
	}
	return identifier.MatchString(name) && (n.longest == 0 || len(name) <= n.longest) &&
		!slices.Contains(n.reserved, strings.ToLower(name))
}

// identifiers maps distinct names to distinct identifiers. Legal names stay as
// they are. The others become like no other, even in another letter case.
func (n naming) identifiers(names []string) []string {
	ids := make([]string, len(names))
	taken := make(map[string]bool, len(names))
	for i, name := range names {
		if n.allows(name) {
			ids[i], taken[strings.ToLower(name)] = name, true
		}
	}
	serial := 1 // never goes back, so that many like names cost no more than few
	for i, name := range names {
		if ids[i] != "" {
			continue
		}
		stem := stemOf(name)
		id := n.join(stem, "")
		for taken[strings.ToLower(id)] || !n.allows(id) {
			serial++
			id = n.join(stem, "_"+strconv.Itoa(serial))
		}
		ids[i], taken[strings.ToLower(id)] = id, true
	}
	return ids
}

// stemOf returns an identifier that resembles a name.
func stemOf(name string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(name))
	stem := strings.Trim(illegalRun.ReplaceAllString(comparisons.Replace(unaccented), "_"), "_")
	if !identifier.MatchString(stem) {
		return "x" + stem
	}
	return stem
}

func (n naming) join(stem, suffix string) string {
	if n.longest > 0 {
		stem = stem[:min(len(stem), n.longest-len(suffix))]
	}
	return stem + suffix
}

var escapeCode = regexp.MustCompile(`\^[0-9A-F]{2}`)

// escape writes ^ and two hexadecimal digits for each byte of a character that
// could not come back: one of unsafe, a control character, a space at either
// end, or a ^ that looks like an escape. A / in unsafe means one that begins a comment.
func escape(text, unsafe string) string {
	var escaped strings.Builder
	for i, r := range text {
		character := string(r)
		rest := text[min(i+len(character), len(text)):]
		needed := strings.ContainsRune(unsafe, r) &&
			(r != '/' || strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "*")) ||
			unicode.IsControl(r) || r >= unicode.ReplacementChar && r <= 0xFFFF ||
			unicode.IsSpace(r) && (i == 0 || rest == "") ||
			r == '^' && escapeCode.MatchString(text[i:min(i+3, len(text))])
		if !needed {
			escaped.WriteString(character)
			continue
		}
		for _, b := range []byte(character) {
			fmt.Fprintf(&escaped, "^%02X", b)
		}
	}
	return escaped.String()
}

// escapeEachLine escapes a text's lines, then applies a format's own escapes, and joins them with a backslash and an n.
func escapeEachLine(text, unsafe string, own *strings.Replacer) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = own.Replace(escape(line, unsafe))
	}
	return strings.Join(lines, `\n`)
}

// Unescape undoes the escapes of an export.
func Unescape(text string) string {
	return escapeCode.ReplaceAllStringFunc(text, func(code string) string {
		b, _ := strconv.ParseUint(code[1:], 16, 8)
		return string([]byte{byte(b)})
	})
}
