package crawl

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/lasting"
	"crawlrun/internal/store"
)

func TestEnvelopesRoundTripAndCutOnesAreRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 500 {
		want := Envelope{Label: strings.Repeat("é", random.IntN(200))}
		if i%2 == 0 {
			want.Mark = store.LastingMark{Key: dedup.Of([]byte{byte(i)}), TTL: time.Duration(random.Int64())}
		}
		if i%4 == 0 {
			want.Mark.Value = strings.Repeat("v", random.IntN(200))
		}
		if i%3 == 0 {
			keys := []dedup.Key{{1}, {2}, {}}
			want.Page = lasting.Page{ID: keys[0], Owner: keys[random.IntN(3)], Own: i%5 == 0, TTL: time.Duration(random.Int64())}
		}
		head := want.Append(nil)
		got, content, err := OpenEnvelope(append(bytes.Clone(head), "content"...))
		if err != nil || got != want || string(content) != "content" {
			t.Fatalf("%+v came back as %+v, %q, %v", want, got, content, err)
		}
		if _, _, err := OpenEnvelope(head[:random.IntN(len(head))]); err == nil {
			t.Fatalf("part of %+v was accepted", want)
		}
	}
}
