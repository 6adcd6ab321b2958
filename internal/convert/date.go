package convert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// Dates says how a field's dates are written. A date that can be read in only
// one way is read whatever the Formats.
type Dates struct {
	Formats []Format
	// Zone is that of text that names none. Nil is value.NoZone, and leaves the
	// day of text that names a zone as it was written.
	Zone *time.Location
	// Locale gives the names of months, and the order of day and month.
	Locale Locale
}

var (
	errNoMatch = errors.New("no format matches")
	errNoDay   = errors.New("there is no such day or time")
	errRange   = errors.New("it is outside the years 1 to 9999; if it counts milliseconds, use format: unix_ms")
)

// Date reads a day.
func (d Dates) Date(val any, now time.Time) (value.Date, error) {
	t, err := d.read(val, now, true)
	if d.Zone != nil {
		t = t.In(d.Zone)
	}
	return value.DateOf(t), err
}

// Time reads an instant. Relative text counts from now.
func (d Dates) Time(val any, now time.Time) (time.Time, error) { return d.read(val, now, false) }

func (d Dates) read(val any, now time.Time, dayOnly bool) (time.Time, error) {
	zone := cmp.Or(d.Zone, value.NoZone)
	switch v := val.(type) {
	case time.Time:
		return v, nil
	case value.Date:
		year, month, day := v.Time().Date()
		return time.Date(year, month, day, 0, 0, 0, 0, zone), nil
	}
	r := &reading{
		zone: zone, zoneStated: d.Zone != nil, now: now, dayOnly: dayOnly,
		language: d.Locale.language, names: calendarOf(d.Locale.language), order: d.Locale.order,
	}
	text := plain(value.Text(val))
	err := errNoMatch
	for _, formats := range [...][]Format{d.Formats, {{read: readISO}, {read: readRFC822}, {read: d.readUnformatted}}} {
		for _, format := range formats {
			t, failure := format.read(text, r)
			if failure == nil && (t.Year() < 1 || t.Year() > 9999) {
				failure = errRange
			}
			if failure == nil {
				return t, nil
			}
			if errors.Is(err, errNoMatch) {
				err = failure
			}
		}
	}
	if errors.Is(err, errNoMatch) {
		err = d.explain(text)
	}
	return time.Time{}, err
}

// readUnformatted reads a date that none of the formats does. Where there is a
// layout, it leaves a day and month in digits alone: if 12/25/2026 does not fit
// the layout, then the layout is misreading 12/01/2026.
func (d Dates) readUnformatted(text string, r *reading) (time.Time, error) {
	f := find(text, r)
	hasLayout := slices.ContainsFunc(d.Formats, func(f Format) bool { return f.isLayout })
	switch {
	case hasLayout && (f.day.inDigits || f.hasMore):
		return time.Time{}, errNoMatch
	case f.days == 1 && f.day.doubt == nil && f.hasMore:
		return time.Time{}, errMoreWords
	}
	return f.time(r)
}

// explain says what to do about text that no format matches.
func (d Dates) explain(text string) error {
	names := calendarOf(d.Locale.language)
	for word, rest := nextWord(text[:min(len(text), maxNumberText)]); word != ""; word, rest = nextWord(rest) {
		if language := languageOfMonth(word); language != "" && names.month(word) == 0 {
			return fmt.Errorf("%q may be a month in another language; set the page's locale, such as locale: %s", word, language)
		}
	}
	switch {
	case len(d.Formats) == 1 && d.Formats[0].name == "loose":
		return errors.New("it holds no date with a day, a month and a year of four digits; add a layout or relative to format")
	case len(d.Formats) > 0:
		quoted := xslices.Map(d.Formats, func(f Format) string { return strconv.Quote(f.name) })
		return fmt.Errorf("it does not match format %s; add its layout to format, or pick the date with regex", strings.Join(quoted, " or "))
	case digitsAt(text, 0) == len(text):
		return errors.New("it is not a date; for a timestamp add format: unix or unix_ms")
	}
	return errors.New(`it is not a date with a day, a month and a year of four digits; give its layout, as in format: "%d/%m/%y", or format: relative`)
}

// wallTime checks a day and a time, and places them in the zone that the text names, or else in zone.
func wallTime(d writtenDay, t clock, zone *time.Location) (time.Time, error) {
	date := time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
	endOfDay := t.hour == 24 && t.minute+t.second+t.nanos == 0
	if int(date.Month()) != d.month || date.Day() != d.day || t.hour > 23 && !endOfDay || t.minute > 59 || t.second > 60 {
		return time.Time{}, errNoDay
	}
	zone, err := namedZone(t.zone, zone, d.year)
	if err != nil {
		return time.Time{}, err
	}
	return time.Date(d.year, time.Month(d.month), d.day, t.hour, t.minute, t.second, t.nanos, zone), nil
}

// atoi reads digits that have been checked; none are 0.
func atoi(digits string) int {
	if digits == "" {
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return n
}
