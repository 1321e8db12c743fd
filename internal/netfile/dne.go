package netfile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

var dneSyntax = scan.NewSyntax("{}();,=", "//", true)

var dneFields = []string{
	"kind", "discrete", "chance", "states", "statetitles", "numstates", "levels", "parents", "delays",
	"probs", "functable", "numcases", "equation", "title",
}

// maxInherited bounds the bytes that a file may have read again through inheritance.
const maxInherited = 32 << 20

// dneReader reads Netica's DNET-1.
type dneReader struct {
	*scan.Lexer
	draft     *draft
	defined   map[string]scan.Fields
	constants map[string]bool
	inherited int // bytes
}

func readDNE(d *draft) {
	r := &dneReader{Lexer: scan.NewLexer(&d.Source, dneSyntax), draft: d, defined: map[string]scan.Fields{},
		constants: map[string]bool{}}
	for r.Is("define") {
		r.statement()
	}
	r.Expect("bnet")
	d.id = r.Name("the name of the network")
	for r.Expect("{"); r.Until("}"); {
		r.statement()
	}
	r.Accept(";")
	if !r.AtEnd() {
		r.Expected("the end of the file after its one bnet")
	}
	for _, f := range d.families {
		if i := slices.IndexFunc(f.parents, func(parent string) bool { return r.constants[parent] }); i >= 0 {
			r.Refuse(f.at, f.child, "its parent %s is a CONSTANT node; make that a nature node, or remove the link",
				model.Quote(f.parents[i]))
		}
	}
}

func (r *dneReader) statement() {
	at := r.Token.At
	template := r.Accept("define")
	if !r.Accept("node") && !r.Accept("param") { // Netica 6 writes a disconnected node as a param
		field := strings.ToLower(r.Name("a node or a field"))
		r.Accept("=")
		switch field {
		case "title":
			r.draft.label = r.Token.Text
		case "comment":
			r.draft.description = r.Token.Text
		}
		r.SkipValue()
		return
	}
	name := r.Name("the name of a node")
	f := r.fieldsWithInherited(name)
	r.Accept(";")
	if template {
		r.defined[name] = f
	} else {
		r.node(at, name, f)
	}
}

// fieldsWithInherited takes "(template, template) { fields }", where the templates are optional.
func (r *dneReader) fieldsWithInherited(node string) scan.Fields {
	at := r.Token.At
	var templates []scan.Fields
	for open := r.Accept("("); open && r.Until(")"); r.Accept(",") {
		name := r.Name("the name of a template")
		if r.defined[name] == nil {
			r.Refuse(at, node, "it inherits from %s, but no \"define node\" before it has that name", model.Quote(name))
		}
		templates = append(templates, r.defined[name])
	}
	f := r.Fields(dneFields, []string{"comment", "visual", "user"})
	for _, name := range dneFields {
		if f.Has(name) {
			continue
		}
		for _, template := range templates {
			if !template.Has(name) {
				continue
			}
			if f.Has(name) && f[name] != template[name] {
				r.Refuse(at, node, "it inherits the field %s from two templates; give the field in the node itself", name)
			}
			f[name] = template[name]
		}
		r.inherited += f[name].Length
	}
	if r.inherited > maxInherited {
		r.Fail(at, model.NodeErrorf(model.TooLarge, node,
			"the nodes inherit more than the limit of %d bytes; save the file without templates", maxInherited))
	}
	return f
}

func (r *dneReader) node(at int, name string, f scan.Fields) {
	node := draftNode{at: at, name: name}
	switch kind := strings.ToLower(f.Text("kind")); kind {
	case "constant", "assume":
		r.constants[name] = true
		return
	case "nature", "":
	case "decision", "utility":
		node.kind = model.Kind(kind)
	default:
		r.RefuseKind(at, name, kind)
	}
	if f.Has("delays") {
		r.checkNoDelays(name, f["delays"])
	}
	n := dneNode{fields: f, levels: f.Levels("levels"), continuous: strings.EqualFold(f.Text("discrete"), "false")}
	node.remarks = remarks{
		label: f.Text("title"), trueName: f.Within("user").Text(export.NameKey), description: f.Text("comment"),
		position: coordinates(f.Within("visual").Raw("center"), 2),
	}
	if node.kind != model.UtilityNode {
		r.states(&node, n)
	}
	r.draft.declare(node)
	r.draft.relate(family{at, name, f.Names("parents"), n.readTable})
}

func (r *dneReader) states(node *draftNode, n dneNode) {
	at, name, f := node.at, node.name, n.fields
	node.stateLabels = f.Names("statetitles")
	if n.continuous {
		node.cuts = cutsOf(n.levels)
		if len(n.levels) < 2 {
			r.RefuseKind(at, name, "continuous")
		}
	}
	states, numbers := f.Names("states"), levelNames(n.levels, n.continuous)
	count := cmp.Or(len(states), len(numbers))
	if declared := f["numstates"]; f.Has("numstates") {
		count = declared.Count("the number of states")
	}
	count = cmp.Or(count, len(node.stateLabels))
	titles := node.stateLabels
	if len(states) > 0 {
		titles = nil
	} else if len(titles) > 0 && len(titles) < count && count <= model.MaxStates { // empty titles at the end are left out
		titles = append(titles, make([]string, count-len(titles))...)
	}
	node.states = r.draft.nameStates(at, name, count, states, titles, numbers)
}

func (r *dneReader) checkNoDelays(node string, delays scan.Field) {
	for range delays.Items() {
		if item := delays.Take(); item.Text != "0" {
			r.Refuse(item.At, node, "it has a time-delay link; expand the dynamic network in Netica and save that")
		}
	}
}
