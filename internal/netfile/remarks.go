package netfile

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/netfile/export"
)

// remarks is what a file says of a node, or of the network, for people to read.
// None of it can make a file invalid.
type remarks struct {
	label       string // a title; in an export without trueName, the node's name
	trueName    string // of a node that has a title, in an export
	title       string // where a format has a place for it beside the label
	description string
	position    model.Row
}

// noteProperty takes in a property of BIF or XMLBIF, if it is one of the remarks.
func (r *remarks) noteProperty(key, value string) {
	switch strings.ToLower(key) {
	case "label":
		r.label = value
	case "title":
		r.title = value
	case "description":
		r.description = value
	case "position":
		r.position = coordinates(value, 2)
	}
}

var propertyParts = regexp.MustCompile(`(?s)^"?(\w*)[\s\pZ=]*(.*)`)

// splitProperty returns the first word of a property of BIF or XMLBIF, and the rest without its quotes.
func splitProperty(text string) (key, value string) {
	match := propertyParts.FindStringSubmatch(strings.TrimSpace(text))
	return match[1], strings.Trim(match[2], `"`)
}

// coordinates returns the numbers of a list, in or out of parentheses, or nil unless there are so many.
func coordinates(text string, count int) (numbers model.Row) {
	text, _, _ = strings.Cut(text, ";")
	for item := range strings.FieldsFuncSeq(text,
		func(r rune) bool { return r <= ' ' || strings.ContainsRune("(),", r) }) {
		number, ok := model.ParseNumber(item)
		if !ok || len(numbers) == count || math.Abs(number) > farthest {
			return nil
		}
		numbers = append(numbers, number)
	}
	if len(numbers) < count {
		return nil
	}
	return numbers
}

// farthest is a coordinate that no sum of a few can take past what a float holds.
const farthest = 1e300

// texts returns the title and the description of what has the given identifier. A label that only repeats it is none.
func (d *draft) texts(r *remarks, id string) (title, description string) {
	title = r.title
	if r.trueName != "" || r.label != id {
		title = cmp.Or(title, r.label)
	}
	return d.prose(title), d.prose(r.description)
}

// prose returns a copy of a text in which bytes that are not of the charset have been replaced.
func (d *draft) prose(text string) string {
	if d.exported {
		text = export.Unescape(text)
	}
	return strings.Clone(strings.ToValidUTF8(text, string(utf8.RuneError)))
}
