package induce

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/convert"
	"crawlrun/schema"
)

// A conversion is a reading with no regex, and the function that applies it.
type conversion struct {
	reading
	apply func(text string) (any, error)
}

// locales gives no locale, then the page's language, then some others, each with its name.
func (r *reader) locales(others string) (names []string, locales []convert.Locale) {
	names, locales = []string{""}, []convert.Locale{convert.English}
	for _, name := range append([]string{r.Page.language()}, strings.Fields(others)...) {
		if locale, err := convert.NewLocale(name); err == nil && !slices.Contains(names, name) {
			names, locales = append(names, name), append(locales, locale)
		}
	}
	return names, locales
}

func (r *reader) addNumbers() {
	r.clue = strings.Trim(strings.Map(onlyDigit, r.text), "0")
	names, locales := r.locales("en de fr")
	for i, locale := range locales {
		own := reading{Field: Field{Type: r.kind, Locale: names[i]}, cost: i}
		r.conversions = append(r.conversions, conversion{own, func(text string) (any, error) { return locale.Decimal(text) }})
	}
}

func (r *reader) addDates() {
	add := func(locale convert.Locale, localeName, formatName string, rank int) {
		dates, own := convert.Dates{Locale: locale}, reading{Field: Field{Type: r.kind, Locale: localeName, Format: formatName}}
		if format, err := convert.NewFormat(formatName); formatName != "" && err == nil {
			dates.Formats, own.cost = []convert.Format{format}, costConvert
		}
		own.cost += rank
		r.conversions = append(r.conversions, conversion{own, func(text string) (any, error) {
			if r.kind == schema.Date {
				return dates.Date(text, time.Time{})
			}
			return dates.Time(text, time.Time{})
		}})
	}
	year, day := r.text[:4], r.text[8:10]
	r.dateClues = []*regexp.Regexp{regexp.MustCompile(year + `|\d[-/.](?:\pL+[-/.])?` + year[2:] + `\b`)}
	// A time may be typed in another zone, and so on another day.
	if r.kind == schema.Date {
		r.dateClues = append(r.dateClues, regexp.MustCompile(`(?:^|\D|`+year+`\d\d)0?`+strings.TrimPrefix(day, "0")+`(?:\D|$)`))
	}
	names, locales := r.locales("en-US en-GB de fr es it pt nl")
	for _, format := range []string{"", "loose"} {
		for i, locale := range locales {
			add(locale, names[i], format, i)
		}
	}
	for _, format := range []string{"%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y", "%Y%m%d", "unix", "unix_ms"} {
		add(convert.English, "", format, 0)
	}
}
