// Package schedule turns a cron expression and a zone into instants.
//
// The cron library sees only wall times, kept as if they were UTC, and so never
// a change of the clocks. This package decides what such a change means:
//   - A time that the clocks skip comes at the moment they jump.
//   - A time that they show twice comes only the first time.
//   - An expression that takes every hour is a rhythm, not a time of day. It comes
//     whenever the clocks show one of its times, so it keeps its pace through both changes.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const (
	// searchYears covers the rarest days, such as a fifth Monday in February.
	searchYears = 40
	// longestShift is the most by which any zone puts its clocks back.
	longestShift = 3 * time.Hour
	allHours     = 1<<24 - 1
)

// Times is the times of a schedule. There is always a next one, and an earlier one.
type Times struct {
	walls *cron.SpecSchedule
	zone  *time.Location
}

// Parse reads a cron expression, whose times are those of a zone's clocks.
func Parse(expression string, zone *time.Location) (*Times, error) {
	switch fields := strings.Fields(expression); {
	case strings.Contains(expression, "TZ="):
		return nil, errors.New("the zone has a key of its own; write it as in {cron: '0 3 * * *', zone: Europe/Berlin}")
	case strings.Contains(expression, "@every"):
		return nil, errors.New("@every names no time of day; write it as in '*/15 * * * *', or use queue.min_interval")
	case len(fields) != 5 && (len(fields) != 1 || fields[0][0] != '@'):
		return nil, fmt.Errorf("a cron expression has five fields (minute, hour, day of the month, month, day of the week), and this has %d; "+
			"write it as in '0 3 * * 1-5', for 03:00 from Monday to Friday", len(fields))
	}
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.Extended | cron.DowOrDom)
	parsed, err := parser.WithMaxSearchYears(searchYears).Parse(strings.TrimSpace(expression))
	walls, ok := parsed.(*cron.SpecSchedule)
	switch {
	case !ok && len(strings.Fields(expression)) == 1:
		return nil, errors.New("this is not a cron expression; the short forms are @hourly, @daily, @weekly, @monthly and @yearly")
	case !ok:
		return nil, fmt.Errorf("this is not a cron expression: %w; the fields are minute (0-59), hour (0-23), day of the month (1-31), month (1-12) and day of the week (0-7)", err)
	}
	walls.Location = time.UTC
	t := &Times{walls, zone}
	if t.NextWall(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("no day of any year matches this, so the crawl would never run again; check the day of the month and the month")
	}
	return t, nil
}

// Zone is the zone whose clocks the schedule goes by.
func (t *Times) Zone() *time.Location { return t.zone }

// Next gives the first scheduled instant that is later than after.
func (t *Times) Next(after time.Time) time.Time {
	rhythm := t.walls.Hour&allHours == allHours
	wall := t.Wall(after)
	if back := t.Wall(after.Add(longestShift)).Add(-longestShift); back.Before(wall) {
		wall = back // the clocks are about to show these times again
	}
	var repeat time.Time
	for {
		wall = t.NextWall(wall)
		first, second := t.At(wall), t.withOffsetOf(wall, wall.Add(24*time.Hour))
		if rhythm && !t.Wall(first).Equal(wall) {
			continue
		}
		switch {
		case !first.After(after):
			if rhythm && repeat.IsZero() && second.After(after) && t.Wall(second).Equal(wall) {
				repeat = second
			}
		case !repeat.IsZero() && repeat.Before(first):
			return repeat
		default:
			return first
		}
	}
}

// NextWall gives the first scheduled wall time that is later than wall.
func (t *Times) NextWall(wall time.Time) time.Time { return t.walls.Next(wall) }

// LatestWall gives the last scheduled wall time that is not later than wall.
func (t *Times) LatestWall(wall time.Time) time.Time {
	return t.walls.Prev(wall.Truncate(time.Second).Add(time.Second))
}

// Wall gives what the zone's clocks show at an instant.
func (t *Times) Wall(at time.Time) time.Time {
	_, offset := at.In(t.zone).Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// At gives the first instant at which the zone's clocks have reached a wall time.
func (t *Times) At(wall time.Time) time.Time {
	early, late := t.withOffsetOf(wall, wall.Add(-24*time.Hour)), t.withOffsetOf(wall, wall.Add(24*time.Hour))
	switch {
	case t.Wall(early).Equal(wall):
		return early
	case t.Wall(late).Equal(wall):
		return late
	}
	jump, _ := early.ZoneBounds()
	return jump
}

// withOffsetOf reads a wall time by the offset that the zone has at an instant.
func (t *Times) withOffsetOf(wall, at time.Time) time.Time {
	return wall.Add(-t.Wall(at).Sub(at)).In(t.zone)
}
