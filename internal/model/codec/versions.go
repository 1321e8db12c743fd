package codec

import (
	"maps"
	"slices"
)

// EncodeVersions returns the last versions of deleted names. The names are
// sorted, and each is written as what it shares with the one before, then the rest.
func EncodeVersions(versions map[string]int64) []byte {
	var e encoder
	previous := ""
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		shared := 0
		for shared < min(len(name), len(previous)) && name[shared] == previous[shared] {
			shared++
		}
		e.integer(int64(shared))
		e.integer(int64(len(name) - shared))
		e.bytes = append(e.bytes, name[shared:]...)
		e.integer(versions[name])
		previous = name
	}
	return e.bytes
}

// DecodeVersions reads what EncodeVersions wrote.
func DecodeVersions(data []byte) (map[string]int64, error) {
	d := decoder{bytes: data}
	versions := map[string]int64{}
	for name := ""; len(d.bytes) > 0; {
		shared := d.below(len(name) + 1)
		name = name[:shared] + string(d.text())
		versions[name] = d.integer()
	}
	return versions, d.err
}
