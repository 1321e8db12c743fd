package scan

import (
	"iter"
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/decimal"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	Word   Kind = iota // a name or a number
	space              // only a class of bytes
	Quoted             // its text is what the quotes hold
	Mark               // one byte of punctuation
	end
)

// Token is a piece of a text format.
type Token struct {
	Kind      Kind
	Text      string
	At, After int // byte offsets in the source
}

// IsMark reports whether the token is the given punctuation.
func (t Token) IsMark(text string) bool { return t.Kind == Mark && t.Text == text }

// Syntax is what the text formats' tokens differ in.
type Syntax struct {
	classes [256]Kind
	passed  [256]bool // by Skip
	comment string    // begins a comment to the end of the line; "//" also allows /* */
	escapes bool      // a backslash escapes within quotes
}

// NewSyntax takes the bytes that are marks, and what Syntax holds.
func NewSyntax(marks, comment string, escapes bool) *Syntax {
	s := &Syntax{comment: comment, escapes: escapes}
	for _, c := range []byte(" \t\r\n\f\v\x1a") {
		s.classes[c] = space
	}
	for _, c := range []byte(marks) {
		s.classes[c] = Mark
	}
	s.classes['"'] = Quoted
	for c, class := range s.classes {
		s.passed[c] = (class == Word || class == space || c == ',') && byte(c) != comment[0]
	}
	return s
}

// Lexer is a position in a source. A copy goes on from there by itself, which
// is how a table is put aside until its size is known.
type Lexer struct {
	*Source
	syntax *Syntax
	Token  Token

	number    float64 // that the last word begins with
	numberEnd int     // after that number
}

// NewLexer returns a lexer at the first token.
func NewLexer(source *Source, syntax *Syntax) *Lexer {
	l := &Lexer{Source: source, syntax: syntax}
	l.Seek(0)
	return l
}

// Seek makes the first token from an offset on the current one.
func (l *Lexer) Seek(at int) {
	l.Pace()
	text := l.Text
	for at < len(text) && l.OK() {
		class := l.syntax.classes[text[at]]
		switch {
		case class == space:
			at++
		case strings.HasPrefix(text[at:], noBreakSpace):
			at += len(noBreakSpace)
		case l.commentAt(at):
			at = l.afterComment(at)
		case class == Quoted:
			l.scanQuoted(at)
			return
		default:
			after := at + 1
			if class == Word {
				var length int
				l.number, length = decimal.Prefix(text[at:])
				l.numberEnd = at + length
				after = l.afterWord(max(after, l.numberEnd))
			}
			l.Token = Token{class, text[at:after], at, after}
			return
		}
	}
	l.Token = Token{Kind: end, At: len(text), After: len(text)}
}

// noBreakSpace comes with text that was copied from a web page.
const noBreakSpace = "\u00A0"

func (l *Lexer) afterWord(at int) int {
	text, classes, comment := l.Text, &l.syntax.classes, l.syntax.comment[0]
	for ; at < len(text); at++ {
		c := text[at]
		if classes[c] != Word || c == comment && l.commentAt(at) || c == noBreakSpace[0] &&
			strings.HasPrefix(text[at:], noBreakSpace) {
			break
		}
	}
	return at
}

func (l *Lexer) commentAt(at int) bool {
	comment := l.syntax.comment
	return l.Text[at] == comment[0] &&
		(len(comment) == 1 || at+1 < len(l.Text) && (l.Text[at+1] == '/' || l.Text[at+1] == '*'))
}

func (l *Lexer) afterComment(at int) int {
	if !strings.HasPrefix(l.Text[at:], "/*") {
		return at + len(firstLine(l.Text[at:]))
	}
	length := strings.Index(l.Text[at+2:], "*/")
	if length < 0 {
		l.Malformed(at, "a comment begins here, and no */ ends it")
	}
	return at + length + len("/**/")
}

func firstLine(text string) string {
	if length := strings.IndexAny(text, "\r\n"); length >= 0 {
		return text[:length]
	}
	return text
}

func (l *Lexer) scanQuoted(at int) {
	for i := at + 1; i < len(l.Text); i++ {
		if l.Text[i] == '\\' && l.syntax.escapes {
			i++
		} else if l.Text[i] == '"' {
			l.Token = Token{Quoted, l.Text[at+1 : i], at, i + 1}
			if l.syntax.escapes {
				l.Token.Text = unbackslash(l.Token.Text)
			}
			return
		}
	}
	l.Malformed(at, "a quotation begins here, and no quote ends it")
	l.Seek(at)
}

// unbackslash resolves escapes, and joins a line that ends in a backslash to the next, less its indentation.
func unbackslash(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(text, `\`)
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		if i := strings.IndexByte(`"\nt`, rest[0]); i >= 0 {
			plain.WriteByte("\"\\\n\t"[i])
			text = rest[1:]
		} else if rest[0] == '\r' || rest[0] == '\n' {
			text = strings.TrimLeft(rest, "\r\n\t")
		} else {
			plain.WriteByte('\\')
			text = rest
		}
	}
}

