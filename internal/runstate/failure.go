package runstate

import (
	"encoding/json"
	"time"

	"crawlrun/internal/store"
)

// Detail is what is kept about a failure beyond its reason. It holds no secret.
type Detail struct {
	Time     time.Time `json:"time"`
	URL      string    `json:"url,omitempty"`
	Parser   string    `json:"parser,omitempty"`
	Attempts int       `json:"attempts,omitempty"`
	Status   int       `json:"status,omitempty"`
	// Followed says that a `follow` made the request, and not `start` or `next`.
	Followed bool `json:"followed,omitempty"`
	// Page is the request's lasting.Page.ID, if it has one.
	Page []byte `json:"page,omitempty"`
	// Response is the start of the last response's text.
	Response string `json:"response,omitempty"`

	// Row says where an unusable start row is.
	Row string `json:"row,omitempty"`
	// Sink refused the item named Item. Values is that item, or an unusable
	// start row, as JSON text.
	Sink   string `json:"sink,omitempty"`
	Item   string `json:"item,omitempty"`
	Values string `json:"values,omitempty"`
}

// Bytes is the stored form.
func (d Detail) Bytes() []byte { return marshal(d) }

// DetailOf reads a failure's detail.
func DetailOf(f store.Failure) (Detail, error) {
	var d Detail
	err := json.Unmarshal(f.Detail, &d)
	return d, err
}

// Failed is the size of the failed set.
func Failed(snap store.Snapshot) (total int64) {
	for _, group := range snap.Failed {
		total += group.Count
	}
	return total
}
