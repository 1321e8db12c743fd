package discover

import (
	"context"
	"math"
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

// spellDates reports whether numbers, their gaps aside, all read like 202401, 20240131 or 20240131123000.
// At most one in eight of any run of measurements would.
func spellDates(ctx context.Context, numbers []float64) bool {
	for _, number := range paced(ctx, numbers) {
		if !math.IsNaN(number) && !spellsMonth(number) && !spellsDay(number) && !spellsSecond(number) {
			return false
		}
	}
	return true
}

func spellsMonth(number float64) bool {
	month := math.Mod(number, 100)
	return number > 1900_00 && number < 2100_00 && month >= 1 && month <= 12 && month == math.Trunc(month)
}

func spellsDay(number float64) bool {
	day := math.Mod(number, 100)
	return spellsMonth(math.Floor(number/100)) && day >= 1 && day <= 31 && day == math.Trunc(day)
}

func spellsSecond(number float64) bool {
	clock := math.Mod(number, 1e6)
	return spellsDay(math.Floor(number/1e6)) && clock < 24_00_00 && math.Mod(clock, 1e4) < 60_00 &&
		math.Mod(clock, 100) < 60
}
