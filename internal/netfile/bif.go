package netfile

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// Square brackets are no marks, because bare state names hold them.
var bifSyntax = scan.NewSyntax("{}();,|", "//", false)

// bifReader reads the Bayesian Interchange Format.
type bifReader struct {
	*scan.Lexer
	draft  *draft
	tokens []scan.Token // reused by tokensUntil
	names  []string     // reused by list
}

func readBIF(d *draft) {
	r := &bifReader{Lexer: scan.NewLexer(&d.Source, bifSyntax), draft: d}
	for !r.AtEnd() {
		switch at := r.Token.At; {
		case r.Accept("network"):
			for r.tokensUntil("{"); r.Until("}"); {
				d.noteProperty(r.property())
			}
		case r.Accept("variable"):
			r.variable(at)
		case r.Accept("probability"):
			r.probability(at)
		case !r.Accept(";"):
			r.Expected(`"network", "variable" or "probability"`)
		}
	}
}

var bifStatement = regexp.MustCompile(`^[ \t]*((property|type|table|default)\s|[(}])`)

// propertyLength measures free text up to a semicolon outside quotes. Some
// programs leave that out, so it also ends before a line that begins a statement.
func propertyLength(text string) int {
	for i := 0; i < len(text); i++ {
		switch rest := text[i+1:]; text[i] {
		case ';':
			return i
		case '"':
			if length := strings.IndexAny(rest, "\"\r\n"); length >= 0 && rest[length] == '"' {
				i += length + 1
			}
		case '\r', '\n':
			if bifStatement.MatchString(rest[:min(len(rest), 100)]) {
				return i
			}
		}
	}
	return len(text)
}

// property takes a property and returns its first word and the rest.
func (r *bifReader) property() (key, value string) {
	if !r.Is("property") {
		r.Expected(`"property" or "}"`)
		return "", ""
	}
	rest := r.Text[r.Token.After:]
	length := propertyLength(rest)
	r.Seek(r.Token.After + length)
	r.Accept(";")
	return splitProperty(rest[:length])
}

func (r *bifReader) variable(at int) {
	node := draftNode{at: at, name: r.join(r.tokensUntil("{"))}
	for r.Until("}") {
		if r.Accept("type") {
			r.variableType(&node)
			continue
		}
		key, value := r.property()
		if key == "state_label" {
			node.stateLabels = append(node.stateLabels, value)
		}
		node.noteProperty(key, value)
	}
	r.draft.declare(node)
}

var bifDiscrete = regexp.MustCompile(`^(?i:discrete)\s*\[\s*(\d+)\s*\]\s*=?$`)

func (r *bifReader) variableType(node *draftNode) {
	at := r.Token.At
	if r.Is("continuous") {
		r.RefuseKind(at, node.name, "continuous")
	}
	match := bifDiscrete.FindStringSubmatch(r.join(r.tokensUntil("{")))
	if match == nil || node.states != nil {
		r.Malformed(at, "expected one type for the variable, as in discrete [ 2 ] { yes, no };")
		return
	}
	count, _ := strconv.Atoi(match[1]) // the largest int if it overflows
	node.states = r.draft.nameStates(at, node.name, count, r.list(r.tokensUntil("}"), count))
	r.Accept(";")
}

// maxTokens is more than the longest list of states or row of numbers needs.
const maxTokens = 16 * model.MaxStates

// tokensUntil takes the tokens of one statement up to and with a mark, and returns those before it.
func (r *bifReader) tokensUntil(closing string) []scan.Token {
	r.tokens = r.tokens[:0]
	for r.Until(closing) {
		if t := r.Token; t.IsMark(";") || t.IsMark("{") || t.IsMark("}") || len(r.tokens) > maxTokens {
			r.Expected(strconv.Quote(closing))
		}
		r.tokens = append(r.tokens, r.Take())
	}
	return r.tokens
}

