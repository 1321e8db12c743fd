package netfile

import (
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

var uaiSyntax = scan.NewSyntax("", "#", false)

// readUAI reads the format of the UAI competitions: the variables' sizes, each
// function's scope with the child last, and then each function's table.
func readUAI(d *draft) {
	l := scan.NewLexer(&d.Source, uaiSyntax)
	if l.Is("MARKOV") {
		d.Fail(l.Token.At, model.Errorf(model.Invalid,
			"this is a Markov network, and only Bayesian networks can be imported, which begin with BAYES"))
	}
	l.Expect("BAYES")
	at := l.Token.At
	variables := l.Count("the number of variables")
	d.checkNodeCount(at, variables)
	for i := 0; i < variables && d.OK(); i++ {
		at, name := l.Token.At, strconv.Itoa(i)
		d.declare(draftNode{at: at, name: name,
			states: d.nameStates(at, name, l.Count("the number of states of each variable"))})
	}
	at = l.Token.At
	if functions := l.Count("the number of functions"); functions != variables {
		d.Fail(at, model.Errorf(model.Invalid,
			"there are %d functions, but a Bayesian network has one for each of its %d variables", functions, variables))
	}
	for i := 0; i < variables && d.OK(); i++ {
		uaiScope(d, l)
	}
	for i := 0; i < variables && d.OK(); i++ {
		uaiTable(l, &d.families[i])
	}
	if !l.AtEnd() {
		l.Expected("the end of the file after the last table")
	}
}

func uaiScope(d *draft, l *scan.Lexer) {
	f := family{at: l.Token.At}
	size, after := l.Count("the size of a scope"), 0
	if size == 0 || size > len(d.nodes) {
		d.Malformed(f.at, "a scope has %d variables; it must have from 1 to %d", size, len(d.nodes))
	}
	for i := 0; i < size && d.OK(); i++ {
		if i > 0 {
			f.parents = append(f.parents, f.child)
		}
		after = l.Token.After
		f.child = strconv.Itoa(l.Count("the index of a variable"))
	}
	if size > 2 && strings.HasPrefix(d.Text[after:], "   # ") {
		f.read = refuseAGrUM // it alone puts a node's name after each scope like this
	}
	d.relate(f)
}

func uaiTable(l *scan.Lexer, f *family) {
	at := l.Token.At
	count := l.Count("the number of entries in a table")
	if body := *l; f.read == nil {
		f.read = func(t *table) {
			if t.hasLength(at, "its table", count, t.size()) {
				cells := make([]float64, count)
				for i := range cells {
					cells[i] = body.Number()
				}
				t.set(at, cells)
			}
		}
	}
	for i := 0; i < count && l.OK(); i++ {
		l.Name("a number")
	}
}

// refuseAGrUM refuses a table with several parents in a UAI or XDSL file of aGrUM's.
// Version 2.3.2 writes the first parent fastest, against both formats.
func refuseAGrUM(t *table) {
	t.refusef(t.at, "aGrUM wrote this file, and its order of rows in this format is not the standard one; "+
		"save the network as BIF or NET, %s", structureAdvice)
}
