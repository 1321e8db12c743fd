package model

import (
	"math"
	"slices"
	"unicode/utf8"
)

// checkAnnotations refuses texts and positions that JSON cannot hold, and that could therefore not be stored.
func (d *Definition) checkAnnotations() error {
	broken := func(text string) bool { return !utf8.ValidString(text) }
	if broken(d.Title) || broken(d.Description) {
		return Errorf(Invalid, "the model's title or description is not UTF-8; give the text's charset")
	}
	for i := range d.Nodes {
		node := &d.Nodes[i]
		if broken(node.Name) || broken(node.Title) || broken(node.Description) || slices.ContainsFunc(node.States, broken) {
			return Errorf(Invalid, "the name, title, description or a state of node %s is not UTF-8; give the text's charset",
				Quote(node.Name))
		}
		if node.Position != nil && !isPoint(node.Position) {
			return NodeErrorf(Invalid, node.Name, `its "position" must be two finite numbers, as in [120, 40]`)
		}
	}
	return nil
}

func isPoint(position Row) bool {
	return len(position) == 2 && math.Abs(position[0]) <= math.MaxFloat64 && math.Abs(position[1]) <= math.MaxFloat64
}
