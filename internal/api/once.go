package api

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"

	"github.com/bayesd/bayesd/internal/model"
	"github.com/bayesd/bayesd/internal/model/edit"
	"github.com/bayesd/bayesd/internal/store"
)

const longestKey = 255

// once handles a request with an Idempotency-Key, or gives it the receipt of the one that it repeats.
func (c *call) once(keys []string, handle func(*call) (reply, error)) (reply, error) {
	if len(keys) > 1 || !isKey(keys[0]) {
		return reply{}, model.Errorf(model.Malformed, "Idempotency-Key must be one value of 1 to %d printable ASCII characters, such as a UUID", longestKey)
	}
	claim, err := c.Claim(c.ctx, keys[0])
	if err != nil {
		return reply{}, err
	}
	c.claim, c.body.hash = claim, sha256.New()
	_, _ = fmt.Fprintf(c.body.hash, "%s %q %s\n", c.request.Method, c.request.URL.Path, c.request.URL.Query().Encode())
	if !claim.Used {
		defer claim.Release()
		return handle(c)
	}
	claim.Release()
	key, err := c.key()
	if err != nil {
		return reply{}, err
	}
	receipt, err := claim.Receipt(key.Fingerprint)
	if err != nil {
		return reply{}, err
	}
	return c.repeat(receipt)
}

func isKey(key string) bool {
	for _, r := range key {
		if r < ' ' || r > '~' {
			return false
		}
	}
	return key != "" && len(key) <= longestKey
}

// key returns the request's idempotency key, or none. The fingerprint is of the
// decompressed body, since compressing twice need not give the same bytes; so
// key reads whatever is left of it.
func (c *call) key() (store.Key, error) {
	if c.claim == nil {
		return store.Key{}, nil
	}
	if !c.body.begun {
		if _, err := c.rows(""); err != nil {
			return store.Key{}, err
		}
	}
	if _, err := io.Copy(io.Discard, &c.body); err != nil {
		return store.Key{}, err
	}
	return store.Key{Value: c.claim.Key, Fingerprint: c.body.hash.Sum(nil)}, nil
}

// receipt is a reply as the database keeps it.
type receipt struct {
	Format int   `json:"format"`
	Reply  reply `json:"reply"`
}

const receiptFormat = 1

func (r reply) receipt() []byte { return encode(receipt{receiptFormat, r}) }

func (c *call) repeat(stored []byte) (reply, error) {
	var first receipt
	if err := json.Unmarshal(stored, &first); err != nil {
		return reply{}, fmt.Errorf("reading a stored receipt: %w", err)
	}
	if first.Format != receiptFormat {
		return reply{}, fmt.Errorf("a stored receipt has the format %d, which is a later release's", first.Format)
	}
	c.stamp = stamp{}
	c.response.Header().Set("Bayesd-Repeated", "true")
	return first.Reply, nil
}

// change commits a write together with the request's key, and returns what
// answer makes of the model afterwards, or the first receipt for a repeat that
// another replica has taken meanwhile. Then after is nil.
func (c *call) change(answer func(after *model.Model) reply, commit func(store.Write) (store.Result, error)) (_ reply, after *model.Model, _ error) {
	key, err := c.key()
	if err != nil {
		return reply{}, nil, err
	}
	c.endTransfer()
	result, err := commit(store.Write{Key: key, Receipt: func(after *model.Model) []byte { return answer(after).receipt() }})
	switch {
	case err != nil:
		return reply{}, nil, err
	case result.Repeated:
		first, err := c.repeat(result.Receipt)
		return first, nil, err
	case result.After != nil:
		after = result.After.Model
	}
	return answer(after), after, nil
}

// edit is change for a plain edit of one model.
func (c *call) edit(name string, edit edit.Edit, answer func(after *model.Model) reply) (reply, error) {
	r, _, err := c.change(answer, func(write store.Write) (store.Result, error) {
		write.Model, write.Edit = name, edit
		return c.Store.Commit(c.ctx, write)
	})
	return r, err
}

// remember makes a reply the receipt of the request's key, for what was done
// outside a change. That cannot be undone, so a failure here does not fail the request.
func (c *call) remember(r reply) reply {
	key, err := c.key()
	if err == nil && key.Value != "" {
		err = c.Store.Remember(context.WithoutCancel(c.ctx), key, r.receipt())
	}
	if err != nil {
		c.logger.Warn("the receipt of an idempotency key was not stored", "error", err)
	}
	return r
}
