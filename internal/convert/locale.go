package convert

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Locale says how numbers are written.
type Locale struct {
	name, language string
	point          byte
	// groups holds each character that may stand between groups of digits.
	groups string
}

// English is the default Locale.
var English = Locale{name: "en", language: "en", point: '.', groups: ","}

// NewLocale takes a language tag such as de, pt-BR or zh_CN.
func NewLocale(name string) (Locale, error) {
	tag, err := language.Parse(name)
	base, _, region := tag.Raw()
	if err != nil || tag == language.Und {
		return English, fmt.Errorf("%q is not a locale; use a language code such as en, de, fr, zh, ja, pt-BR or de-CH", name)
	}
	tag, _ = language.Compose(base, region)
	tag, _ = tag.SetTypeForKey("nu", "latn")
	marks := strings.FieldsFunc(plain(message.NewPrinter(tag).Sprintf("%.1f", 1234567.5)), unicode.IsDigit)
	l := English
	l.name, l.language = name, base.String()
	switch {
	case marks[len(marks)-1] == ",":
		l.point, l.groups = ',', ". "
	case marks[0] == "'", marks[0] == " ":
		l.groups = marks[0]
	}
	return l, nil
}

// scale is a word that multiplies the number before it by a power of ten.
type scale struct {
	words []string
	power int
	// languages is empty if the word means the same everywhere.
	languages []string
}

var (
	cjk      = []string{"zh", "ja", "yue"}
	iberian  = []string{"es", "pt"}
	latinate = []string{"de", "fr", "es", "it", "pt", "nl", "pl"}
	russian  = []string{"ru", "uk"}
	scales   = []scale{
		{[]string{"k", "thousand"}, 3, nil},
		{[]string{"mn", "million", "millions"}, 6, nil},
		{[]string{"bn"}, 9, nil},
		{[]string{"lakh", "lakhs"}, 5, nil},
		{[]string{"crore", "crores"}, 7, nil},
		{[]string{"billion"}, 9, []string{"en"}},
		{[]string{"trillion", "tn"}, 12, []string{"en"}},
		{[]string{"tsd", "tausend", "mille", "mila", "tys"}, 3, latinate},
		{[]string{"mio", "millionen", "mln", "millón", "millones", "milione", "milioni", "milhão", "milhões", "miljoen"}, 6, latinate},
		{[]string{"mrd", "mld", "milliarde", "milliarden", "milliard", "milliards", "miliardi", "bilhão", "bilhões", "miljard"}, 9, latinate},
		{[]string{"mil"}, 3, iberian},
		{[]string{"тыс", "тис"}, 3, russian},
		{[]string{"млн"}, 6, russian},
		{[]string{"млрд"}, 9, russian},
		{[]string{"十"}, 1, cjk},
		{[]string{"百"}, 2, cjk},
		{[]string{"千"}, 3, cjk},
		{[]string{"万", "萬"}, 4, cjk},
		{[]string{"亿", "億"}, 8, cjk},
		{[]string{"천"}, 3, []string{"ko"}},
		{[]string{"만"}, 4, []string{"ko"}},
		{[]string{"억"}, 8, []string{"ko"}},
	}
	// These units begin with a scale that is theirs, not the number's.
	scaledUnits = []string{"千克", "千米", "千瓦", "千卡", "千焦", "千帕", "千伏", "千赫", "千字节", "百帕", "百分"}
)

// power reads the scale words that the text after a number begins with.
func (l Locale) power(suffix string, money bool) (int, error) {
	rest := strings.TrimPrefix(suffix, " ")
	word := firstWord(rest)
	attached := rest == suffix
	switch {
	case word == "M", word == "m" && money:
		return 6, nil
	case word == "B" && (attached || money), word == "b" && money:
		return 9, nil
	case word == "w" && attached && l.language == "zh":
		return 4, nil
	case word == "m" && attached:
		return 0, fmt.Errorf(`"m" may be million or a unit; take the digits with regex, and multiply in expr if need be`)
	case slices.ContainsFunc(scaledUnits, func(unit string) bool { return strings.HasPrefix(rest, unit) }):
		return 0, nil
	}
	i := slices.IndexFunc(scales, func(s scale) bool { return slices.Contains(s.words, strings.ToLower(word)) })
	if i < 0 {
		return 0, nil
	}
	s := scales[i]
	if len(s.languages) > 0 && !slices.Contains(s.languages, l.language) {
		return 0, fmt.Errorf("locale %s cannot read %q; set the page's locale, such as locale: %s", l.name, word, s.languages[0])
	}
	more, err := l.power(rest[len(word):], false)
	return s.power + more, err
}

// firstWord is a run of letters, or one character of a script without spaces.
func firstWord(text string) string {
	for i, r := range text {
		if unspaced := unicode.In(r, unicode.Han, unicode.Hangul); unspaced && i == 0 {
			return string(r)
		} else if unspaced || !unicode.IsLetter(r) {
			return text[:i]
		}
	}
	return text
}
