package model

import "testing"

func TestBadTuningsAreRefused(t *testing.T) {
	const level, cells = `"levels": [{"parent": 0, "exponent": 1}]`, `[[0, 1], [0, 1], [0, 1]]`
	tuned := func(fields string) string { return `"prior": {"learned": true, "tuning": {` + fields + `}},` }
	for _, c := range [][3]string{
		{tuned(level), "", "belongs to one table"},
		{"", `"prior": {"alpha": 1, "tuning": {` + level + `}},`, `only with "learned"`},
		{"", tuned(`"levels": []`), "one level for each"},
		{"", tuned(`"levels": [{"parent": 1}]`), "one level for each"},
		{"", tuned(`"levels": [{"parent": 0, "exponent": 1e7}]`), "exponents"},
		{"", tuned(level + `, "rows": -1`), "from 0"},
		{"", tuned(level + `, "offsets": ` + cells), "3 rows of 2"},
		{"", tuned(level + `, "offsets": [[0], [0], [0]], "ratios": ` + cells), "3 rows of 2"},
	} {
		_, err := compileChild(c[0], c[1])
		expectFault(t, err, Invalid, c[2])
	}
}
