package coordinator

import (
	"testing"
	"time"

	"crawlrun/internal/store"
)

func TestADrainIsDueBySize(t *testing.T) {
	for _, c := range []struct {
		name        string
		bytes, held int64
		want        bool
	}{
		{"too little", readyBytes - 1, 0, false},
		{"enough", readyBytes, 0, true},
		{"rows that are held back are not unpacked again for each new page", readyBytes, 9, false},
		{"a whole group, with rows held back", groupBytes, 9, true},
	} {
		d := drainer{drained: time.Now().Add(time.Hour), held: c.held}
		if got := d.isDue(store.Snapshot{Outbox: 10, OutboxBytes: c.bytes, Pending: 1}); got != c.want {
			t.Errorf("%s: due is %t", c.name, got)
		}
	}
}
