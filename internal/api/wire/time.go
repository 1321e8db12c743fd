package wire

// ForecastParams asks for the marginals of the steps after each sequence's last.
type ForecastParams struct {
	RowParams
	Target []string `query:"target"`
	Steps  *int     `query:"steps" validate:"omitnil,gte=1"`
}

// UnrollRequest asks for an ordinary model of some steps of a dynamic one.
type UnrollRequest struct {
	Name  string `json:"name" validate:"required"`
	Steps *Count `json:"steps" validate:"required,gte=1"`
}
