package netfile

import (
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

var dscSyntax = scan.NewSyntax("{}()[];,|:=", "//", true)

// dscReader reads Microsoft's belief network format, as MSBN, GeNIe and bnlearn write it.
type dscReader struct {
	*scan.Lexer
	draft *draft
}

func readDSC(d *draft) {
	r := dscReader{scan.NewLexer(&d.Source, dscSyntax), d}
	if !r.Is("network") && r.Token.Kind == scan.Word {
		r.Take() // "belief" or "diagnostic"
	}
	r.Expect("network")
	if !r.Is("node") && r.Token.Kind != scan.Mark {
		r.Take()
	}
	for !r.AtEnd() {
		switch at := r.Token.At; {
		case r.Accept("node"):
			r.node(at)
		case r.Accept("probability"):
			r.probability(at)
		case r.Is("{") || r.Accept("properties"):
			r.SkipValue()
		case !r.Accept(";"):
			r.Expected(`"node" or "probability"`)
		}
	}
}

func (r dscReader) acceptAssignment() { _ = r.Accept(":") || r.Accept("=") || r.Accept("is") }

func (r dscReader) node(at int) {
	node := draftNode{at: at, name: r.Name("the name of a node")}
	for r.Expect("{"); r.Until("}"); {
		attribute := strings.ToLower(r.Name("an attribute"))
		r.acceptAssignment()
		if attribute == "type" {
			r.nodeType(&node)
			continue
		}
		value := r.Token
		r.SkipValue()
		switch attribute {
		case "name":
			node.label = value.Text
		case export.NameKey:
			node.trueName = value.Text
		case "position":
			node.position = coordinates(r.Text[value.At:r.Token.At], 2)
		}
	}
	r.draft.declare(node)
}

func (r dscReader) nodeType(node *draftNode) {
	if !r.Accept("discrete") {
		r.RefuseKind(node.at, node.name, r.Name(`"discrete"`))
	}
	r.Expect("[")
	count := r.Count("the number of states")
	r.Expect("]")
	r.acceptAssignment()
	var states []string
	if r.Accept("{") {
		for r.Until("}") {
			states = append(states, r.Name("the name of a state"))
			r.draft.checkStateCount(node.at, node.name, len(states))
			r.Accept(",")
		}
	}
	r.Accept(";")
	node.states = r.draft.nameStates(node.at, node.name, count, states)
}

func (r dscReader) probability(at int) {
	f := r.draft.family(r.Lexer, at)
	body := *r.Lexer
	f.read = func(t *table) { dscReader{&body, r.draft}.table(t) }
	r.draft.relate(f)
	if !r.Is("{") && !r.Is(";") {
		r.Expected(`"{"`)
	}
	r.SkipValue()
}

func (r dscReader) table(t *table) {
	var row []float64
	for open := r.Accept("{"); open && r.Until("}"); {
		switch at := r.Token.At; {
		case r.Accept("("):
			index := r.rowIndex(t)
			r.acceptAssignment()
			row = t.numbersOf(r.Lexer, row[:0])
			t.setRow(at, index, row)
		case r.Accept("default"):
			r.acceptAssignment()
			t.setDefault(at, t.numbersOf(r.Lexer, nil))
		case r.Accept("function"):
			r.acceptAssignment()
			t.refuseFunction(at, r.Token.Text)
		case len(t.parents()) == 0:
			t.set(at, t.numbersOf(r.Lexer, nil))
		default:
			r.Expected("the indexes of a row, as in (0, 1)")
		}
	}
	t.finishRows()
}

// rowIndex takes the index, or the quoted name, of each parent's state.
func (r dscReader) rowIndex(t *table) (row int) {
	for _, parent := range t.parents() {
		at, arity, state := r.Token.At, t.network.Arity(parent), 0
		if r.Token.Kind == scan.Quoted {
			state = t.state(at, parent, r.Take().Text)
		} else {
			state = r.Count("an index for each parent")
		}
		if state >= arity {
			name := t.network.Nodes[parent].Name
			t.refusef(at, "a row has the index %d, but those of %s run from 0 to %d", state, model.Quote(name), arity-1)
			return 0
		}
		row = row*arity + state
		r.Accept(",")
	}
	r.Expect(")")
	return row
}
