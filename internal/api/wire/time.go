package wire

import "io"

// ForecastParams asks for the marginals of the steps after each sequence's last.
type ForecastParams struct {
	RowParams
	Target []string `query:"target"`
	Steps  *int     `query:"steps" validate:"omitnil,gte=1"`
}

// ForecastAnswer is the JSON object around forecasts.
type ForecastAnswer struct {
	Stamp
	Reading
}

// Write writes the answer's own members, and then "forecasts", which list writes.
func (a *ForecastAnswer) Write(w io.Writer, list func(w io.Writer) error) error {
	if _, err := w.Write(append(openObject(a), `,"forecasts":`...)); err != nil {
		return err
	}
	if err := list(w); err != nil {
		return err
	}
	_, err := io.WriteString(w, "}")
	return err
}

// UnrollRequest asks for an ordinary model of some steps of a dynamic one.
type UnrollRequest struct {
	Name  string `json:"name" validate:"required"`
	Steps *Count `json:"steps" validate:"required,gte=1"`
}
