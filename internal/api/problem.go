package api

import (
	"errors"
	"net/http"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
)

var statusOf = map[model.Code]int{
	model.Malformed:            http.StatusBadRequest,
	model.Unauthorized:         http.StatusUnauthorized,
	model.Forbidden:            http.StatusForbidden,
	model.NotFound:             http.StatusNotFound,
	model.MethodNotAllowed:     http.StatusMethodNotAllowed,
	model.NotAcceptable:        http.StatusNotAcceptable,
	model.Conflict:             http.StatusConflict,
	model.PreconditionFailed:   http.StatusPreconditionFailed,
	model.InProgress:           http.StatusConflict,
	model.TooLarge:             http.StatusRequestEntityTooLarge,
	model.UnsupportedMediaType: http.StatusUnsupportedMediaType,
	model.Invalid:              http.StatusUnprocessableEntity,
	model.UnknownNode:          http.StatusUnprocessableEntity,
	model.UnknownState:         http.StatusUnprocessableEntity,
	model.ImpossibleEvidence:   http.StatusUnprocessableEntity,
	model.TooComplex:           http.StatusUnprocessableEntity,
	model.KeyReused:            http.StatusUnprocessableEntity,
	model.Busy:                 http.StatusTooManyRequests,
	model.Unavailable:          http.StatusServiceUnavailable,
	model.Internal:             http.StatusInternalServerError,
}

// statusClientLeft stands in the metrics for a request that nobody waited for.
const statusClientLeft = 499

// problem returns the answer for an error, and sets the headers that go with it. Only a *model.Error shows its text.
func problem(err error, header http.Header) reply {
	failure, coded := errors.AsType[*model.Error](err)
	if !coded {
		failure = model.Errorf(model.Internal, "the server failed; its log has the cause")
	}
	switch failure.Code {
	case model.Busy, model.Unavailable, model.InProgress:
		header.Set("Retry-After", "1")
	case model.Unauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="bayesd"`)
	}
	status := statusOf[failure.Code]
	r := whole(wire.Encode(wire.NewProblem(failure, status)))
	r.Status, r.media = status, mediaProblem
	return r
}
