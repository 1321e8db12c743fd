package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/bayesd/bayesd/internal/model"
)

// access is what a route needs, or what a request is granted.
type access int

const (
	public access = iota
	reading
	changing
	changingIfNamed // reading, unless the query has a name
)

func (a access) of(request *http.Request) access {
	switch {
	case a != changingIfNamed:
		return a
	case request.URL.Query().Has("name"):
		return changing
	}
	return reading
}

// guard decides who is answered.
type guard struct {
	token, readToken []byte // hashed, so that a comparison takes the same time whatever the length; nil if unset
	loopbackOnly     bool
	origins          *http.CrossOriginProtection
}

func newGuard(options Options) guard {
	g := guard{loopbackOnly: options.LoopbackOnly, origins: newOriginCheck(options.Origins)}
	if options.Token != "" {
		g.token = digest(options.Token)
	}
	if options.ReadToken != "" {
		g.readToken = digest(options.ReadToken)
	}
	return g
}

func digest(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// admit returns what a request may do, if that covers what it needs.
func (g *guard) admit(request *http.Request, needs access) (access, error) {
	if g.loopbackOnly && !isLoopbackName(request.Host) {
		return public, model.Errorf(model.Forbidden,
			"a server without a token answers only to localhost and loopback addresses, not to the Host %s; "+
				"set BAYESD_TOKEN to use other names, or give --no-auth behind a proxy that authenticates",
			model.Quote(request.Host))
	}
	if g.origins.Check(request) != nil {
		return public, model.Errorf(model.Forbidden,
			"a web page of the origin %s cannot send this request; if it is yours, name it in --allow-origin",
			model.Quote(request.Header.Get("Origin")))
	}
	if needs == public {
		return public, nil
	}
	granted := g.grant(request.Header.Get("Authorization"))
	switch {
	case granted == public:
		return public, model.Errorf(model.Unauthorized,
			`the token is missing or wrong; send it as "Authorization: Bearer TOKEN"`)
	case granted < needs:
		return public, model.Errorf(model.Forbidden,
			"the read token cannot change anything; this request needs the token in BAYESD_TOKEN")
	}
	return granted, nil
}

func (g *guard) grant(authorization string) access {
	if g.token == nil && g.readToken == nil {
		return changing
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return public
	}
	given := digest(strings.TrimSpace(token))
	full, read := subtle.ConstantTimeCompare(given, g.token), subtle.ConstantTimeCompare(given, g.readToken)
	switch {
	case full == 1:
		return changing
	case read == 1:
		return reading
	}
	return public
}

// isLoopbackName reports whether a Host can only mean this machine. Any other
// name may be a web page's own, rebound to a loopback address.
func isLoopbackName(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if host == "" || strings.EqualFold(name, "localhost") { // a browser always sends one
		return true
	}
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback()
}
