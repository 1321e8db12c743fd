// Package splitmix is SplitMix64 (Steele, Lea and Flood, 2014). Unlike the
// generators of math/rand it is inlined, which halves the cost of a simulated cell.
package splitmix

// Source is a generator. Any value is a good seed.
type Source uint64

// Next returns 64 random bits.
func (s *Source) Next() uint64 {
	*s += 0x9e3779b97f4a7c15
	return Scramble(uint64(*s))
}

// Scramble is the generator's output function, a bijection that also serves as a hash.
func Scramble(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
