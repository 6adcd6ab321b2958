package convert

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// span is a length of time. Days and months follow the calendar, not the clock.
type span struct{ months, days, seconds int }

var relativeUnits = []struct {
	names []string
	span
}{
	{[]string{"s", "sec", "second", "秒", "秒钟", "秒鐘"}, span{seconds: 1}},
	{[]string{"m", "min", "minute", "分", "分钟", "分鐘"}, span{seconds: 60}},
	{[]string{"h", "hr", "hour", "小时", "小時", "钟头"}, span{seconds: 3600}},
	{[]string{"d", "day", "天", "日"}, span{days: 1}},
	{[]string{"w", "wk", "week", "周", "週", "星期"}, span{days: 7}},
	{[]string{"mo", "month", "月"}, span{months: 1}},
	{[]string{"y", "yr", "year", "年"}, span{months: 12}},
}

var (
	dayOffsets = map[string]int{
		"today": 0, "yesterday": -1, "tomorrow": 1, "今天": 0, "今日": 0, "昨天": -1, "昨日": -1, "前天": -2, "明天": 1, "后天": 2,
	}
	namedDay = regexp.MustCompile(`^(\pL+),?(?: at)? ?(?:(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?)?$`)
	distance = regexp.MustCompile(`^(?:about |约 ?)?(?:(.+?) ?(?:ago|[以之]?前)|in (.+)|(.+?)[以之]?[后後])$`)
	amount   = regexp.MustCompile(`^(\d{1,6}|an? |one |[半一两二三四五六七八九十]) ?[个個]?(\pL+),? ?(?:and )?`)
)

func readRelative(text string, zone *time.Location, now time.Time) (time.Time, error) {
	now, text = now.Truncate(time.Second).In(zone), strings.ToLower(text)
	switch text {
	case "now", "just now", "moments ago", "a moment ago", "a few seconds ago", "less than a minute ago", "刚刚", "剛剛", "刚才":
		return now, nil
	}
	if m := namedDay.FindStringSubmatch(text); m != nil {
		if offset, ok := dayOffsets[m[1]]; ok {
			return onDay(now.AddDate(0, 0, offset), m[2:5], m[5])
		}
	}
	m := distance.FindStringSubmatch(text)
	if m == nil {
		return now, errNoMatch
	}
	total, ok := readSpan(m[1] + m[2] + m[3])
	if !ok {
		return now, errNoMatch
	}
	sign := 1
	if m[1] != "" {
		sign = -1
	}
	t := now.AddDate(0, sign*total.months, 0)
	if t.Day() != now.Day() {
		// A month before 31 March is the end of February.
		t = t.AddDate(0, 0, -t.Day())
	}
	return time.Unix(t.AddDate(0, 0, sign*total.days).Unix()+int64(sign*total.seconds), 0).In(zone), nil
}

func onDay(day time.Time, clock []string, half string) (time.Time, error) {
	if clock[0] == "" {
		return day, nil
	}
	t, err := wallTime(day.Year(), int(day.Month()), day.Day(), clock, 0, "", day.Location())
	if err != nil || half == "" {
		return t, err
	}
	hour := atoi(clock[0]) % 12
	if half == "pm" {
		hour += 12
	}
	return time.Date(day.Year(), day.Month(), day.Day(), hour, t.Minute(), t.Second(), 0, day.Location()), nil
}

// readSpan adds up amounts such as "1 hour 20 minutes".
func readSpan(text string) (total span, ok bool) {
	for text != "" {
		m := amount.FindStringSubmatch(text)
		if m == nil {
			return total, false
		}
		unit, ok := unitNamed(m[2])
		if !ok {
			return total, false
		}
		count := countOf(m[1])
		if m[1] == "半" {
			count, unit = 1, span{months: unit.months / 2, days: unit.months % 2 * 15, seconds: unit.seconds/2 + unit.days*43200}
		}
		total = span{total.months + count*unit.months, total.days + count*unit.days, total.seconds + count*unit.seconds}
		text = text[len(m[0]):]
	}
	return total, true
}

func unitNamed(name string) (span, bool) {
	for _, unit := range relativeUnits {
		if slices.Contains(unit.names, name) || len(name) > 2 && slices.Contains(unit.names, strings.TrimSuffix(name, "s")) {
			return unit.span, true
		}
	}
	return span{}, false
}

func countOf(word string) int {
	if isDigit(word[0]) {
		return atoi(word)
	}
	word = strings.Replace(word, "两", "二", 1)
	return max(0, strings.Index("一二三四五六七八九十", word))/len("一") + 1
}
