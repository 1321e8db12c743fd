package discover

import (
	"regexp"
	"strings"
)

// quantity is a number, which may have a bound before it and a unit after it.
var quantity = regexp.MustCompile(`^[<>≤≥~(+−-]? ?\d[\d., ]*\D{0,8}$`)

// dateOrTime takes no two small numbers for a date, since ranges and versions look so.
var dateOrTime = func() *regexp.Regexp {
	const (
		day     = `(0?[1-9]|[12]\d|3[01])`
		ordinal = day + `(\.|st|nd|rd|th)?`
		month   = `(0?[1-9]|1[0-2])`
		year    = `[12]\d{3}`
		anyYear = `(` + year + `|\d\d)`
		named   = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|` +
			`nov(ember)?|dec(ember)?)\.?`
		weekday = `((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?`
		zone    = `(z|utc|gmt|[a-z]{1,3}t)?([+-]\d\d(:?\d\d)?)?`
		time    = `([01]?\d|2[0-4]):[0-5]\d(:[0-6]\d([.,]\d+)?)? ?([ap]m)? ?` + zone
	)
	date := strings.Join([]string{
		year + `[-/.]` + month + `[-/.]` + day,
		year + `[年년] ?` + month + `[月월]( ?` + day + `[日일])?`,
		year + `[-/](0[1-9]|1[0-2])|(0[1-9]|1[0-2])/` + year,
		year + `[- ]?(w[0-5]\d|q[1-4])|q[1-4][- ]` + year,
		day + `[-/.] ?` + day + `[-/.] ?` + year,
		day + `/` + day + `/\d\d|\d\d\.\d\d\.\d\d|[0-3]\d-[0-3]\d-\d\d`,
		ordinal + `[-/ ]?` + named + `(,?[-/ ]?` + anyYear + `)?`,
		ordinal + `[- ](de )?\pL{3,10}\.?[- ](de )?(19|20)\d\d`, // in any language
		named + `[- ]` + anyYear,
		named + ` +` + ordinal + `(,? (` + time + ` ?)?` + year + `)?`,
		year + `[- ]` + named + `([- ]` + day + `)?`,
	}, "|")
	return regexp.MustCompile(`(?i)^(` + weekday + `(` + date + `)((t|:|,? )` + time + `)?|` + time + `)$`)
}()
