package convert

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"

	"crawlrun/internal/value"
)

// Durations says how a field's lengths of time are written.
type Durations struct {
	Locale Locale
	// bare is the seconds in a number with no unit, and pair those in the first part of "1:30". They are 0 if no format says.
	bare, pair int
}

// AddFormat says what digits with no unit count.
func (d *Durations) AddFormat(name string) error {
	seconds := map[string]int{"%H": 3600, "%M": 60, "%S": 1, "%H:%M": 3600, "%M:%S": 60}[name]
	slot := &d.bare
	if strings.Contains(name, ":") {
		slot = &d.pair
	}
	switch {
	case name == "%H:%M:%S":
		return nil
	case seconds == 0:
		return fmt.Errorf(`%q is not a format of a duration; use "%%M:%%S" or "%%H:%%M" for text such as 3:45, and "%%H", "%%M" or "%%S" for a number alone`, name)
	case *slot != 0:
		return fmt.Errorf("%q reads the same text as an earlier format; remove one", name)
	}
	*slot = seconds
	return nil
}

var (
	errNoDuration   = errors.New("it is not a length of time such as PT1H30M, 1 h 30 min or 1:30:00")
	errTwoDurations = errors.New("it holds more than one length of time, or words that may change it; pick one with regex")
	errNegative     = errors.New("it is negative")
	errCalendarUnit = errors.New("months and years have no fixed number of seconds; take the number with regex, and multiply in expr")
)

// Seconds reads a length of time. A value that is already a number counts seconds, unless a format gives its unit.
func (d Durations) Seconds(val any) (value.Decimal, error) {
	var total decimal.Decimal
	var err error
	switch v := val.(type) {
	case int, float64, value.Decimal:
		total, err = decimal.NewFromString(value.Text(v))
		total = times(total, max(1, d.bare))
	case string:
		if len(v) > maxNumberText {
			return value.Decimal{}, fmt.Errorf("it is over %d bytes long; pick the length of time with regex", maxNumberText)
		}
		text := strings.ToLower(plain(v))
		if isISODuration(text) {
			total, err = isoDuration(text[1:])
		} else {
			total, err = d.read(text)
		}
	default:
		err = errors.New("it is neither text nor a number")
	}
	if err != nil {
		return value.Decimal{}, err
	}
	return value.ParseDecimal(total.Round(9).String())
}

func times(d decimal.Decimal, n int) decimal.Decimal { return d.Mul(decimal.NewFromInt(int64(n))) }

func isISODuration(text string) bool {
	return strings.HasPrefix(text, "p") && strings.Trim(text[1:], "0123456789.,ymwdths") == ""
}

// isoDuration reads what follows the P of ISO 8601, in lower case.
func isoDuration(text string) (total decimal.Decimal, err error) {
	days, clock, _ := strings.Cut(text, "t")
	if days+clock == "" {
		return total, errNoDuration
	}
	for _, part := range [...]struct {
		text, units string
		seconds     []int
	}{{days, "ymwd", []int{0, 0, 7 * 86400, 86400}}, {clock, "hms", []int{3600, 60, 1}}} {
		for rest, last := part.text, -1; rest != ""; {
			size := strings.IndexFunc(rest, unicode.IsLetter)
			if size <= 0 {
				return total, errNoDuration
			}
			count, err := decimal.NewFromString(strings.Replace(rest[:size], ",", ".", 1))
			unit := strings.IndexByte(part.units, rest[size])
			switch {
			case err != nil, unit <= last:
				return total, errNoDuration
			case part.seconds[unit] == 0 && !count.IsZero():
				return total, errCalendarUnit
			}
			total, last, rest = total.Add(times(count, part.seconds[unit])), unit, rest[size+1:]
		}
	}
	return total, nil
}

// read adds up amounts that follow one another, each in a smaller unit than the last.
func (d Durations) read(text string) (total decimal.Decimal, err error) {
	start := strings.IndexFunc(text, unicode.IsNumber)
	if start < 0 {
		return spokenDuration(text)
	}
	if start > 0 && text[start-1] == '.' && !endsInWord(text[:start-1]) {
		start--
	}
	c := cursor{text[start:]}
	for last := decimal.Zero; ; {
		count, unit, err := d.amount(&c, last)
		switch {
		case err != nil:
			return total, err
		case !last.IsZero() && unit.Cmp(last) >= 0:
			return total, errTwoDurations
		}
		total, last = total.Add(count.Mul(unit)), unit
		next := c
		next.mark(".")
		next.mark(",&:")
		if next.word(" and und et y e en og och i и 零 "); !unicode.IsNumber(firstRune(next.ahead())) {
			break
		}
		c.rest = next.ahead()
	}
	if strings.Trim(text[:start], "pt") == "-" && start > 1 {
		return total, errNegative
	}
	if prefix := text[:start]; strings.HasSuffix(prefix, "-") && !endsInWord(prefix[:start-1]) || changesDuration(prefix) || changesDuration(c.rest) {
		return total, errTwoDurations
	}
	return total, nil
}

// spokenDuration reads the few that are usually written without digits.
func spokenDuration(text string) (decimal.Decimal, error) {
	seconds, ok := map[string]int64{
		"a minute": 60, "half an hour": 1800, "an hour": 3600, "one hour": 3600, "an hour and a half": 5400, "a day": 86400, "a week": 604800, "半小时": 1800,
	}[strings.TrimPrefix(text, "about ")]
	if !ok {
		return decimal.Zero, errNoDuration
	}
	return decimal.NewFromInt(seconds), nil
}

// changesDuration reports whether text beside a length of time adds to it, or makes it a date.
func changesDuration(text string) bool {
	const changers wordList = " half quarter plus overnight ago am pm demie demi media meia mezza halbe 半 前 "
	for word, rest := nextWord(text); word != ""; word, rest = nextWord(rest) {
		if _, isUnit := unitNamed(word); changers.has(word) || isUnit && len(word) > 3 && !strings.Contains(rest, ":") {
			return true
		}
	}
	return strings.ContainsFunc(text, unicode.IsNumber)
}
