package api

import (
	"net/http"

	"github.com/bayesd/bayesd/internal/api/wire"
)

type route struct {
	method, pattern string
	needs           access
	offers          []string // the media types to negotiate among, the default first; nil if there is no choice
	endpoint
}

func (s *server) routes() []route {
	const get, post, patch, del = http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete
	const named = "/v1/models/{name}"
	object, rows := []string{mediaJSON}, []string{mediaJSON, mediaCSV, mediaNDJSON}
	return []route{
		{get, "/healthz", public, nil, plain(health)},
		{get, "/readyz", public, nil, plain(readiness)},
		{get, "/openapi.yaml", public, nil, plain(description)},
		{get, "/metrics", reading, nil, delegate(s.metrics.handler)},
		{get, "/v1/limits", reading, object, plain(listLimits)},

		{get, "/v1/models", reading, object, plain(listModels)},
		{post, "/v1/models", changing, object, withParams(createModel)},
		{get, named, reading, object, plain(getModel)},
		{patch, named, changing, object, plain(patchModel)},
		{del, named, changing, nil, plain(deleteModel)},
		{post, named + "/copy", changing, object, withParams(copyModel)},
		{post, named + "/unroll", changing, object, withParams(unroll)},
		{get, named + "/export", reading, nil, withParams(exportModel)},
		{get, named + "/graph", reading, object, withParams(getGraph)},

		{post, named + "/samples", changing, object, withParams(addSamples)},
		{del, named + "/samples", changing, nil, plain(forgetSamples)},
		{post, named + "/retractions", changing, object, withParams(retractSamples)},
		{get, named + "/tables", reading, []string{mediaJSON, mediaCSV}, withParams(tables)},
		{post, named + "/fit", changing, object, plain(fit)},
		{post, "/v1/structures", changingIfNamed, object, withParams(findStructure)},

		{get, "/v1/jobs", reading, object, plain(listJobs)},
		{get, "/v1/jobs/{id}", reading, object, plain(getJob)},
		{del, "/v1/jobs/{id}", changing, object, plain(cancelJob)},

		{post, named + "/query", reading, object, plain(query)},
		{post, named + "/mpe", reading, object, plain(mpe)},
		{post, named + "/explain", reading, object, plain(explain)},
		{post, named + "/sensitivity", reading, object, plain(sensitivity)},
		{post, named + "/decide", reading, object, plain(decide)},
		{post, named + "/predict", reading, rows, withParams(predict)},
		{post, named + "/impute", reading, rows, withParams(impute)},
		{post, named + "/score", reading, rows, withParams(score)},
		{post, named + "/evaluate", reading, object, withParams(evaluate)},
		{post, named + "/forecast", reading, rows, withParams(forecast)},
		{post, named + "/simulate", reading, rows, plain(simulate)},
		{post, named + "/draws", reading, object, plain(draws)},
	}
}

// endpoint is a handler and the names of the query parameters that it takes.
type endpoint struct {
	params []string
	handle func(*call) (reply, error)
}

// withParams returns an endpoint whose query parameters are the fields of a wire type.
func withParams[P any](handle func(*call, *P) (reply, error)) endpoint {
	reader := wire.NewParams[P]()
	return endpoint{reader.Names, func(c *call) (reply, error) {
		params, err := reader.Parse(c.request.URL.RawQuery)
		if err != nil {
			return reply{}, err
		}
		return handle(c, params)
	}}
}

// plain returns an endpoint without query parameters.
func plain(handle func(*call) (reply, error)) endpoint {
	return withParams(func(c *call, _ *struct{}) (reply, error) { return handle(c) })
}

// delegate returns an endpoint that another package's handler answers.
func delegate(handler http.Handler) endpoint {
	return endpoint{handle: func(*call) (reply, error) { return reply{handler: handler}, nil }}
}
