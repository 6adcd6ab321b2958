package convert

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/timefmt-go"
)

var now = time.Date(2026, 3, 31, 20, 30, 0, 0, time.UTC)

// dates reads "zone;format;format".
func dates(t testing.TB, setup string) (d Dates) {
	t.Helper()
	names := strings.Split(setup, ";")
	if names[0] != "" {
		zone, err := NewZone(names[0])
		if d.Zone = zone; err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range names[1:] {
		format, err := NewFormat(name)
		if d.Formats = append(d.Formats, format); err != nil {
			t.Fatal(err)
		}
	}
	return d
}

func TestTime(t *testing.T) {
	for setup, cases := range map[string]map[string]string{
		"": {
			"2026-03-04": "2026-03-04T00:00:00Z", "2026-03-04 05:06": "2026-03-04T05:06:00Z", "20260304T050607Z": "2026-03-04T05:06:07Z",
			"2026-03-04T05:06:07.25+08:00": "2026-03-03T21:06:07.25Z", "2026-03-04 05:06:07 -0130": "2026-03-04T06:36:07Z",
			"Wed, 04 Mar 2026 05:06:07 GMT": "2026-03-04T05:06:07Z", "4 Mar 26 05:06 EST": "2026-03-04T10:06:00Z", "4 March 2026": "2026-03-04T00:00:00Z",
			"Wed, 4 Mar 2026 05:06:07 +0100 (CET)": "2026-03-04T04:06:07Z", "4 Mar 2026 05:06 IST": "!set zone", "03/04/2026": "!give its layout",
			"2026-02-30": "!no such day", "2026-03-04T25:00": "!no such day", "1772600767": "!unix", "03 Jan 04": "!layout",
		},
		"Asia/Shanghai":           {"2026-03-04 08:00": "2026-03-04T00:00:00Z", "4 Mar 2026 08:00 CST": "2026-03-04T00:00:00Z", "2026-03-04T08:00Z": "2026-03-04T08:00:00Z"},
		";%d/%m/%Y;%B %-d, %Y":    {"03/04/2026": "2026-04-03T00:00:00Z", "April\u00a03, 2026": "2026-04-03T00:00:00Z", "31/04/2026": "!no such day", "2026-01-02": "2026-01-02T00:00:00Z", "soon": `!"%d/%m/%Y" or`},
		"Asia/Shanghai;%Y年%m月%d日": {"2026年3月4日": "2026-03-03T16:00:00Z"},
		";%F %I:%M %p %Z":         {"2026-03-04 01:00 PM PST": "2026-03-04T21:00:00Z", "2026-03-04 01:00 PM XYZ": "!set zone"},
		";unix":                   {"1772600767": "2026-03-04T05:06:07Z", "-1.5": "1969-12-31T23:59:58.5Z", "1772600767000": "!unix_ms"},
		";unix_ms":                {"1772600767250": "2026-03-04T05:06:07.25Z"},
		"Asia/Shanghai;relative": {
			"3 hours ago": "2026-03-31T17:30:00Z", "3小时前": "2026-03-31T17:30:00Z", "半小时前": "2026-03-31T20:00:00Z", "两天前": "2026-03-29T20:30:00Z",
			"an hour ago": "2026-03-31T19:30:00Z", "1h 20m ago": "2026-03-31T19:10:00Z", "in 2 days": "2026-04-02T20:30:00Z", "刚刚": "2026-03-31T20:30:00Z",
			"昨天 12:30": "2026-03-31T04:30:00Z", "Yesterday at 1:05 PM": "2026-03-31T05:05:00Z", "3个月前": "2025-12-31T20:30:00Z", "3 ms ago": "!does not match",
		},
		";relative": {"1 month ago": "2026-02-28T20:30:00Z", "999999 years ago": "!outside the years"},
	} {
		for text, want := range cases {
			got, err := dates(t, setup).Time(text, now)
			expect(t, setup+" "+text, got.UTC().Format(time.RFC3339Nano), err, want)
		}
	}
}

func TestDateIsTheDayAsWrittenUnlessAZoneIsSet(t *testing.T) {
	for setup, want := range map[string]string{"": "2026-03-04", "UTC": "2026-03-03"} {
		got, err := dates(t, setup).Date("2026-03-04T01:00:00+08:00", now)
		expect(t, setup, got, err, want)
	}
}

func TestBadFormatsAndZones(t *testing.T) {
	for name, want := range map[string]string{"YYYY-MM-DD": "!strftime", "%Y-%q": "!%q is not", "%Y%": "!% is not", "%m-%d": "!no year", "%Y-%M-%d": "!minute", "%F %I:%M": "!%p"} {
		_, err := NewFormat(name)
		expect(t, name, nil, err, want)
	}
	for _, name := range []string{"", "Local", "Asia/Beijing", "+08:00"} {
		_, err := NewZone(name)
		expect(t, name, nil, err, "!IANA")
	}
}

func TestTimesAreReadAsTheyWereWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for setup, layout := range map[string]string{"": "%FT%T%:z", "UTC": "%a, %d %b %Y %T %z", ";unix": "%s", ";%d.%m.%Y %T %z": "%d.%m.%Y %T %z"} {
		d := dates(t, setup)
		for range 500 {
			want := time.Unix(r.Int64N(8e9)-2e9, 0).In(time.FixedZone("", (r.IntN(97)-48)*900))
			text := timefmt.Format(want, layout)
			if got, err := d.Time(text, now); err != nil || !got.Equal(want) {
				t.Fatalf("%s gave %v, %v", text, got, err)
			}
		}
	}
}

func FuzzDate(f *testing.F) {
	f.Add("2026-03-04T05:06:07+08:00", "relative")
	f.Add("1 hour 20 minutes ago", "relative")
	f.Add("Wed, 04 Mar 2026 05:06:07 EST", "unix_ms")
	f.Add("30/02/2026 +08", "%d/%m/%Y %Z")
	f.Fuzz(func(t *testing.T, text, name string) {
		var d Dates
		if format, err := NewFormat(name); err == nil {
			d.Formats = []Format{format}
		}
		if got, err := d.Time(text, now); err == nil && (got.Year() < 1 || got.Year() > 9999) {
			t.Fatalf("%q gave %v", text, got)
		}
	})
}
