package model

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/bayesd/bayesd/internal/model/decimal"
)

// Names finds a declared name by any of its spellings. It is safe for concurrent use.
type Names struct {
	declared []string
	exact    map[string]int // nil for a few names, which are scanned
	loose    func() looseNames
}

// looseNames maps keys to indexes, or to ambiguous where several names share a key.
type looseNames struct{ canonical, folded map[string]int }

const ambiguous = -1

// NewNames indexes distinct names.
func NewNames(declared []string) *Names {
	names := &Names{declared: declared}
	if len(declared) > 8 {
		names.exact = indexBy(declared, func(name string) string { return name })
	}
	names.loose = sync.OnceValue(func() looseNames {
		return looseNames{indexBy(declared, Canonical), indexBy(declared, Folded)}
	})
	return names
}

func indexBy(names []string, key func(string) string) map[string]int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		k := key(name)
		if _, taken := index[k]; taken {
			i = ambiguous
		}
		index[k] = i
	}
	return index
}

// Exact returns the index of the name that equals text.
func (n *Names) Exact(text string) (int, bool) {
	if n.exact != nil {
		i, found := n.exact[text]
		return i, found
	}
	i := slices.Index(n.declared, text)
	return i, i >= 0
}

// Find returns the index of the name that equals text, or else of the one name
// that it matches apart from surrounding space, normal form, the spelling of a
// number or date, letter case, or the quote that guards a spreadsheet formula.
func (n *Names) Find(text string) (int, bool) {
	if i, found := n.find(text); found {
		return i, true
	}
	if rest, guarded := strings.CutPrefix(text, "'"); guarded && StartsLikeFormula(rest) {
		return n.find(rest)
	}
	return 0, false
}

func (n *Names) find(text string) (int, bool) {
	if i, found := n.Exact(text); found {
		return i, true
	}
	loose := n.loose()
	i, found := loose.canonical[Canonical(text)]
	if !found {
		i, found = loose.folded[Folded(text)]
	}
	return i, found && i != ambiguous
}

// StartsLikeFormula reports whether a spreadsheet might evaluate a cell that holds text.
func StartsLikeFormula(text string) bool {
	return text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0
}

// NeedsGuard reports whether text begins like a formula, and is neither a number nor nothing but signs.
func NeedsGuard(text string) bool {
	if !StartsLikeFormula(text) || strings.Trim(text, "+-") == "" {
		return false
	}
	_, isNumber := ParseNumber(text)
	return !isNumber
}

// Tidy drops what is no part of a name or state: surrounding space, and the quote that guards a formula.
func Tidy(text string) string {
	if rest, guarded := strings.CutPrefix(text, "'"); guarded && NeedsGuard(rest) {
		text = rest
	}
	return norm.NFC.String(PlainDate(strings.TrimSpace(text)))
}

// Canonical returns a key that is equal for texts that differ only in
// surrounding space, Unicode normal form or the spelling of a number or date.
func Canonical(text string) string {
	text = strings.TrimSpace(text)
	if number, ok := canonicalNumber(text); ok {
		return number
	}
	return norm.NFC.String(PlainDate(text))
}

var dateAndTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?(?:Z|\+00:00)?$`)

// PlainDate respells an ISO 8601 time, local or in UTC, as "2024-01-31 12:30:00", and one
// at midnight as "2024-01-31". It leaves other text as it is.
func PlainDate(text string) string {
	if len(text) < len("2024-01-31 12:30") || text[4] != '-' {
		return text
	}
	parts := dateAndTime.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	fraction := strings.TrimSuffix(strings.TrimRight(parts[4], "0"), ".")
	clock := parts[2] + cmp.Or(parts[3], ":00") + fraction
	if clock == "00:00:00" {
		return parts[1]
	}
	return parts[1] + " " + clock
}

// Folded is Canonical, and also disregards letter case.
func Folded(text string) string {
	return norm.NFC.String(cases.Fold().String(Canonical(text)))
}

// canonicalNumber spells a decimal number as digits and an exponent. It works
// on the digits, because long identifiers would collide as floats.
func canonicalNumber(text string) (string, bool) {
	if _, ok := ParseNumber(text); !ok {
		return "", false
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(strings.TrimLeft(text, "+-")), "e")
	exponent, _ := strconv.Atoi(power) // 0 where there is none
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0", true
	}
	exponent += len(digits) - len(significant) - len(fraction)
	if text[0] == '-' {
		significant = "-" + significant
	}
	return significant + "e" + strconv.Itoa(exponent), true
}

// ParseNumber reads a finite decimal number such as "-1.5e3", and none of the
// other spellings that Go knows.
func ParseNumber(text string) (float64, bool) {
	if number, length := decimal.Prefix(text); length == len(text) {
		return number, length > 0
	}
	for i := range len(text) {
		if !decimal.IsOfNumber(text[i]) {
			return 0, false
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// IsGap reports whether text is one of the spellings of a missing value, apart from surrounding space.
func IsGap(text string) bool {
	text = strings.TrimSpace(text)
	switch text {
	case "nan", "n/a", "<NA>", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
		"#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#GETTING_DATA", "#PYTHON!", "#ERROR!":
		return true
	}
	return isPlainGap(text)
}

// isPlainGap accepts the spellings of a gap that are never taken for another spelling of a state.
func isPlainGap(text string) bool {
	switch text {
	case "", "NA", "N/A", "NaN", "NULL", "null", "?", "*":
		return true
	}
	return false
}

type networkNames struct {
	nodes, utilities *Names
	states           []*Names
}

func (n *Network) indexNames() networkNames {
	all, count := n.AllNames(), len(n.Nodes)
	index := networkNames{nodes: NewNames(all[:count]), utilities: NewNames(all[count:]), states: make([]*Names, count)}
	for i := range n.Nodes {
		index.states[i] = NewNames(n.Nodes[i].States)
	}
	return index
}

// FindNode returns the node that name matches, by the rules of Names.Find.
func (n *Network) FindNode(name string) (int, bool) { return n.names().nodes.Find(name) }

// NodeNamed is FindNode with an UnknownNode error, or Invalid for a utility node.
func (n *Network) NodeNamed(name string) (int, error) {
	if node, found := n.FindNode(name); found {
		return node, nil
	}
	if n.IsUtility(name) {
		return 0, NodeErrorf(Invalid, name, "it is a utility node, which has no states or table; "+
			"its expected value comes from deciding")
	}
	err := Errorf(UnknownNode, "there is no node %s; the nodes are %s", Quote(name), QuoteList(n.NodeNames()[:n.Tables()]))
	err.Node = name
	return 0, err
}

// Declares reports whether text is exactly one of a node's states.
func (n *Network) Declares(node int, text string) bool {
	_, found := n.names().states[node].Exact(text)
	return found
}

// StateOf returns the state that a cell of data or evidence stands for, or
// Missing. A declared state comes first, then a plain gap, a number's bin, another
// spelling of a state, and the other gaps. The error is UnknownState, or
// Malformed for text that is not UTF-8.
func (n *Network) StateOf(node int, cell string) (State, error) {
	states, declared := n.names().states[node], &n.Nodes[node]
	if state, found := states.Exact(cell); found {
		return State(state), nil
	}
	if isPlainGap(cell) {
		return Missing, nil
	}
	trimmed := strings.TrimSpace(cell)
	if len(declared.Cuts) > 0 {
		if number, ok := ParseNumber(trimmed); ok {
			return Bin(declared.Cuts, number), nil
		}
	}
	if !utf8.ValidString(cell) {
		return Missing, NodeErrorf(Malformed, declared.Name,
			"%s is not UTF-8; %s", Quote(cell), CharsetAdvice).SettledBy("charset")
	}
	if state, found := states.Find(cell); found {
		return State(state), nil
	}
	if IsGap(trimmed) {
		return Missing, nil
	}
	numbers := ""
	if len(declared.Cuts) > 0 {
		numbers = ", nor a number such as 2.5"
	}
	return Missing, NodeErrorf(UnknownState, declared.Name, "%s is not one of its states, which are %s%s",
		Quote(strings.Clone(cell)), QuoteList(declared.States), numbers)
}

// CharsetAdvice ends a message about text that is not UTF-8.
const CharsetAdvice = "save the file as UTF-8, or name its charset in the Content-Type, " +
	`as in "; charset=windows-1252"`

// Bin returns the bin of a number among rising cuts. Each bin includes its lower end.
func Bin(cuts []float64, number float64) State {
	return State(sort.Search(len(cuts), func(i int) bool { return cuts[i] > number }))
}
