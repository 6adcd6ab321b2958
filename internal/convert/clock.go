package convert

import "strings"

// clock is a time of day as a text gives it.
type clock struct {
	hour, minute, second, nanos int
	// zone is an offset, an abbreviation or a name, or "".
	zone string
}

// timeWords say that a time follows, so that "um 14.30" is one.
const timeWords wordList = " at um à a às as las les ore alle om kl klo godz o v в о pukul saat la kell ob u στις lúc "

// clock takes a time of day. Before is the text before it.
func (c *cursor) clock(before string) (t clock, ok bool) {
	at := *c
	half := ""
	// Chinese, Japanese and Korean put the half of the day first.
	if isUnspaced(firstRune(at.rest)) || isUnspaced(lastRune(strings.TrimSuffix(before, " "))) || strings.HasSuffix(before, ". ") {
		half = at.half()
	}
	switch {
	case at.phrase("noon", "12 noon", "12:00 noon", "midday"):
		t.hour = 12
	case digitsAt(at.ahead(), 0) == 0:
		return t, false
	default:
		if t, ok = at.clockDigits(before); !ok {
			return t, false
		}
	}
	hasSeconds := strings.Count(c.rest[:len(c.rest)-len(at.rest)], ":") == 2
	if half == "" {
		half = at.half()
	}
	at.word(" uhr uur h hs hrs horas ч ")
	t.inHalf(half)
	// In lower case these are also words of German and French, which write no AM or PM.
	if word := firstWord(at.ahead()); half != "" && at.word(" ist bst et ct mt pt aest aedt hkt jst sgt ") {
		t.zone = strings.ToUpper(word)
	} else {
		t.zone = at.zone(hasSeconds || strings.HasSuffix(before, "T"))
	}
	*c = at
	return t, true
}

// inHalf moves the hour by "am", "pm" or "". One that cannot be so moved becomes an hour that no day has.
func (t *clock) inHalf(half string) {
	switch {
	case half == "pm" && t.hour < 12:
		t.hour += 12
	case half == "am" && t.hour == 12:
		t.hour = 0
	case half == "am" && t.hour > 12:
		t.hour = 99
	}
}

// clockDigits reads 9:30, 9:30:05.25, 14h30 and 14时30分, and 9 or 9.30 where a word shows it to be a time.
func (c *cursor) clockDigits(before string) (t clock, ok bool) {
	if t.hour, ok = c.number(1, 2); !ok {
		return t, false
	}
	switch at := *c; {
	case strings.HasPrefix(c.rest, ":"):
		c.mark(":")
		if t.minute, ok = c.number(2, 2); ok && strings.HasPrefix(c.rest, ":") && digitsAt(c.rest, 1) == 2 {
			t.second, c.rest = atoi(c.rest[1:3]), c.rest[3:]
			if size := digitsAt(c.rest, 1); size > 0 && (c.rest[0] == '.' || c.rest[0] == ',') {
				t.nanos, c.rest = atoi((c.rest[1:1+min(size, 9)] + "00000000")[:9]), c.rest[1+size:]
			}
		}
		return t, ok
	case c.mark("时時点點시") != 0, expectsTime(before) && c.word(" h horas "):
		if t.minute, _ = c.number(1, 2); c.mark("半") != 0 {
			t.minute = 30
		}
		if at = *c; at.mark("分분") != 0 || at.word(" min ") {
			*c = at
			if second, ok := at.number(1, 2); ok && at.mark("秒초") != 0 {
				t.second, *c = second, at
			}
		}
		return t, firstRune(c.rest) != '間'
	}
	dotted := strings.HasPrefix(c.rest, ".") && digitsAt(c.rest, 1) == 2
	if dotted {
		t.minute, c.rest = atoi(c.rest[1:3]), c.rest[3:]
	}
	at := *c
	return t, at.half() != "" || at.word(" uhr uur ") || dotted && announcesTime(before)
}

// announcesTime reports whether a text ends in a word such as "at".
func announcesTime(before string) bool {
	before = strings.TrimSuffix(strings.TrimSuffix(before, " "), ".")
	return strings.HasSuffix(before, "@") || timeWords.hasAnyCase(lastWord(before))
}

// expectsTime reports whether "2 h" after a text is a time of day, and not a length of time.
func expectsTime(before string) bool {
	before = before[max(0, len(before)-16):]
	return announcesTime(before) || !isInWord(lastRune(strings.TrimRight(before, " :(,"+dashes)))
}
