package output

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/bayesd/bayesd/internal/model"
)

// Labels is the names of a network as JSON strings, with their quotes.
type Labels struct {
	Nodes  [][]byte
	States [][][]byte // by node and state
}

var jsonLabels = model.Derivation[*Labels]{Build: func(n *model.Network) *Labels {
	labels := &Labels{Nodes: make([][]byte, len(n.Nodes)), States: make([][][]byte, len(n.Nodes))}
	for i, node := range n.Nodes {
		labels.Nodes[i] = slices.Clip(appendJSONString(nil, node.Name))
		for _, state := range node.States {
			labels.States[i] = append(labels.States[i], slices.Clip(appendJSONString(nil, state)))
		}
	}
	return labels
}}

// JSONLabels returns the labels of a network, which must not be modified.
func JSONLabels(network *model.Network) *Labels { return jsonLabels.Of(network) }

func appendJSONString[Text string | []byte](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it fails only on what is not UTF-8, and still writes valid JSON
	return dst
}

// appendCSVCell writes text so that every dialect reads it back, and no spreadsheet evaluates it.
func appendCSVCell(dst []byte, text string) []byte {
	quoted := strings.HasPrefix(text, " ") || strings.HasPrefix(text, "\uFEFF")
	for i := 0; i < len(text) && !quoted; i++ {
		c := text[i]
		quoted = c < ' ' || c == ',' || c == ';' || c == '"'
	}
	if quoted {
		dst = append(dst, '"')
		text = strings.ReplaceAll(text, `"`, `""`)
	}
	if model.NeedsGuard(text) {
		dst = append(dst, '\'')
	}
	dst = append(dst, text...)
	if quoted {
		dst = append(dst, '"')
	}
	return dst
}

func csvLine(cells []string) (line []byte) {
	for _, cell := range cells {
		line = appendCSVCell(line, cell)
		line = append(line, ',')
	}
	return closeWith(line, '\n')
}

// closeWith replaces the comma after the last cell or member.
func closeWith(dst []byte, end byte) []byte {
	dst[len(dst)-1] = end
	return dst
}
