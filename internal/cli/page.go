package cli

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// page lays out text for a terminal. Consecutive rows form a table.
type page struct{ *tabwriter.Writer }

func newPage(out io.Writer) *page { return &page{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (p *page) row(cells ...string) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = printable(cell)
	}
	fmt.Fprintln(p, strings.Join(shown, "\t"))
}

func (p *page) linef(format string, args ...any) { p.row(fmt.Sprintf(format, args...)) }

// printable escapes what a terminal would obey and not show.
func printable(text string) string {
	var shown strings.Builder
	for _, letter := range text {
		if unicode.IsControl(letter) || unicode.Is(unicode.Bidi_Control, letter) {
			shown.WriteString(strings.Trim(strconv.QuoteRune(letter), "'"))
		} else {
			shown.WriteRune(letter)
		}
	}
	return shown.String()
}

// rounded shows three decimals, or two digits of what would then look like 0.
func rounded(number float64) string {
	if number != 0 && math.Abs(number) < 0.0005 {
		return strconv.FormatFloat(number, 'e', 1, 64)
	}
	return strconv.FormatFloat(number, 'f', 3, 64)
}

// figure shows a number that may not exist.
func figure(number *float64) string {
	if number == nil {
		return "-"
	}
	return rounded(*number)
}

// bar shows a share from 0 to 1.
func bar(share float64) string {
	const width = 20
	full := int(math.Round(width * min(max(share, 0), 1)))
	return strings.Repeat("█", full) + strings.Repeat("·", width-full)
}

// progressLine is one line of a terminal, which is written over.
type progressLine struct {
	out     io.Writer
	visible bool
	width   int
}

func (l *progressLine) show(what string, share float64) {
	if l.visible {
		line := fmt.Sprintf("%s %s %3.0f%%", printable(what), bar(share), 100*share)
		l.width = len([]rune(line))
		fmt.Fprint(l.out, "\r", line)
	}
}

func (l *progressLine) erase() {
	if l.width > 0 {
		fmt.Fprint(l.out, "\r", strings.Repeat(" ", l.width), "\r")
	}
}
