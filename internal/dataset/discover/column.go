package discover

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bayesd/bayesd/internal/dataset"
	"github.com/bayesd/bayesd/internal/model"
)

const (
	// maxNumberStates is the most distinct numbers that become a state each.
	maxNumberStates = 10
	// A column of numbers may hold maxStrayWords distinct words, such as "unknown", or one in spellingsPerWord.
	maxStrayWords, spellingsPerWord = 3, 8
	// codedNumbers is how many spellings of a column of numbers get a code. Further ones are kept as numbers.
	codedNumbers = 1024
	// maxTextBytes bounds the spellings that are kept of a column that may be skipped.
	maxTextBytes = 8 << 20

	bytesPerCode     = 3 * 2 // twice in a slice that doubles, and once in the block
	bytesPerNumber   = 12    // in a slice that grows by a quarter
	bytesToBin       = 32    // a number, and a copy that is sorted with its weight
	bytesPerSpelling = 128   // beside its text
)

// column is a node in the making.
type column struct {
	name   string
	choice *Choice // or nil

	cells      []model.State // by row: a code, Missing or dataset.Uncoded; in the end, the state
	codes      map[string]model.State
	spellings  []spelling // by code
	textBytes  int
	unreserved int64 // bytes taken since the last reservation
	overflowed bool  // some text got no code

	parsed    int       // spellings that have been read as numbers
	words     int       // among those, the ones that are none
	stray     *stray    // the first of them
	uncoded   []float64 // by row: the number, where the cell is Uncoded
	currency  rune      // of the first amount of money, or 0
	ambiguity string    // about the first number whose comma may separate thousands, or a second currency

	outcome
}

type spelling struct {
	cell   dataset.Cell
	row    int     // the first
	number float64 // NaN until it is parsed, and for a word
}

// stray is a word among numbers.
type stray struct {
	text string
	row  int
}

// mayBeNumbers reports whether what has been seen so far would let the column be binned.
func (c *column) mayBeNumbers() bool {
	return c.choice.binned() || c.choice == nil && c.words <= max(maxStrayWords, len(c.spellings)/spellingsPerWord)
}

func (c *column) code(row int, cell dataset.Cell) (model.State, error) {
	if len(c.spellings) >= codedNumbers && c.mayBeNumbers() {
		if number, ok, err := cell.Number(); ok && err == nil {
			c.noteCurrency(cell.Text)
			c.unreserved += bytesPerNumber * int64(row+1-len(c.uncoded))
			c.uncoded = append(padded(c.uncoded, row, 0), number)
			return dataset.Uncoded, nil
		}
	}
	if code, found := c.codes[cell.Text]; found {
		return code, nil
	}
	if model.IsGap(cell.Text) {
		return model.Missing, nil
	}
	if !utf8.ValidString(cell.Text) {
		return 0, model.Errorf(model.Malformed, "%s is not UTF-8; %s",
			model.Quote(cell.Text), model.CharsetAdvice).SettledBy("charset")
	}
	if len(c.spellings) == model.MaxStates || c.choice == nil && len(c.spellings) > maxLabels &&
		c.textBytes > maxTextBytes {
		c.overflowed = true
		return dataset.Uncoded, nil
	}
	code := model.State(len(c.spellings))
	c.codes[cell.Text] = code
	c.spellings = append(c.spellings, spelling{cell, row, math.NaN()})
	c.textBytes += len(cell.Text)
	c.unreserved += int64(len(cell.Text)) + bytesPerSpelling
	// A few values are labels, and are not refused for what their points and commas may mean.
	if c.choice.binned() || len(c.spellings) > maxNumberStates {
		c.parse()
	}
	return code, nil
}

// parse reads the new spellings as numbers, for as long as the column may be one of numbers.
func (c *column) parse() {
	for ; c.parsed < len(c.spellings) && c.mayBeNumbers(); c.parsed++ {
		s := &c.spellings[c.parsed]
		number, ok, err := s.cell.Number()
		switch {
		case err != nil && c.ambiguity == "":
			c.ambiguity = err.Error()
		case ok:
			s.number = number
			c.noteCurrency(s.cell.Text)
		case err == nil:
			c.words++
			if c.stray == nil {
				c.stray = &stray{strings.TrimSpace(s.cell.Text), s.row}
			}
		}
	}
}

// noteCurrency takes the text of a number.
func (c *column) noteCurrency(text string) {
	for _, sign := range text {
		switch {
		case sign < utf8.RuneSelf && sign != '$' || !unicode.Is(unicode.Sc, sign):
		case c.currency == 0:
			c.currency = sign
		case c.currency != sign && c.ambiguity == "":
			c.ambiguity = fmt.Sprintf("it holds amounts in %c and in %c; convert them to one currency", c.currency, sign)
		}
	}
}

// distinctNumbers counts the coded numbers, and takes each ambiguous one for another.
func (c *column) distinctNumbers() int {
	var numbers []float64
	for _, s := range c.spellings[:c.parsed] {
		if !math.IsNaN(s.number) {
			numbers = append(numbers, s.number)
		}
	}
	ambiguous := c.parsed - c.words - len(numbers)
	slices.Sort(numbers)
	return len(slices.Compact(numbers)) + ambiguous
}

// numbers returns each row's number, NaN where it has none, and how many of those rows hold a word.
func (c *column) numbers(ctx context.Context) (numbers []float64, words int) {
	numbers = padded(slices.Grow(c.uncoded, len(c.cells)-len(c.uncoded)), len(c.cells), 0)
	for row, code := range paced(ctx, c.cells) {
		switch code {
		case dataset.Uncoded:
		case model.Missing:
			numbers[row] = math.NaN()
		default:
			numbers[row] = c.spellings[code].number
			if math.IsNaN(numbers[row]) {
				words++
			}
		}
	}
	return numbers, words
}