// Take returns the current token and moves to the next.
func (l *Lexer) Take() Token {
	taken := l.Token
	l.Seek(taken.After)
	return taken
}

// Skip takes the current token, and may pass over words and commas after it, even to the middle of one.
func (l *Lexer) Skip() {
	const mostBytes = 1 << 10 // so that the tokens still set the pace
	at, passed := l.Token.After, &l.syntax.passed
	for last := min(at+mostBytes, len(l.Text)); at < last && passed[l.Text[at]]; {
		at++
	}
	l.Seek(at)
}

// AtEnd reports whether the text has ended, or a fault has been found.
func (l *Lexer) AtEnd() bool { return l.Token.Kind == end || !l.OK() }

// Is reports whether the current token is a mark, or a keyword in any letter case.
func (l *Lexer) Is(text string) bool {
	return l.Token.Kind != Quoted && len(l.Token.Text) == len(text) && strings.EqualFold(l.Token.Text, text)
}

// Accept takes the current token if it is the given one.
func (l *Lexer) Accept(text string) bool {
	found := l.Is(text)
	if found {
		l.Take()
	}
	return found
}

// Expect takes the given token, or records a fault.
func (l *Lexer) Expect(text string) {
	if !l.Accept(text) {
		l.Expected(strconv.Quote(text))
	}
}

// Expected records that the current token is not what the grammar needs.
func (l *Lexer) Expected(what string) {
	if l.Token.Kind == end {
		l.Malformed(l.Token.At, "expected %s, but the file ends", what)
	} else {
		l.Malformed(l.Token.At, "expected %s, but found %s", what, model.Quote(l.Token.Text))
	}
}

// Until is the condition of a loop that ends by taking the given mark.
func (l *Lexer) Until(closing string) bool {
	if l.AtEnd() {
		l.Expected(strconv.Quote(closing))
		return false
	}
	return !l.Accept(closing)
}

// Name takes a word or a quotation.
func (l *Lexer) Name(what string) string {
	if l.Token.Kind != Word && l.Token.Kind != Quoted {
		l.Expected(what)
	}
	return l.Take().Text
}

// Number takes a finite number.
func (l *Lexer) Number() float64 {
	number, ok := l.number, true
	if l.Token.Kind != Word || l.Token.After != l.numberEnd {
		number, ok = model.ParseNumber(l.Token.Text)
	}
	if !ok {
		l.Expected("a number")
	}
	l.Take()
	return number
}

// AppendRun takes some plain numbers, each with its comma or a space, as long as another follows
// and the list is shorter than most. It is quicker than taking them as tokens.
func (l *Lexer) AppendRun(numbers []float64, most int) []float64 {
	const longestRun = 32 // so that the tokens still set the pace
	text, at := l.Text, l.Token.At
	for range min(longestRun, most-len(numbers)) {
		number, length := decimal.Prefix(text[at:])
		next := at + length
		if next < len(text) && text[next] == ',' {
			next++
		}
		for next < len(text) && l.syntax.classes[text[next]] == space {
			next++
		}
		if length == 0 || next == at+length || next == len(text) || text[next]-'0' > 9 {
			break
		}
		numbers, at = append(numbers, number), next
	}
	if at > l.Token.At {
		l.Seek(at)
	}
	return numbers
}

// Count takes a whole number that is not negative.
func (l *Lexer) Count(what string) int {
	count, err := strconv.Atoi(l.Token.Text)
	if err != nil || count < 0 {
		l.Expected(what)
		return 0
	}
	l.Take()
	return count
}

// group yields before each token that is not a bracket, with its depth, from an opening
// bracket to the one that closes it. The loop's body must take at least that token.
func (l *Lexer) group() iter.Seq[int] {
	return func(yield func(int) bool) {
		var closers []string
		for l.OK() {
			switch t := l.Token; {
			case t.IsMark("("):
				closers = append(closers, ")")
				l.checkDepth(l.Take().At, len(closers))
			case t.IsMark("{"):
				closers = append(closers, "}")
				l.checkDepth(l.Take().At, len(closers))
			case t.IsMark(")") || t.IsMark("}") || t.Kind == end:
				l.Expect(closers[len(closers)-1])
				closers = closers[:len(closers)-1]
				if len(closers) == 0 {
					return
				}
			case !yield(len(closers)):
				return
			}
		}
	}
}

// SkipValue passes over all up to and with the next semicolon outside brackets, or a block in braces.
func (l *Lexer) SkipValue() {
	for l.Until(";") {
		switch block := l.Is("{"); {
		case block || l.Is("("):
			for range l.group() {
				l.Skip()
			}
			if block {
				l.Accept(";")
				return
			}
		case l.Is(")") || l.Is("}") || l.Is("="):
			l.Expected(`";"`)
		default:
			l.Take()
		}
	}
}

// Items yields, with its depth, before each item of a value: one token or
// nested lists, with or without commas. The loop's body must take the item.
func (l *Lexer) Items() iter.Seq[int] {
	return func(yield func(int) bool) {
		if !l.Is("(") {
			yield(0)
			return
		}
		for depth := range l.group() {
			if !l.Accept(",") && !yield(depth) {
				return
			}
		}
	}
}
