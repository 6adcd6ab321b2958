package value

import (
	"bytes"
	"testing"
	"time"
)

func TestNoZoneIsStoredButChangesNoFingerprint(t *testing.T) {
	for _, at := range []time.Time{time.Date(2025, 3, 4, 23, 30, 0, 999999999, NoZone), time.Date(1901, 1, 1, 0, 0, 0, 0, NoZone)} {
		for _, want := range []time.Time{at, at.UTC()} {
			back, _, err := ReadValue(Mask(nil).AppendStored(nil, want))
			if got, _ := back.(time.Time); err != nil || !got.Equal(want) || got.Location() != want.Location() {
				t.Errorf("%#v came back as %#v, %v", want, back, err)
			}
		}
		if !bytes.Equal(AppendValue(nil, at), AppendValue(nil, at.UTC())) || Text(at) != Text(at.UTC()) {
			t.Errorf("%s differs from the same time in UTC", at)
		}
	}
}
