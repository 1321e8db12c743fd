package api

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/cors"
)

// Origin is a site whose pages may call the API, spelled as a browser's Origin header spells it.
type Origin string

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Origin) UnmarshalText(text []byte) error {
	address, err := url.Parse(strings.ToLower(string(text)))
	if err != nil || !isOrigin(address) {
		return fmt.Errorf("%q is not an origin such as https://app.example.com:8443, with no path or wildcard", text)
	}
	host := strings.TrimSuffix(address.Host, ":"+defaultPorts[address.Scheme])
	*o = Origin(address.Scheme + "://" + host)
	return nil
}

func isOrigin(address *url.URL) bool {
	bare := url.URL{Scheme: address.Scheme, Host: address.Host}
	return defaultPorts[address.Scheme] != "" && address.Hostname() != "" && !strings.Contains(address.Host, "*") &&
		strings.TrimSuffix(address.String(), "/") == bare.String()
}

// newOriginCheck refuses a browser's request that could change something, unless
// it comes from the server's own pages or from a trusted origin.
func newOriginCheck(trusted []Origin) *http.CrossOriginProtection {
	check := http.NewCrossOriginProtection()
	for _, origin := range trusted {
		_ = check.AddTrustedOrigin(string(origin)) // fails only on what UnmarshalText refuses
	}
	return check
}

// withCORS lets pages of the trusted origins read the answers. They send a token as any client does.
func withCORS(trusted []Origin, next http.Handler) http.Handler {
	if len(trusted) == 0 {
		return next
	}
	return cors.New(cors.Options{
		AllowOriginFunc:     func(origin string) bool { return slices.Contains(trusted, Origin(origin)) },
		AllowedMethods:      []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPatch, http.MethodDelete},
		AllowedHeaders:      []string{"*"},
		ExposedHeaders:      []string{"*"},
		AllowPrivateNetwork: true,
		MaxAge:              int(time.Hour.Seconds()),
	}).Handler(next)
}
