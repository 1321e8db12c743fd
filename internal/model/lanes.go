package model

import "encoding/binary"

// AddScaled adds scale × states to as many sums, four in each word. No sum may pass 16 bits.
//
//go:noinline
func AddScaled(sums []uint16, states []State, scale int) {
	to, from, factor := BytesOf(sums), BytesOf(states[:len(sums)]), uint64(scale)
	order := binary.NativeEndian
	for len(to) > 32 && len(from) > 32 {
		order.PutUint64(to, order.Uint64(to)+order.Uint64(from)*factor)
		order.PutUint64(to[8:], order.Uint64(to[8:])+order.Uint64(from[8:])*factor)
		order.PutUint64(to[16:], order.Uint64(to[16:])+order.Uint64(from[16:])*factor)
		order.PutUint64(to[24:], order.Uint64(to[24:])+order.Uint64(from[24:])*factor)
		to, from = to[32:], from[32:]
	}
	for len(to) >= 8 && len(from) >= 8 {
		order.PutUint64(to, order.Uint64(to)+order.Uint64(from)*factor)
		to, from = to[8:], from[8:]
	}
	for i := len(sums) &^ 3; i < len(sums); i++ {
		sums[i] += states[i] * uint16(scale)
	}
}
