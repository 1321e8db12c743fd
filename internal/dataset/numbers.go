package dataset

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/bayesd/bayesd/internal/dataset/table"
	"github.com/bayesd/bayesd/internal/model"
)

var (
	commaNumber    = regexp.MustCompile(`^\s*[+-]?\d+,\d+([eE][+-]?\d+)?\s*$`)
	thousandsComma = regexp.MustCompile(`^\s*[+-]?[1-9]\d{0,2},\d{3}\s*$`)
	thousandsPoint = regexp.MustCompile(`^\s*[+-]?[1-9]\d{0,2}\.\d{3}\s*$`)

	// These numbers have their thousands separated, and can be read in no other way.
	commaGroups   = regexp.MustCompile(`^\s*[+-]?[1-9]\d{0,2}(,\d{3})+(,\d{3}|\.\d+)\s*$`)
	pointGroups   = regexp.MustCompile(`^\s*[+-]?[1-9]\d{0,2}(\.\d{3})+,\d+\s*$`)
	spaceGroups   = regexp.MustCompile(`^\s*[+-]?[1-9]\d{0,2}(([\x{A0}\x{202F}'’]\d{3})+([.,]\d+)?|( \d{3})+[.,]\d+)\s*$`)
	withoutSpaces = strings.NewReplacer("\u00A0", "", "\u202F", "", "'", "", "’", "", " ", "", ",", ".")

	// money has a currency sign at either end. A minus or parentheses make it negative.
	money = regexp.MustCompile(`^\s*(?:-?\p{Sc}\p{Zs}*-?\d[\d.,]*|\(\p{Sc}\d[\d.,]*\)|-?\d[\d.,\p{Zs}]*[$€£¥₽])\s*$`)
)

// numberReader reads the numbers of one body, and refuses those whose comma or point
// may separate thousands. It is safe for concurrent use.
type numberReader struct {
	decimalComma  bool        // as in a file of semicolons
	decimalPoints atomic.Bool // some number has shown that a point is a decimal mark too

	mutex    sync.Mutex
	doubtful string // a number whose point may separate thousands
}

// withDecimalPoint respells a number that has a decimal comma, and leaves other text as it is.
func (r *numberReader) withDecimalPoint(text string) (string, error) {
	if !strings.Contains(text, ",") || !commaNumber.MatchString(text) {
		return text, nil
	}
	pointed := strings.Replace(text, ",", ".", 1)
	if !r.decimalComma && thousandsComma.MatchString(text) {
		return text, model.Errorf(model.Invalid,
			"the comma in %s may be a decimal comma or separate thousands; write %s or %s",
			model.Quote(text), pointed, strings.Replace(text, ",", "", 1))
	}
	return pointed, nil
}

func (r *numberReader) parse(text string) (number float64, ok bool, err error) {
	r.notePoint(text)
	text, err = r.withDecimalPoint(text)
	if err != nil {
		return 0, false, err
	}
	number, ok = model.ParseNumber(strings.TrimSpace(text))
	if ok || !strings.ContainsAny(text, "0123456789") {
		return number, ok, nil
	}
	if plain := r.withoutCurrency(strings.ReplaceAll(text, "−", "-")); plain != text {
		return r.parse(plain)
	}
	number, ok = model.ParseNumber(strings.TrimSpace(r.ungrouped(text)))
	return number, ok, nil
}

// withoutCurrency respells an amount of money as a plain number, and leaves other text as it is.
func (r *numberReader) withoutCurrency(text string) string {
	if !money.MatchString(text) {
		return text
	}
	amount := strings.TrimFunc(text, func(char rune) bool { return !unicode.IsDigit(char) })
	if !r.decimalComma && thousandsComma.MatchString(amount) { // prices have no three decimals
		amount = strings.Replace(amount, ",", "", 1)
	}
	if strings.ContainsAny(text, "-(") {
		return "-" + amount
	}
	return amount
}

// ungrouped drops thousands separators, but only those that the body cannot have as its decimal mark.
func (r *numberReader) ungrouped(text string) string {
	switch {
	case !r.decimalComma && commaGroups.MatchString(text):
		return strings.ReplaceAll(text, ",", "")
	case r.decimalComma && pointGroups.MatchString(text):
		return strings.Replace(strings.ReplaceAll(text, ".", ""), ",", ".", 1)
	case spaceGroups.MatchString(text):
		return withoutSpaces.Replace(text)
	}
	return text
}

func (r *numberReader) weight(value table.Value) (float64, error) {
	text := cmp.Or(value.Number, string(value.Text))
	if text == "" {
		return 0, model.Errorf(model.Invalid, "the weight is missing; give every row one, such as 1")
	}
	weight, ok, err := r.parse(text)
	if err == nil && (!ok || !model.IsCount(weight)) {
		err = model.Errorf(model.Invalid, "%s is not a weight; give a number from 0 to %g, such as 2.5",
			model.Quote(text), model.MaxCount)
	}
	return weight, err
}

// notePoint records what a number in a file of semicolons says about its points.
// Such files come from places where 1.250 may mean 1250, unless another, like 2.5, rules that out.
func (r *numberReader) notePoint(text string) {
	if !r.decimalComma || r.decimalPoints.Load() || !strings.Contains(text, ".") {
		return
	}
	if !thousandsPoint.MatchString(text) {
		if _, isNumber := model.ParseNumber(strings.TrimSpace(text)); isNumber {
			r.decimalPoints.Store(true)
		}
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.doubtful = max(r.doubtful, text) // the same one whatever the order of the pieces
}

// checkPoints refuses a body in which every point could separate thousands.
func (r *numberReader) checkPoints() error {
	if r.doubtful == "" || r.decimalPoints.Load() {
		return nil
	}
	return model.Errorf(model.Invalid,
		"in a file of semicolons, the point in %s may be a decimal point or separate thousands; write %s or %s",
		model.Quote(r.doubtful), strings.Replace(r.doubtful, ".", ",", 1), strings.Replace(r.doubtful, ".", "", 1))
}
