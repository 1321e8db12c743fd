package api

import (
	"mime"
	"net/http"
	"net/url"
	"regexp"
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

// entityTag matches the first of a list of entity tags (RFC 9110, section 8.8.3).
var entityTag = regexp.MustCompile(`^(W/)?"([^"\x00-\x20]*)"[ \t]*(?:,[ \t,]*|$)`)

// ifMatch returns the versions that If-Match names, or nil without it. As RFC 9110 has it, a weak tag matches none.
func ifMatch(values []string) (*wire.Condition, error) {
	if values == nil {
		return nil, nil
	}
	header := strings.Join(values, ",")
	condition := &wire.Condition{AnyVersion: header == "*"}
	for rest := header; !condition.AnyVersion; {
		tag := entityTag.FindStringSubmatch(rest)
		if tag == nil {
			return nil, model.Errorf(model.Malformed,
				`If-Match is %s, but must be *, or versions in double quotes as ETag gives them: "3"`, model.Quote(header))
		}
		weak, text := tag[1] != "", tag[2]
		if version, _ := strconv.ParseInt(text, 10, 64); !weak && strconv.FormatInt(version, 10) == text {
			condition.Versions = append(condition.Versions, version)
		} else if weak && len(tag[0]) == len(header) {
			return nil, model.Errorf(model.PreconditionFailed,
				`If-Match has a weak tag, which matches no version; a compressing proxy may have added the W/, so leave it out`)
		}
		rest = rest[len(tag[0]):]
		if rest == "" {
			break
		}
	}
	return condition, nil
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
