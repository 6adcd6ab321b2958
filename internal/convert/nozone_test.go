package convert

import (
	"testing"

	"crawlrun/internal/value"
)

func TestOnlyAClockTimeWithoutAZoneIsInNoZone(t *testing.T) {
	for _, c := range []struct {
		setup, text string
		want        bool
	}{
		{"", "2025-03-04 23:30", true},
		{"", "4 March 2025, 11:30 pm", true},
		{";%d.%m.%Y %H:%M", "04.03.2025 23:30", true},
		{";relative", "yesterday 12:30", true},
		{"UTC", "2025-03-04 23:30", false},
		{"", "2025-03-04T23:30Z", false},
		{"", "2025-03-04T23:30+00:00", false},
		{"", "Tue, 04 Mar 2025 23:30:00 GMT", false},
		{";%F %R %z", "2025-03-04 23:30 +0000", false},
		{";%F %R %z", "2025-03-04 23:30 Z", false},
		{";%F %R %Z", "2025-03-04 23:30 UTC", false},
		{";%FT%RZ", "2025-03-04T23:30Z", false},
		{";unix", "1741131000", false},
		{";%s", "1741131000", false},
		{";relative", "3 hours ago", false},
		{";relative", "just now", false},
	} {
		got, err := dates(t, c.setup).Time(c.text, now)
		if err != nil || (got.Location() == value.NoZone) != c.want {
			t.Errorf("%s %q gave %#v, %v", c.setup, c.text, got, err)
		}
	}
}
