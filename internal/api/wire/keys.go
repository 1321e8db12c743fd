package wire

import (
	"slices"

	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model"
)

// keys is the text before the number of each state of a network, end to end:
//
//	,"Rain":{"false":   ,"true":   ,"Hose":{"off":
type keys struct {
	text   []byte
	starts []int // by state, and one more
	first  []int // by node: the number of its first state
}

// keyPiece is copied at a time, past the key's end, which spares a branch on the length of most.
type keyPiece [16]byte

var stateKeys = model.Derivation[*keys]{Build: func(network *model.Network) *keys {
	k, labels := &keys{starts: []int{0}}, output.JSONLabels(network)
	for node, states := range labels.States {
		k.first = append(k.first, len(k.starts)-1)
		k.text = appendKey(k.text, 1, labels.Nodes[node])
		for state, label := range states {
			k.text = appendKey(k.text, state, label)
			k.starts = append(k.starts, len(k.text))
		}
	}
	k.text = append(k.text, make([]byte, 2*len(keyPiece{}))...)
	return k
}}

func (k *keys) append(dst []byte, state int) []byte {
	const piece = len(keyPiece{})
	key, length := k.text[k.starts[state]:], k.starts[state+1]-k.starts[state]
	if length > 2*piece {
		return append(dst, key[:length]...)
	}
	dst = slices.Grow(dst, 2*piece)
	room := dst[len(dst):][:2*piece]
	*(*keyPiece)(room) = keyPiece(key)
	*(*keyPiece)(room[piece:]) = keyPiece(key[piece:])
	return dst[:len(dst)+length]
}
