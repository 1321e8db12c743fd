package wire

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/bayesd/bayesd/internal/model"
)

var validate = func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(fieldName)
	return v
}()

var ruleNames = map[string]string{"gte": "at least", "lte": "at most", "gt": "above", "lt": "below"}

// Check applies the `validate` tags of a request or of its parameters.
func Check[T any](request *T) error {
	err := validate.Struct(request)
	broken, ok := errors.AsType[validator.ValidationErrors](err)
	if !ok {
		return err
	}
	first := broken[0]
	switch first.Tag() {
	case "required":
		return model.Errorf(model.Invalid, "%q is required", first.Field())
	case "oneof":
		return model.Errorf(model.Invalid, "%q is %s, but must be one of %s",
			first.Field(), model.Quote(fmt.Sprint(first.Value())), QuoteAll(strings.Fields(first.Param())))
	}
	return model.Errorf(model.Invalid, "%q is %v, but must be %s %s",
		first.Field(), first.Value(), ruleNames[first.Tag()], first.Param())
}
