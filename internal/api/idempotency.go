package api

import (
	"crypto/sha256"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/bayesd/bayesd/internal/api/wire"
	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/service"
)

const longestKey = 255

// idempotently handles a request with an Idempotency-Key.
func idempotently(c *call, keys []string, handle func(*call) (reply, error)) (reply, error) {
	value, ok := parseKey(keys[0])
	if !ok || len(keys) > 1 {
		return reply{}, model.Errorf(model.Malformed,
			"Idempotency-Key must be one value of 1 to %d printable ASCII characters, such as a UUID", longestKey)
	}
	c.body.hash = sha256.New()
	_, _ = fmt.Fprintf(c.body.hash, "%s %q %s\n", c.request.Method, c.request.URL.Path, c.request.URL.Query().Encode())
	c.terms.Key = &service.Key{Value: value, Fingerprint: func() ([]byte, error) { return fingerprint(c) }}
	return asReceipt(c.service.Idempotently(c.ctx, c.terms.Key, func() (wire.Receipt, error) {
		answer, err := handle(c)
		return answer.Receipt, err
	}))
}

// parseKey takes a key bare, or as the quoted string of the IETF's draft (RFC 9651).
func parseKey(header string) (key string, ok bool) {
	if strings.ContainsFunc(header, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", false
	}
	key = header
	if inner, err := strconv.Unquote(header); err == nil && strconv.Quote(inner) == header {
		key = inner
	}
	return key, key != "" && len(key) <= longestKey
}

// fingerprint reads whatever is left of the body. It hashes the decompressed
// bytes, since compressing twice need not give the same ones.
func fingerprint(c *call) ([]byte, error) {
	if c.body.limit == 0 {
		if _, err := c.openRows(); err != nil {
			return nil, err
		}
	}
	if _, err := io.Copy(io.Discard, &c.body); err != nil {
		return nil, err
	}
	return c.body.hash.Sum(nil), nil
}
