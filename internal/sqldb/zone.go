package sqldb

import (
	"maps"
	"math"
	"slices"
	"time"

	"crawlrun/internal/value"
)

// Zone is a time zone: it gives the location whose clock is right at an
// instant. A server's zone is known only by its offsets, so it changes location
// with summer time.
type Zone func(time.Time) *time.Location

// ZoneOf makes a Zone of a location.
func ZoneOf(loc *time.Location) Zone { return func(time.Time) *time.Location { return loc } }

// In gives t as the zone's clocks show it.
func (z Zone) In(t time.Time) time.Time { return t.In(z(t)) }

// At gives the instant at which the zone's clocks show what wall shows. Where
// summer time skips or repeats an hour, it chooses as time.Date does.
func (z Zone) At(wall time.Time) time.Time {
	in := func(loc *time.Location) time.Time {
		return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), loc)
	}
	guess := in(z(in(time.UTC)))
	return z.In(in(z(guess.UTC())).UTC())
}

// repeats reports whether the zone's clocks have shown t once already, before they were put back.
func (z Zone) repeats(t time.Time) bool {
	const longestShift = 3 * time.Hour
	offset := func(before time.Duration) time.Duration {
		_, seconds := z.In(t.UTC().Add(-before)).Zone()
		return time.Duration(seconds) * time.Second
	}
	shift := offset(longestShift) - offset(0)
	return t.Location() != value.NoZone && shift > 0 && offset(shift) != offset(0)
}

// probeStep, in seconds, is shorter than any summer time has lasted.
const probeStep = 14 * 24 * 60 * 60

// probeZone learns a server's zone from 1970 to 2038. Its name cannot be looked
// up: most servers say only SYSTEM, or CST. walls converts Unix times to what
// the server's clock shows then, in seconds since 1970.
func probeZone(name string, walls func(instants []int64) ([]int64, error)) (Zone, error) {
	var ask, known []int64
	for t := int64(probeStep); t < math.MaxInt32-probeStep; t += probeStep {
		ask = append(ask, t)
	}
	at, byOffset := map[int64]*time.Location{}, map[int64]*time.Location{}
	// Each round halves every gap in which the offset changes, down to a second.
	for len(ask) > 0 {
		shown, err := walls(ask)
		if err != nil {
			return nil, err
		}
		for i, t := range ask {
			offset := shown[i] - t
			if byOffset[offset] == nil {
				byOffset[offset] = time.FixedZone(name, int(offset))
			}
			at[t] = byOffset[offset]
		}
		ask, known = nil, slices.Sorted(maps.Keys(at))
		for i, t := range known[1:] {
			if before := known[i]; at[before] != at[t] && t-before > 1 {
				ask = append(ask, (before+t)/2)
			}
		}
	}
	if len(byOffset) == 1 && byOffset[0] != nil {
		return ZoneOf(time.UTC), nil
	}
	own := slices.Collect(maps.Values(byOffset))
	return func(t time.Time) *time.Location {
		// A time that came from this zone keeps its clock, so that a day
		// before midnight is midnight, as in the server's own arithmetic.
		if slices.Contains(own, t.Location()) {
			return t.Location()
		}
		i, _ := slices.BinarySearch(known, t.Unix()+1)
		return at[known[max(i-1, 0)]]
	}, nil
}
