package convert

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// Format is one way of writing dates.
type Format struct {
	name string
	read func(text string, zone *time.Location, now time.Time) (time.Time, error)
}

// NewFormat takes a strftime layout, unix, unix_ms or relative.
func NewFormat(name string) (Format, error) {
	switch name {
	case "unix":
		return Format{name, unixReader(9)}, nil
	case "unix_ms":
		return Format{name, unixReader(6)}, nil
	case "relative":
		return Format{name, readRelative}, nil
	}
	l, err := newLayout(name)
	return Format{name, l.read}, err
}

var timestamp = regexp.MustCompile(`^(-?)(\d{1,18})(?:\.(\d+))?$`)

// unixReader reads counts of a unit that is ten to the power nanoseconds.
func unixReader(power int) func(string, *time.Location, time.Time) (time.Time, error) {
	perSecond := int64(atoi("1" + strings.Repeat("0", 9-power)))
	return func(text string, zone *time.Location, _ time.Time) (time.Time, error) {
		m := timestamp.FindStringSubmatch(text)
		if m == nil {
			return time.Time{}, errNoMatch
		}
		units, _ := strconv.ParseInt(m[1]+m[2], 10, 64)
		nanos := units%perSecond*(1e9/perSecond) + int64(atoi(m[1]+(m[3] + "000000000")[:power]))
		return time.Unix(units/perSecond, nanos).In(zone), nil
	}
}

type layout struct {
	text string
	// directives holds the letter of each.
	directives string
}

var directive = regexp.MustCompile(`%[-_#]?(:*)(.?)`)

func newLayout(source string) (layout, error) {
	// Flags only affect padding, which reading does not need.
	l := layout{text: directive.ReplaceAllString(plain(source), "%$1$2")}
	for _, m := range directive.FindAllStringSubmatch(l.text, -1) {
		if !strings.ContainsAny(m[2], "YyCGgmBbhAawuVUWedjkHlIPpMSsfZztn%c+vrFDxTXR") || m[1] != "" && m[2] != "z" {
			return l, fmt.Errorf("%s is not a strftime directive; the usual ones are %%Y %%m %%d %%H %%M %%S %%b %%B %%p %%z, and %%%% is a percent sign", m[0])
		}
		l.directives += m[2]
	}
	switch {
	case l.directives == "":
		return l, fmt.Errorf(`%q is not a format; use a strftime layout such as "%%d/%%m/%%Y %%H:%%M", or unix, unix_ms or relative`, source)
	case !l.has("YyGgsc+vFDx"):
		return l, errors.New(`the layout has no year; add %Y, and if the page has none put it in with expr, as in string(now().Year()) + " " + value`)
	case l.has("M") && !l.has("HIklmbBhjFDxv"):
		return l, errors.New("%M is the minute; the month is %m")
	case l.has("Il") && !l.has("pP"):
		return l, errors.New("%I is the hour from 1 to 12, and needs %p for AM or PM; the hour from 0 to 23 is %H")
	}
	return l, nil
}

func (l layout) has(letters string) bool { return strings.ContainsAny(l.directives, letters) }

func (l layout) read(text string, zone *time.Location, _ time.Time) (time.Time, error) {
	named := l.has("Z+") && !l.has("z")
	within := zone
	if named {
		// The library gives an abbreviation that it does not know the offset 0.
		within = time.UTC
	}
	t, err := timefmt.ParseInLocation(text, l.text, within)
	if err != nil {
		return t, errNoMatch
	}
	// The library rolls 30 February over into March. Reading again with the day
	// replaced shows the month that was written.
	if t.Day() <= 3 && l.has("dec+vFDx") {
		if first, err := timefmt.ParseInLocation(text+"|15", l.text+"|%d", within); err == nil && first.Month() != t.Month() {
			return t, errNoDay
		}
	}
	if !named {
		return t, nil
	}
	name, _ := t.Zone()
	if zone, err = namedZone(name, zone, t.Year()); err != nil {
		return t, err
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone), nil
}
