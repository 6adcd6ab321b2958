package fetch

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestClientsShareTheRoomForLookupsButNotTheirValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		items := newLookups[int](100)
		short, closeFirst := context.WithCancel(t.Context())
		for want, c := range []*lookupCache[int]{newLookupCache(short, items), newLookupCache(t.Context(), items)} {
			got, _ := c.get(t.Context(), "host", func(context.Context) (lookup[int], error) { return lookup[int]{want, time.Hour, 1}, nil })
			if got != want {
				t.Errorf("client %d got the value of client %d", want, got)
			}
		}
		closeFirst()
		if synctest.Wait(); items.Len() != 1 {
			t.Errorf("%d values are kept for one client", items.Len())
		}
	})
}
