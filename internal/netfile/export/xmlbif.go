package export

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

var xmlEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

func xmlEscape(text string) string { return xmlEntities.Replace(escape(text, "")) }

const xmlHead = xml.Header + "<!-- " + Signature + " -->\n"

func writeXMLBIF(w *writer) {
	w.print(xmlHead, "<BIF VERSION=\"0.3\">\n<NETWORK>\n<NAME>", xmlEscape(w.name), "</NAME>\n")
	w.xmlbifProperties("", w.title, w.description, nil)
	for _, node := range w.nodes {
		w.print(`<VARIABLE TYPE="`, cmp.Or(string(node.Kind), "nature"), "\">\n  <NAME>", xmlEscape(node.Name), "</NAME>\n")
		for _, state := range node.States {
			w.print("  <OUTCOME>", xmlEscape(state), "</OUTCOME>\n")
		}
		if node.Kind == model.UtilityNode { // aGrUM needs one
			w.print("  <OUTCOME>0</OUTCOME>\n")
		}
		w.xmlbifProperties("  ", node.Title, node.Description, node.Position)
		w.print("</VARIABLE>\n")
	}
	for _, node := range w.nodes {
		w.print("<DEFINITION>\n  <FOR>", xmlEscape(node.Name), "</FOR>\n")
		for _, parent := range node.table.parents {
			w.print("  <GIVEN>", xmlEscape(w.nodes[parent].Name), "</GIVEN>\n")
		}
		if node.Kind != model.DecisionNode {
			w.print("  <TABLE>")
			w.numbers(node.table.cells, " ")
			w.print("</TABLE>\n")
		}
		w.print("</DEFINITION>\n")
	}
	w.print("</NETWORK>\n</BIF>\n")
}

func (w *writer) xmlbifProperties(indent, title, description string, position model.Row) {
	for _, property := range properties(title, description, position, "") {
		w.print(indent, "<PROPERTY>", xmlEntities.Replace(property), "</PROPERTY>\n")
	}
}
