package schedule

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func parse(t testing.TB, expression, zone string) *Times {
	t.Helper()
	loc, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	times, err := Parse(expression, loc)
	if err != nil {
		t.Fatal(err)
	}
	return times
}

func TestNext(t *testing.T) {
	const layout = "2006-01-02 15:04 -0700"
	for _, c := range []struct {
		cron, zone string
		// Each of these is the next after the one before.
		times []string
	}{
		{"0 3 * * 1-5", "Europe/Berlin", []string{"2026-01-01 12:00 +0100", "2026-01-02 03:00 +0100", "2026-01-05 03:00 +0100"}},
		{"30 2 * * *", "Europe/Berlin", []string{"2026-03-28 02:30 +0100", "2026-03-29 03:00 +0200", "2026-03-30 02:30 +0200"}},
		{"30 2 * * *", "Europe/Berlin", []string{"2026-10-24 02:30 +0200", "2026-10-25 02:30 +0200", "2026-10-26 02:30 +0100"}},
		{"30 2 * * *", "Europe/Berlin", []string{"2026-10-25 02:10 +0100", "2026-10-26 02:30 +0100"}},
		{"30 * * * *", "Europe/Berlin", []string{"2026-03-29 01:30 +0100", "2026-03-29 03:30 +0200"}},
		{"@hourly", "Europe/Berlin", []string{"2026-10-25 01:00 +0200", "2026-10-25 02:00 +0200", "2026-10-25 02:00 +0100", "2026-10-25 03:00 +0100"}},
		{"15 2 * * *", "Australia/Lord_Howe", []string{"2026-10-03 02:15 +1030", "2026-10-04 02:30 +1100", "2026-10-05 02:15 +1100"}},
		{"45 1 * * *", "Australia/Lord_Howe", []string{"2026-04-04 01:45 +1100", "2026-04-05 01:45 +1100", "2026-04-06 01:45 +1030"}},
		{"@daily", "America/Santiago", []string{"2026-09-05 00:00 -0400", "2026-09-06 01:00 -0300", "2026-09-07 00:00 -0300"}},
		{"0 0 29 2 *", "UTC", []string{"2096-02-29 00:00 +0000", "2104-02-29 00:00 +0000"}},
		{"0 6 L * *", "UTC", []string{"2028-01-31 06:00 +0000", "2028-02-29 06:00 +0000"}},
		{"0 0 13 * fri", "UTC", []string{"2026-01-09 00:00 +0000", "2026-01-13 00:00 +0000", "2026-01-16 00:00 +0000"}},
		{" 0  0 * * 7\n", "UTC", []string{"2026-01-01 00:00 +0000", "2026-01-04 00:00 +0000"}},
	} {
		times := parse(t, c.cron, c.zone)
		for i, want := range c.times[1:] {
			after, _ := time.Parse(layout, c.times[i])
			if got := times.Next(after).Format(layout); got != want {
				t.Errorf("%q in %s after %s: got %s, want %s", c.cron, c.zone, c.times[i], got, want)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for expression, want := range map[string]string{
		"": "five fields", "0 3 * *": "has 4", "0 0 3 * * *": "has 6", "daily": "has 1", "60 3 * * *": "above maximum", "*/0 * * * *": "step",
		"0 0 30 2 *": "never", "0 0 31 4,6 *": "never", ", * * * *": "never", "@every 5m": "min_interval", "@reboot": "not a cron", "@triggered": "not a cron",
		"CRON_TZ=UTC 0 3 * * *": "zone",
	} {
		if _, err := Parse(expression, time.UTC); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "%!") {
			t.Errorf("%q: got %v, want %q", expression, err, want)
		}
	}
}

// watchClock reads a zone's clocks each minute, as a cron daemon would, and gives the instants at which it fires.
func watchClock(zone *time.Location, from, to time.Time, minutes, hours []int) (fired []time.Time) {
	wallOf := func(at time.Time) time.Time {
		at = at.In(zone)
		return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), 0, 0, time.UTC)
	}
	matches := func(wall time.Time) bool {
		return slices.Contains(minutes, wall.Minute()) && (hours == nil || slices.Contains(hours, wall.Hour()))
	}
	reached := wallOf(from)
	for at := from.Add(time.Minute); at.Before(to); at = at.Add(time.Minute) {
		wall := wallOf(at)
		fires := hours == nil && matches(wall)
		for hours != nil && reached.Before(wall) {
			reached = reached.Add(time.Minute)
			fires = fires || matches(reached)
		}
		if fires {
			fired = append(fired, at)
		}
	}
	return fired
}

