package convert

import (
	"regexp"
	"strings"
	"time"
)

// span is a length of time. Days and months follow the calendar, not the clock.
type span struct{ months, days, seconds int }

// timeUnits names the units of relative dates and of durations.
var timeUnits = []struct {
	names wordList
	span
}{
	{" s sec second sek sekunde sekunden sekunder seconde seconden segundo seg secondi secondo sekund sekundy с сек секунд секунды секунда 秒 秒钟 秒鐘 초 ", span{seconds: 1}},
	{" m min mn minute minuten minuto minuti minut minuty minuter minutter minuut minuuttia dk dakika perc menit phút " +
		"м мин минут минуты минута хв хвилин 分 分钟 分鐘 分間 분 ", span{seconds: 60}},
	{" h hs hr hour std stunde stunden heure hora ora ore uur uren u t tim timme timmar timer tunti tuntia godz godzina godziny godzin hod saat óra jam giờ " +
		"ч час часа часов 小时 小時 钟头 時間 时 시간 ", span{seconds: 3600}},
	{" d day tag tage j jour día dia giorno giorni dag dagen dagar dage dzień dni д дн день дня дней 天 日 日間 일 ", span{days: 1}},
	{" w wk week woche wochen semaine semana settimana settimane weken неделя недели недель 周 週 星期 週間 주 ", span{days: 7}},
	{" mo month monat monate mois mes meses 月 ", span{months: 1}},
	{" y yr year jahr jahre año ano 年 ", span{months: 12}},
}

var (
	dayOffsets = map[string]int{
		"today": 0, "yesterday": -1, "tomorrow": 1, "今天": 0, "今日": 0, "昨天": -1, "昨日": -1, "前天": -2, "明天": 1, "后天": 2,
	}
	namedDay = regexp.MustCompile(`^(\pL+),?(?: at)? ?(?:(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?)?$`)
	distance = regexp.MustCompile(`^(?:about |约 ?)?(?:(.+?) ?(?:ago|[以之]?前)|in (.+)|(.+?)[以之]?[后後])$`)
	amount   = regexp.MustCompile(`^(\d{1,6}|an? |one |[半一两二三四五六七八九十]) ?[个個]?(\pL+),? ?(?:and )?`)
)

func readRelative(text string, r *reading) (time.Time, error) {
	now, text := r.instant(r.now.Truncate(time.Second)), strings.ToLower(text)
	switch text {
	case "now", "just now", "moments ago", "a moment ago", "a few seconds ago", "less than a minute ago", "刚刚", "剛剛", "刚才":
		return now, nil
	}
	if m := namedDay.FindStringSubmatch(text); m != nil {
		if offset, ok := dayOffsets[m[1]]; ok {
			return onDay(now.AddDate(0, 0, offset), m[2:5], m[5], r.zone)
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
	return r.instant(time.Unix(t.AddDate(0, 0, sign*total.days).Unix()+int64(sign*total.seconds), 0)), nil
}

func onDay(day time.Time, parts []string, half string, zone *time.Location) (time.Time, error) {
	if parts[0] == "" {
		return day, nil
	}
	t := clock{hour: atoi(parts[0]), minute: atoi(parts[1]), second: atoi(parts[2])}
	t.inHalf(half)
	return wallTime(writtenDay{year: day.Year(), month: int(day.Month()), day: day.Day()}, t, zone)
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
	for _, unit := range timeUnits {
		if unit.names.has(name) || len(name) > 2 && unit.names.has(strings.TrimSuffix(name, "s")) {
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
