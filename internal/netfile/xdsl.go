package netfile

import (
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
	"github.com/bayesd/bayesd/internal/netfile/scan"
)

// xdslReader reads the format of GeNIe and SMILE. Submodels only group the
// nodes on the screen: <nodes> lists them all.
type xdslReader struct {
	*scan.XML
	draft      *draft
	sums       []xdslSum
	inPlate    map[string]bool
	fixedLater map[string]bool
}

func readXDSL(d *draft) {
	r := &xdslReader{draft: d, inPlate: map[string]bool{}, fixedLater: map[string]bool{}}
	scan.ReadXML(&d.Source, "smile", func(x *scan.XML, root scan.Element) {
		r.XML, d.id = x, root.Attribute("id")
		for section := range x.Children() {
			for e := range x.Children() {
				switch {
				case section.Name == "nodes":
					r.node(e)
				case section.Name == "dynamic":
					r.laterSteps(e)
				case section.Name == "extensions" && e.Name == "genie":
					r.extension(e)
				}
			}
		}
	})
	if d.OK() {
		r.weighUtilities()
		r.keepStatesOutsideThePlate()
	}
}

// xdslContent is what the element of a node holds.
type xdslContent struct {
	states, stateLabels, parents []string
	lists                        map[string]*xmlList
	properties                   map[string]string
}

func (r *xdslReader) content(name string) xdslContent {
	c := xdslContent{lists: map[string]*xmlList{}, properties: map[string]string{}}
	for e := range r.Children() {
		switch e.Name {
		case "state":
			c.states = append(c.states, e.Attribute("id"))
			c.stateLabels = append(c.stateLabels, e.Attribute("label"))
			r.draft.checkStateCount(e.At, name, len(c.states))
		case "parents":
			for parent := range strings.FieldsSeq(r.Content()) {
				r.draft.checkNodeCount(e.At, len(c.parents))
				if r.OK() {
					c.parents = append(c.parents, parent)
				}
			}
		case "property":
			c.properties[e.Attribute("id")] = r.Remark()
		case "probabilities", "resultingstates", "strengths", "parameters", "utilities", "weights":
			if c.lists[e.Name] != nil {
				r.Malformed(e.At, "<%s> is given twice", e.Name)
			}
			c.lists[e.Name] = listOf(r.XML, e)
		}
	}
	return c
}

// xdslTables is the list that holds the table, by the name of a node's element.
var xdslTables = map[string]string{
	"cpt": "probabilities", "deterministic": "resultingstates", "noisymax": "parameters", "utility": "utilities",
}

// tableReader returns nil if the element has no table.
func (c xdslContent) tableReader(element string, fixed bool) func(*table) {
	list := c.lists[xdslTables[element]]
	switch {
	case list == nil:
		return nil
	case element == "deterministic":
		return func(t *table) { xdslDeterministic(t, list) }
	case element == "noisymax":
		return func(t *table) { xdslNoisyMax(t, list, c.lists["strengths"]) }
	}
	return func(t *table) {
		t.set(list.at, list.numbers(t, t.size()))
		t.definition.Fixed = fixed
	}
}

func (r *xdslReader) node(start scan.Element) {
	node := draftNode{at: start.At, name: start.Attribute("id")}
	switch start.Name {
	case "cpt", "deterministic", "noisymax", "mau":
	case "decision", "utility":
		node.kind = model.Kind(start.Name)
	default:
		r.RefuseKind(node.at, node.name, start.Name)
	}
	r.notePlace(start)
	c := r.content(node.name)
	if start.Name == "mau" {
		r.sums = append(r.sums, xdslSum{node.at, node.name, c.parents, c.lists["weights"]})
		return
	}
	node.trueName, node.stateLabels = c.properties[export.NameKey], c.stateLabels
	node.states = r.draft.nameStates(node.at, node.name, len(c.states), c.states)
	r.fixedLater[node.name] = c.properties[export.FixedLaterKey] == "true"
	r.draft.declare(node)
	r.draft.relate(family{node.at, node.name, c.parents,
		c.tableReader(start.Name, c.properties[export.FixedKey] == "true")})
}

func (r *xdslReader) extension(genie scan.Element) {
	d := r.draft
	if strings.HasPrefix(genie.Attribute("app"), "aGrUM") {
		for i := range d.families {
			if len(d.families[i].parents) > 1 {
				d.families[i].read = refuseAGrUM
			}
		}
	}
	d.label = genie.Attribute("name")
	r.shapes(&d.remarks)
}

// shapes takes in what is drawn in a network or a submodel, and its own comment.
func (r *xdslReader) shapes(own *remarks) {
	for e := range r.Children() {
		switch node := r.draft.byName[e.Attribute("id")]; {
		case e.Name == "submodel":
			r.shapes(new(remarks))
		case e.Name == "node" && node != nil:
			r.shapes(&node.remarks)
		case e.Name == "name":
			own.label = r.Remark()
		case e.Name == "comment":
			own.description = strings.ReplaceAll(r.Remark(), `\n`, "\n")
		case e.Name == "position":
			if box := coordinates(r.Remark(), 4); box != nil {
				own.position = model.Row{(box[0] + box[2]) / 2, (box[1] + box[3]) / 2}
			}
		}
	}
}

func xdslDeterministic(t *table, results *xmlList) {
	var cells []float64
	for name := range strings.FieldsSeq(results.text) {
		t.Pace()
		cells = t.add(cells, t.certain(t.state(results.at, t.node, name))...)
		if !t.OK() {
			return
		}
	}
	t.set(results.at, cells)
	t.definition.Fixed = true
}

// xdslSum is a <mau>: a weighted sum of utility nodes and of earlier sums.
type xdslSum struct {
	at      int
	name    string
	terms   []string
	weights *xmlList
}

// weighUtilities gives each utility node its weight in the total of the nodes that no sum takes in.
func (r *xdslReader) weighUtilities() {
	places := map[string]int{}
	for i, sum := range r.sums {
		places[sum.name] = i
	}
	weights := map[string]float64{}
	for i, sum := range slices.Backward(r.sums) {
		own, taken := weights[sum.name]
		if !taken {
			own = 1
		}
		factors := sum.weights.numbersOf(r.Source, sum.name, len(sum.terms))
		if len(factors) != len(sum.terms) {
			r.Refuse(sum.at, sum.name, "it needs one number in <weights> for each of its %d parents", len(sum.terms))
			return
		}
		for k, term := range sum.terms {
			place, isSum := places[term]
			node := r.draft.byName[term]
			if isUtility := node != nil && node.kind == model.UtilityNode; !isUtility && (!isSum || place >= i) {
				r.Refuse(sum.at, sum.name, "its parent %s is neither a utility node nor an earlier mau", model.Quote(term))
			}
			weights[term] += own * factors[k]
		}
	}
	r.draft.weights = weights
}
