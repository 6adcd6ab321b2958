package convert

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Format is one way of writing dates.
type Format struct {
	name string
	read reader
	// isLayout says that the format gives the order of day and month.
	isLayout bool
}

// reader gives errNoMatch for text that is not in its format.
type reader func(text string, r *reading) (time.Time, error)

// reading is what a reader knows beside the text.
type reading struct {
	// zone is that of text that names none.
	zone       *time.Location
	zoneStated bool
	now        time.Time
	language   string
	names      *calendar
	order      dayOrder
	// dayOnly says that the time of day is not wanted.
	dayOnly bool
}

// instant places a time that is the same moment in every zone, such as a timestamp.
func (r *reading) instant(t time.Time) time.Time {
	if r.zoneStated {
		return t.In(r.zone)
	}
	return t.UTC()
}

// NewFormat takes a strftime layout, loose, unix, unix_ms or relative.
func NewFormat(name string) (Format, error) {
	switch name {
	case "unix":
		return Format{name: name, read: unixReader(9)}, nil
	case "unix_ms":
		return Format{name: name, read: unixReader(6)}, nil
	case "relative":
		return Format{name: name, read: readRelative}, nil
	case "loose":
		return Format{name: name, read: readLoose}, nil
	}
	l, err := newLayout(name)
	return Format{name, l.read, true}, err
}

var timestamp = regexp.MustCompile(`^(-?)(\d{1,18})(?:\.(\d+))?$`)

// unixReader reads counts of a unit that is ten to the power nanoseconds.
func unixReader(power int) reader {
	perSecond := int64(atoi("1" + strings.Repeat("0", 9-power)))
	return func(text string, r *reading) (time.Time, error) {
		m := timestamp.FindStringSubmatch(text)
		if m == nil {
			return time.Time{}, errNoMatch
		}
		units, _ := strconv.ParseInt(m[1]+m[2], 10, 64)
		nanos := units%perSecond*(1e9/perSecond) + int64(atoi(m[1]+(m[3] + "000000000")[:power]))
		return r.instant(time.Unix(units/perSecond, nanos)), nil
	}
}
