package edit

import (
	"slices"

	"github.com/bayesd/bayesd/internal/model"
)

// Replacing turns an edit that creates a model into one that also takes the place of an existing one.
func Replacing(create Edit) Edit {
	return func(*model.Model) (Change, error) { return create(nil) }
}

// Condition says on which versions a change may be made. A nil Condition always holds.
type Condition struct {
	AnyVersion bool // but the model must exist
	Versions   []int64
}

// Check returns PreconditionFailed unless the condition holds for a model, which is nil if there is none.
func (c *Condition) Check(current *model.Model) error {
	switch {
	case c == nil:
		return nil
	case current == nil:
		return model.Errorf(model.PreconditionFailed, "the request is for a version of a model that does not exist")
	case c.AnyVersion || slices.Contains(c.Versions, current.Version):
		return nil
	}
	return model.Errorf(model.PreconditionFailed,
		"the model %s is at version %d, and the request is for another; read the model again, and repeat the request "+
			"for that version if it still applies", model.Quote(current.Name), current.Version)
}

// Guard returns an edit that is made only if the condition holds. One that needs an absent model is still NotFound.
func (c *Condition) Guard(guarded Edit) Edit {
	return func(current *model.Model) (Change, error) {
		unmet := c.Check(current)
		if unmet == nil {
			return guarded(current)
		}
		if current == nil {
			if _, err := guarded(nil); model.CodeOf(err) == model.NotFound {
				return nil, err
			}
		}
		return nil, unmet
	}
}
