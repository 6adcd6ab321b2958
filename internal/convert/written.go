package convert

import (
	"errors"
	"strings"
	"time"
	"unicode/utf8"
)

var (
	errTwoDates  = errors.New("it holds more than one date; pick one with regex")
	errTwoTimes  = errors.New("it holds more than one time of day; pick one with regex, or use type: date")
	errBadTime   = errors.New("it may hold a time of day, but not in a form that is known; give its layout in format, or use type: date")
	errMoreWords = errors.New("it holds more than a date; add format: loose, or pick the date with regex")
)

const (
	// rangeWords and rangeMarks join the ends of a range, or the days of a list.
	rangeWords wordList = " to through thru until till and or bis und au et à al a y e ao tot en do i по и 至 到 "
	rangeMarks          = dashes + "&+/~〜"
	// fillers may stand beside a date, and say nothing more.
	fillers = timeWords + "on the t den le el il am dia ngày feira em de d r roku г года р року год godine pada को बजे 星 期 周 週 曜 요 " +
		"一 二 三 四 五 六 日 天 月 火 水 木 金 土 월 화 수 목 금 토 일 "
)

// findings is what a text says of dates and times of day.
type findings struct {
	day   writtenDay
	clock clock
	// days and clocks count those that differ.
	days, clocks int
	// yearless is a day with no year, which must be the same as day.
	yearless writtenDay
	// hasMore says that there are other words or numbers.
	hasMore bool
	// hasUnreadTime says that one of them looks like a time of day.
	hasUnreadTime bool
}

// readLoose reads the one date in a text.
func readLoose(text string, r *reading) (time.Time, error) { return find(text, r).time(r) }

func (f *findings) time(r *reading) (time.Time, error) {
	other := f.yearless
	switch {
	case f.days == 0:
		return time.Time{}, errNoMatch
	case f.days > 1:
		return time.Time{}, errTwoDates
	case f.day.doubt != nil:
		return time.Time{}, f.day.doubt
	case other.month != 0 && (other.month != f.day.month || other.day != f.day.day):
		return time.Time{}, errTwoDates
	case r.dayOnly && (f.clocks != 1 || f.clock.zone == "" || !r.zoneStated):
		// The time matters to a day only if it moves it into the field's zone.
		f.clock = clock{}
	case f.clocks > 1:
		return time.Time{}, errTwoTimes
	case f.hasUnreadTime && f.clocks == 0:
		return time.Time{}, errBadTime
	}
	return wallTime(f.day, f.clock, r.zone)
}

// find goes once through a text, and tries to read a date or a time at each word and number.
func find(text string, r *reading) *findings {
	f := new(findings)
	if r.language == "de" {
		// The German word for "on" is not the morning.
		text = strings.ReplaceAll(text, " am ", " on ")
	}
	// afterDay says that only marks and words such as "at" have come since a date.
	afterDay := false
	for c := (cursor{text}); c.rest != ""; {
		if isNotLetter(firstRune(c.rest)) && !isDigit(c.rest[0]) {
			_, size := utf8.DecodeRuneInString(c.rest)
			c.rest = c.rest[size:]
			continue
		}
		before, isNumber := text[:len(text)-len(c.rest)], isDigit(c.rest[0])
		wasAfterDay := afterDay
		if afterDay = f.takeDay(&c, before, r); afterDay || f.takeClock(&c, before, wasAfterDay) {
			continue
		}
		if isNumber {
			f.takeNumber(&c, before, wasAfterDay)
			continue
		}
		word := firstWord(c.rest)
		f.hasMore = f.hasMore || !fillers.hasAnyCase(word) && r.names.weekday(word) == 0
		f.hasUnreadTime = f.hasUnreadTime || strings.EqualFold(word, "midnight")
		c.rest, afterDay = c.rest[len(word):], wasAfterDay && timeWords.hasAnyCase(word)
	}
	return f
}

