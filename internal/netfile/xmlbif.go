package netfile

import (
	"cmp"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// readXMLBIF reads XMLBIF 0.3, and the older dialect with VALUE and PROBABILITY.
func readXMLBIF(d *draft) {
	scan.ReadXML(&d.Source, "BIF", func(x *scan.XML, _ scan.Element) {
		for network := range x.Children() {
			if network.Name != "network" {
				continue
			}
			if len(d.nodes) > 0 {
				x.Malformed(network.At, "a second NETWORK begins here; a file must hold one")
			}
			for e := range x.Children() {
				switch e.Name {
				case "property":
					d.noteProperty(splitProperty(x.Remark()))
				case "variable":
					xmlbifVariable(d, x, e)
				case "definition", "probability":
					xmlbifDefinition(d, x, e)
				}
			}
		}
	})
}

func xmlbifVariable(d *draft, x *scan.XML, variable scan.Element) {
	node, kind := draftNode{at: variable.At}, variable.Attribute("type")
	for e := range x.Children() {
		switch e.Name {
		case "name":
			node.name = x.Content()
		case "type":
			kind = cmp.Or(kind, x.Content())
		case "property":
			node.noteProperty(splitProperty(x.Remark()))
		case "outcome", "value":
			node.states = append(node.states, x.Content())
			d.checkStateCount(e.At, node.name, len(node.states))
		}
	}
	switch strings.ToLower(kind) {
	case "", "nature", "chance", "discrete":
	case "decision", "utility":
		node.kind = model.Kind(strings.ToLower(kind))
	default:
		d.RefuseKind(node.at, node.name, kind)
	}
	d.declare(node)
}

// xmlbifPart is a TABLE, a DEFAULT or an ENTRY.
type xmlbifPart struct {
	scan.Element
	states  []string
	numbers *xmlList
}

func xmlbifDefinition(d *draft, x *scan.XML, definition scan.Element) {
	f := family{at: definition.At}
	var parts []xmlbifPart
	for e := range x.Children() {
		switch e.Name {
		case "for":
			if f.child != "" {
				x.Malformed(e.At, "expected one FOR: a table is for one variable")
			}
			f.child = x.Content()
		case "given":
			f.parents = append(f.parents, x.Content())
			d.checkNodeCount(e.At, len(f.parents))
		case "table":
			parts = append(parts, xmlbifPart{Element: e, numbers: listOf(x, e)})
		case "entry", "default":
			parts = append(parts, xmlbifRow(x, e))
		}
	}
	f.read = func(t *table) {
		for _, part := range parts {
			switch numbers := part.numbers.numbers(t, t.size()); {
			case part.Name == "entry":
				t.setRow(part.At, t.rowNamed(part.At, part.states), numbers)
			case part.Name == "default":
				t.setDefault(part.At, numbers)
			case definition.Name == "probability":
				t.setChildSlowest(part.At, numbers)
			default:
				t.set(part.At, numbers)
			}
		}
		t.finishRows()
	}
	d.relate(f)
}

func xmlbifRow(x *scan.XML, row scan.Element) xmlbifPart {
	part := xmlbifPart{Element: row}
	for e := range x.Children() {
		switch e.Name {
		case "value":
			part.states = append(part.states, x.Content())
		case "table":
			part.numbers = listOf(x, e)
		}
	}
	return part
}
