package netfile

import (
	"math"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

var netSyntax = scan.NewSyntax("{}();,|=", "%", true)

// netReader reads Hugin's NET language.
type netReader struct {
	*scan.Lexer
	draft  *draft
	origin model.Row // of the coordinates, if the file gives it
}

func readNET(d *draft) {
	r := &netReader{Lexer: scan.NewLexer(&d.Source, netSyntax), draft: d}
	if r.Accept("class") {
		r.Name("the name of the class")
		for r.Expect("{"); r.Until("}"); {
			r.element()
		}
		if !r.AtEnd() {
			r.Expected("the end of the file after its one class")
		}
	}
	for !r.AtEnd() {
		r.element()
	}
	r.turnPositions()
}

// turnPositions makes y grow downwards. Without an origin, the nodes stay within the same rectangle.
func (r *netReader) turnPositions() {
	var placed []model.Row
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, node := range r.draft.nodes {
		if node.position != nil {
			placed = append(placed, node.position)
			lowest, highest = min(lowest, node.position[1]), max(highest, node.position[1])
		}
	}
	if r.origin == nil {
		r.origin = model.Row{0, lowest + highest}
	}
	for _, position := range placed {
		position[0], position[1] = r.origin[0]+position[0], r.origin[1]-position[1]
	}
}

func (r *netReader) element() {
	at := r.Token.At
	r.Accept("discrete")
	switch kind := strings.ToLower(r.Token.Text); {
	case r.Accept("net"):
		f := r.Fields(nil, []string{"hr_desc", export.TitleKey, export.OriginKey})
		r.draft.title, r.draft.description = f.Text(export.TitleKey), f.Text("hr_desc")
		r.origin = coordinates(f.Text(export.OriginKey), 2)
	case r.Accept("node"):
		r.node(at, model.ChanceNode)
	case r.Accept("decision"), r.Accept("utility"):
		r.node(at, model.Kind(kind))
	case r.Accept("potential"):
		r.potential(at)
	case r.Accept("continuous"), r.Accept("function"), r.Accept("instance"), r.Accept("temporal"):
		r.Accept("node")
		r.RefuseKind(at, r.Name("the name of a node"), kind)
	default: // an attribute of a class
		start := *r.Lexer
		if r.Take().Kind != scan.Word || !r.Accept("=") {
			start.Expected(`"net", "node" or "potential"`)
		}
		if strings.EqualFold(start.Token.Text, "hr_desc") {
			r.draft.description = r.Token.Text
		}
		r.SkipValue()
	}
}

func (r *netReader) node(at int, kind model.Kind) {
	name := r.Name("the name of a node")
	f := r.Fields(
		[]string{"states", "label", "subtype", "state_values", export.CutsKey},
		[]string{"hr_desc", "position", export.NameKey})
	node := draftNode{at: at, name: name, kind: kind}
	node.remarks = remarks{
		label: f.Text("label"), trueName: f.Text(export.NameKey), description: f.Text("hr_desc"),
		position: coordinates(f.Raw("position"), 2),
	}
	for text := range strings.FieldsSeq(f.Text(export.CutsKey)) {
		cut, ok := model.ParseNumber(text)
		node.cuts = append(node.cuts, cut)
		if !ok {
			r.Refuse(at, name, "its bayesd_cuts holds %s; it must list numbers", model.Quote(text))
			break
		}
	}
	var implied []string
	switch subtype := strings.ToLower(f.Text("subtype")); subtype {
	case "boolean":
		implied = []string{"false", "true"}
	case "number":
		implied = levelNames(f.Levels("state_values"), false)
	case "interval":
		ends := f.Levels("state_values")
		implied, node.cuts = levelNames(ends, true), cutsOf(ends)
	}
	states := f.Names("states")
	node.states = r.draft.nameStates(at, name, max(len(states), len(implied)), states, implied)
	r.draft.declare(node)
}

func (r *netReader) potential(at int) {
	family := r.draft.family(r.Lexer, at)
	f := r.Fields([]string{"data", "experience", "model_data"}, nil)
	family.read = func(t *table) {
		switch {
		case f.Has("data"):
			t.set(f["data"].Token.At, netNumbers(t, f["data"]))
		case f.Has("model_data"):
			t.refusef(at, "its table is given only by the expressions of model_data; "+
				"generate the table in Hugin and save again, %s", structureAdvice)
		case t.utilities:
			t.set(at, make([]float64, t.size())) // as in Hugin
		case f.Has("experience"):
			t.set(at, slices.Repeat(t.uniform(), t.rows()))
		default:
			return // Hugin's table is then uniform, as is that of a node with only a prior
		}
		if f.Has("experience") {
			t.setStrength(f["experience"].Token.At, netNumbers(t, f["experience"]))
		}
	}
	r.draft.relate(family)
}

func netNumbers(t *table, value scan.Field) (numbers []float64) {
	for depth := range value.Items() {
		if depth > 0 {
			numbers = value.AppendRun(numbers, t.size())
		}
		numbers = t.add(numbers, value.Number())
	}
	value.Expect(";")
	return numbers
}
