package wire

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Receipt is the answer to a change. It is stored under the request's
// idempotency key, so later releases must go on reading its fields.
type Receipt struct {
	Status   int            `json:"status"` // 0 is 200
	Stamp    Stamp          `json:"stamp,omitzero"`
	Location string         `json:"location,omitzero"`
	Ignored  []string       `json:"ignored,omitempty"`
	Body     jsontext.Value `json:"body,omitzero"`

	Model    *Model `json:"-"` // in place of Body, since it may be too large to hold as text
	Repeated bool   `json:"-"` // an earlier request made the change
}

// storedReceipt is a Receipt as the database keeps it.
type storedReceipt struct {
	Format int     `json:"format"`
	Reply  Receipt `json:"reply"`
}

const receiptFormat = 1

// Stored returns the receipt as the database keeps it.
func (r Receipt) Stored() []byte {
	if r.Model != nil {
		var text bytes.Buffer
		if err := WriteModel(&text, r.Model); err != nil {
			panic(err) // as Encode does
		}
		r.Body = text.Bytes()
	}
	return Encode(storedReceipt{receiptFormat, r})
}

// OpenReceipt undoes Stored, for a repeat.
func OpenReceipt(text []byte) (Receipt, error) {
	var stored storedReceipt
	if err := json.Unmarshal(text, &stored); err != nil {
		return Receipt{}, fmt.Errorf("reading a stored receipt: %w", err)
	}
	if stored.Format != receiptFormat {
		return Receipt{}, fmt.Errorf("a stored receipt has the format %d, which is a later release's", stored.Format)
	}
	stored.Reply.Repeated = true
	return stored.Reply, nil
}