func TestNoChangeOfTheClocksSkipsOrDoublesATime(t *testing.T) {
	zones := strings.Fields(`Europe/Berlin Europe/London Europe/Dublin Europe/Chisinau America/New_York America/St_Johns America/Havana America/Santiago
		America/Sao_Paulo America/Nuuk Atlantic/Azores Africa/Cairo Africa/Casablanca Asia/Beirut Asia/Tehran Asia/Pyongyang Australia/Lord_Howe
		Australia/Adelaide Pacific/Chatham Pacific/Apia Antarctica/Troll Antarctica/Casey`)
	schedules := []struct {
		cron           string
		minutes, hours []int
	}{
		{"30 2 * * *", []int{30}, []int{2}}, {"0 0 * * *", []int{0}, []int{0}}, {"0,45 1-3,23 * * *", []int{0, 45}, []int{1, 2, 3, 23}},
		{"0 * * * *", []int{0}, nil}, {"*/20 * * * *", []int{0, 20, 40}, nil},
	}
	random, changes := rand.New(rand.NewPCG(1, 2)), 0
	for _, name := range zones {
		zone := parse(t, "@daily", name).Zone()
		for _, year := range []int{2011, 2018, 2026, 2040} {
			for noon := time.Date(year, 1, 1, 12, 0, 0, 0, time.UTC); noon.Year() == year; noon = noon.AddDate(0, 0, 1) {
				_, before := noon.In(zone).Zone()
				if _, after := noon.AddDate(0, 0, 1).In(zone).Zone(); after == before {
					continue
				}
				changes++
				for _, s := range schedules {
					times := parse(t, s.cron, name)
					fired := watchClock(zone, noon.AddDate(0, 0, -1), noon.AddDate(0, 0, 3), s.minutes, s.hours)
					for i, want := range fired[1:] {
						between := fired[i].Add(time.Duration(random.Int64N(int64(want.Sub(fired[i])))))
						for _, after := range []time.Time{fired[i], between, want.Add(-time.Nanosecond)} {
							if got := times.Next(after); !got.Equal(want) {
								t.Fatalf("%q in %s after %s: got %s, want %s", s.cron, name, after.In(zone), got, want.In(zone))
							}
						}
					}
				}
			}
		}
	}
	if changes < 100 {
		t.Errorf("only %d changes were met", changes)
	}
}

func TestLatestWallUndoesNextWall(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, expression := range []string{"* * * * *", "0 3 * * 1-5", "59 23 31 * *", "0 0 29 2 *", "0 6 L * *", "0 0 1 1 *", "5 4 13 * 5", "0 9 * 2 1#5", "0 9 15W * *"} {
		times := parse(t, expression, "UTC")
		for range 200 {
			wall := time.Unix(1.7e9+random.Int64N(5e8), 0).UTC()
			latest, next := times.LatestWall(wall), times.NextWall(wall)
			if latest.After(wall) || !times.NextWall(latest).Equal(next) || !times.LatestWall(next).Equal(next) || !times.LatestWall(latest).Equal(latest) {
				t.Fatalf("%q at %s: the latest is %s, and the next %s", expression, wall, latest, next)
			}
		}
	}
}