// join returns the name that some tokens spell together.
func (r *bifReader) join(tokens []scan.Token) string {
	switch len(tokens) {
	case 0:
		return ""
	case 1:
		return tokens[0].Text
	}
	return r.Text[tokens[0].At:tokens[len(tokens)-1].After]
}

// list returns the names between commas, which may hold spaces and parentheses,
// if there are count of them. Otherwise commas are optional and each token is a name.
func (r *bifReader) list(tokens []scan.Token, count int) []string {
	r.names = r.names[:0]
	for part := range splitTokens(tokens) {
		r.names = append(r.names, r.join(part))
	}
	if len(r.names) != count {
		r.names = appendTexts(r.names[:0], tokens)
	}
	return r.names
}

// splitTokens yields the runs of tokens between commas and bars.
func splitTokens(tokens []scan.Token) iter.Seq[[]scan.Token] {
	return func(yield func([]scan.Token) bool) {
		start := 0
		for i := range len(tokens) + 1 {
			if i < len(tokens) && !tokens[i].IsMark(",") && !tokens[i].IsMark("|") {
				continue
			}
			if i > start && !yield(tokens[start:i]) {
				return
			}
			start = i + 1
		}
	}
}

func appendTexts(texts []string, tokens []scan.Token) []string {
	for _, t := range tokens {
		if !t.IsMark(",") {
			texts = append(texts, t.Text)
		}
	}
	return texts
}

func (r *bifReader) probability(at int) {
	r.Expect("(")
	head := r.tokensUntil("{")
	if len(head) < 2 || !head[len(head)-1].IsMark(")") {
		r.Malformed(at, "expected probability ( child | parent, parent ) {")
		return
	}
	var names []string
	for part := range splitTokens(head[:len(head)-1]) {
		if name := r.join(part); r.draft.byName[name] != nil {
			names = append(names, name)
		} else {
			names = appendTexts(names, part)
		}
	}
	if len(names) == 0 {
		r.Malformed(at, "expected the name of a variable after probability (")
		return
	}
	body := *r.Lexer
	r.draft.relate(family{at, names[0], names[1:], func(t *table) {
		*r.Lexer = body
		r.table(t)
	}})
	for atStatement := true; r.Until("}"); {
		switch {
		case atStatement && r.Is("property"):
			r.property()
		case r.Token.IsMark("{"):
			r.Expected(`"}" before this block`)
		case r.Accept(";"):
			atStatement = true
		default:
			atStatement = false
			r.Skip()
		}
	}
}

func (r *bifReader) table(t *table) {
	var row []float64
	for r.Until("}") {
		switch at := r.Token.At; {
		case r.Accept("("):
			states := r.rowLabel(len(t.parents()))
			row = t.numbersOf(r.Lexer, row[:0])
			t.setRow(at, t.rowNamed(at, states), row)
		case r.Accept("table"):
			t.setChildSlowest(at, t.numbersOf(r.Lexer, nil))
		case r.Accept("default"):
			t.setDefault(at, t.numbersOf(r.Lexer, nil))
		case r.Is("property"):
			if key, value := r.property(); key == "function" {
				t.refuseFunction(at, value)
			}
		case !r.Accept(";"):
			r.Expected(`a row, "table" or "default"`)
		}
	}
	t.finishRows()
}

// rowLabel takes the states before a row's numbers. As a state may hold a
// parenthesis, the label ends at the first one that a number follows.
func (r *bifReader) rowLabel(count int) []string {
	r.tokens = r.tokens[:0]
	for {
		if r.AtEnd() || r.Token.IsMark(";") || r.Token.IsMark("}") || len(r.tokens) > maxTokens {
			r.Expected(`")" and the numbers of the row`)
			return nil
		}
		t := r.Take()
		if t.IsMark(")") && r.Token.Kind == scan.Word && strings.IndexByte("0123456789.+-", r.Token.Text[0]) >= 0 {
			return r.list(r.tokens, count)
		}
		r.tokens = append(r.tokens, t)
	}
}
