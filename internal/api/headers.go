package api

import (
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/dataset/output"
	"github.com/bayesd/bayesd/internal/model"
)

const (
	mediaJSON    = "application/json"
	mediaNDJSON  = "application/x-ndjson"
	mediaCSV     = "text/csv"
	mediaProblem = "application/problem+json"
)

var formatOf = map[string]wire.Format{mediaJSON: output.JSON, mediaNDJSON: output.NDJSON, mediaCSV: output.CSV}

// negotiate returns the offer that the Accept headers weigh most (RFC 9110,
// section 12.5.1). Of equals it takes the one named most exactly, then the first.
func negotiate(accept, offers []string) (string, error) {
	if offers == nil {
		return "", nil
	}
	header := strings.Join(accept, ",")
	if header == "" || header == "*/*" || header == offers[0] {
		return offers[0], nil
	}
	best, bestWeight, bestExactness := "", 0.0, 0
	for _, offer := range offers {
		weight, exactness := weigh(header, offer)
		if weight > bestWeight || weight > 0 && weight == bestWeight && exactness > bestExactness {
			best, bestWeight, bestExactness = offer, weight, exactness
		}
	}
	if best == "" {
		return "", model.Errorf(model.NotAcceptable,
			"Accept is %s, but this route answers in %s", model.Quote(header), wire.QuoteAll(offers))
	}
	return best, nil
}

// weigh returns the weight of the range that names a media type most exactly.
func weigh(accept, offer string) (weight float64, exactness int) {
	family, _, _ := strings.Cut(offer, "/")
	ranks := map[string]int{"*/*": 1, family + "/*": 2, offer: 3}
	for item := range strings.SplitSeq(accept, ",") {
		media, params, _ := mime.ParseMediaType(item) // an unreadable range names nothing
		if rank := ranks[media]; rank > exactness {
			weight, exactness = 1, rank
			if q, ok := model.ParseNumber(params["q"]); ok {
				weight = q
			}
		}
	}
	return weight, exactness
}

// preferredWait returns how long a request wants to wait for a job, or nil if it does
// not say (RFC 7240, which has a server ignore the preferences that it does not understand).
func preferredWait(prefer []string, mostSeconds int) (wait *time.Duration) {
	if prefer == nil {
		return nil
	}
	for preference := range strings.SplitSeq(strings.Join(prefer, ","), ",") {
		preference, _, _ = strings.Cut(preference, ";")
		name, value, _ := strings.Cut(preference, "=")
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "respond-async":
			wait = new(time.Duration)
		case "wait":
			if seconds, err := strconv.ParseUint(strings.Trim(value, `" `), 10, 64); err == nil {
				return new(time.Duration(min(seconds, uint64(mostSeconds))) * time.Second)
			}
		}
	}
	return wait
}

// minVersion returns the version that Bayesd-Min-Version names, or 0.
func minVersion(header http.Header) (int64, error) {
	values := header["Bayesd-Min-Version"]
	if values == nil {
		return 0, nil
	}
	version, err := strconv.ParseInt(values[0], 10, 64)
	if err != nil || version < 0 || len(values) > 1 {
		return 0, model.Errorf(model.Malformed,
			"Bayesd-Min-Version must be one whole number, as Bayesd-Version gives it, not %s", model.QuoteList(values))
	}
	return version, nil
}

// headerList percent-encodes names and joins them with commas. Where they would
// outgrow what proxies pass, it ends with "+N" for the N that are left out.
func headerList(names []string) string {
	const longest = 1024
	var items []string
	length := 0
	for i, name := range names {
		item := strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
		length += len(item) + len(", ")
		if length > longest {
			items = append(items, "+"+strconv.Itoa(len(names)-i))
			break
		}
		items = append(items, item)
	}
	return strings.Join(items, ", ")
}
