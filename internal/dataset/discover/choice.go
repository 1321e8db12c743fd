package discover

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// Choice says what is to become of a column: so many quantile bins, bins between cuts, or else a state for each value.
type Choice struct {
	Column string
	Bins   int
	Cuts   []float64
}

func (c *Choice) binned() bool { return c != nil && (c.Bins != 0 || c.Cuts != nil) }

// option names the parameter that gives such a choice.
func (c *Choice) option() string {
	switch {
	case c.Bins != 0:
		return "bin"
	case c.Cuts != nil:
		return "cuts"
	}
	return "states"
}

func (c *Choice) problem() *model.Error {
	if c.Bins != 0 && c.Bins < 2 || max(c.Bins, len(c.Cuts)+1) > model.MaxStates {
		return refuse(c.Column, "cannot have so many bins; ask for 2 to %d", model.MaxStates)
	}
	for i, cut := range c.Cuts {
		if math.IsNaN(cut) || math.IsInf(cut, 0) || i > 0 && cut <= c.Cuts[i-1] {
			return refuse(c.Column, "cannot be cut at %v; cuts must be finite and rising", cut)
		}
	}
	return nil
}

// refuse returns an error whose detail goes on from the column's name.
func refuse(column, format string, args ...any) *model.Error {
	err := model.Errorf(model.Invalid, "the column %s %s", model.Quote(column), fmt.Sprintf(format, args...))
	err.Column = column
	return err
}

// together makes one error of those that are not nil. Its place is that of the first.
func together(problems []*model.Error) error {
	const spelledOut = 10
	problems = slices.DeleteFunc(problems, func(problem *model.Error) bool { return problem == nil })
	if len(problems) == 0 {
		return nil
	}
	var details, others []string
	for i, problem := range problems {
		if i < spelledOut {
			details = append(details, problem.Detail)
		} else {
			others = append(others, model.Quote(problem.Column))
		}
	}
	if others != nil {
		details = append(details, "these columns are refused too: "+strings.Join(others, ", "))
	}
	all := *problems[0]
	all.Detail = strings.Join(details, ". And ")
	return &all
}

func (d *discovery) checkOptions() error {
	if c := d.options.Case; c != "" && c != "fold" && c != "keep" {
		return model.Errorf(model.Invalid, `"case" is %s; use "fold" or "keep"`, model.Quote(c))
	}
	var problems []*model.Error
	var names []string
	named := map[string]string{} // the option, by model.Canonical
	for _, name := range d.options.Read.Ignore {
		named[model.Canonical(name)] = "ignore"
	}
	for _, choice := range d.options.Choices {
		if other, found := named[model.Canonical(choice.Column)]; found {
			problems = append(problems, refuse(choice.Column, "is named by %q and again by %q; name it once",
				other, choice.option()))
		}
		named[model.Canonical(choice.Column)] = choice.option()
		names = append(names, choice.Column)
		problems = append(problems, choice.problem())
	}
	d.chosen = model.NewNames(names)
	return together(problems)
}

// findTarget returns nil if no column is to be predicted.
func (d *discovery) findTarget() (*column, error) {
	if d.options.Target == "" {
		return nil, nil
	}
	names := make([]string, len(d.columns))
	for i, c := range d.columns {
		names[i] = c.name
	}
	if i, found := model.NewNames(names).Find(d.options.Target); found {
		return d.columns[i], nil
	}
	return nil, refuse(d.options.Target, `is the "target", but is not there, or is ignored or the weight; `+
		"the columns are %s", model.QuoteList(names))
}

// refusal names every column that cannot be used as it is, or as it was asked for.
func (d *discovery) refusal() error {
	var problems []*model.Error
	applied := map[*Choice]bool{}
	for _, c := range d.columns {
		problems = append(problems, c.problem)
		applied[c.choice] = true
	}
	for i := range d.options.Choices {
		if choice := &d.options.Choices[i]; !applied[choice] {
			problems = append(problems, refuse(choice.Column,
				"is named by %q, but is not there; add the column, or correct the name", choice.option()))
		}
	}
	return together(problems)
}