func (f *findings) takeDay(c *cursor, before string, r *reading) bool {
	isNumber := isDigit(c.rest[0])
	if n := len(before); isNumber && n > 1 && before[n-1] == ':' && isDigit(before[n-2]) {
		return false
	}
	start := *c
	d, ok := c.day(r)
	if !ok {
		if d, ok = c.dayWithoutYear(r.names); !ok {
			return false
		}
		// A date may begin at the second word: "item 4. June 3, 2026", or Tuesday in Spanish, "mar 3 mar 2026".
		second := cursor{start.rest[max(digitsAt(start.rest, 0), len(firstWord(start.rest))):]}
		second.mark(".")
		second.rest = second.ahead()
		if _, whole := second.day(r); whole {
			*c = start
			return false
		}
		if !f.takeLateYear(c, &d) {
			if f.yearless.month != 0 && f.yearless != d {
				f.days += 2
			}
			f.yearless, f.hasMore = d, true
			return true
		}
	}
	if f.days == 0 || !d.same(f.day) {
		f.day, f.days = d, f.days+1
	}
	if isNumber && endsRange(before) || digitsAt(start.rest, 0) == 4 && c.beginsRange() {
		f.days++
	}
	return true
}

// takeLateYear reads the rest of "Jun 3 14:05:00 UTC 2026", as C's asctime and Twitter write it.
func (f *findings) takeLateYear(c *cursor, d *writtenDay) bool {
	at := *c
	t, ok := at.clock("")
	if !ok {
		return false
	}
	if d.year, _ = at.number(4, 4); !isLikelyYear(d.year) {
		d.year = 0
		return false
	}
	f.addClock(t)
	*c = at
	return true
}

// endsRange reports whether a text ends in a short number and a mark or word
// that joins it to what follows: "3-", "3rd and", "3. bis".
func endsRange(before string) bool {
	before = strings.TrimSuffix(before, " ")
	if word := lastWord(before); rangeWords.hasAnyCase(word) {
		before = before[:len(before)-len(word)]
	} else if r := lastRune(before); strings.ContainsRune(rangeMarks+".,", r) {
		before = before[:len(before)-utf8.RuneLen(r)]
	} else {
		return false
	}
	before = strings.TrimSuffix(strings.TrimSuffix(before, " "), ".")
	if word := lastWord(before); wordList(" st nd rd th er ").hasAnyCase(word) {
		before = before[:len(before)-len(word)]
	}
	rest := strings.TrimRight(before[max(0, len(before)-4):], "0123456789")
	digits := min(4, len(before)) - len(rest)
	// Minutes and seconds begin no range, and nor does the end of a whole date.
	return digits >= 1 && digits <= 2 && !strings.HasSuffix(rest, ":") && !strings.HasSuffix(rest, "h")
}

// beginsRange reports whether a mark and a second day follow, as in 2026年6月3日-5日.
func (c cursor) beginsRange() bool {
	if c.mark(rangeMarks+"、") == 0 && !c.word(rangeWords) {
		return false
	}
	if at := c; digitsAt(c.ahead(), 0) > 0 {
		if _, isTime := at.clock(""); isTime {
			return false
		}
	}
	_, ok := c.number(1, 2)
	return ok
}

func (f *findings) takeClock(c *cursor, before string, afterDay bool) bool {
	t, ok := c.clock(before)
	if !ok {
		return false
	}
	f.addClock(t)
	// The 6 of "6-8 pm" is a time too.
	if !afterDay && endsRange(before) && !strings.HasSuffix(strings.TrimSuffix(before, " "), ",") {
		f.clocks++
	}
	return true
}

func (f *findings) addClock(t clock) {
	if f.clocks == 0 || t != f.clock {
		f.clock, f.clocks = t, f.clocks+1
	}
}

// takeNumber passes over digits that are neither a date nor a time that can be read.
func (f *findings) takeNumber(c *cursor, before string, afterDay bool) {
	size := digitsAt(c.rest, 0)
	hour, rest := atoi(c.rest[:min(size, 4)]), cursor{c.rest[size:]}
	dotted := strings.HasPrefix(rest.rest, ".") && digitsAt(rest.rest, 1) == 2
	after := rest
	isMarked := after.half() != "" || after.word(" hrs hours ")
	if size <= 2 && hour <= 24 && (announcesTime(before) || afterDay && dotted || rest.phrase("o'clock", "h")) || (size == 3 || size == 4) && isMarked {
		f.hasUnreadTime = true
	}
	f.hasMore, c.rest = true, c.rest[size:]
}
