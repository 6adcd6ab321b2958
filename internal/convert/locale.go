package convert

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Locale says how numbers and dates are written.
type Locale struct {
	name, language string
	point          byte
	// groups holds each character that may stand between groups of digits.
	groups string
	// stated is false for the default, which settles nothing that another locale reads differently.
	stated bool
	order  dayOrder
}

// English is the Locale of a field that states none.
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
	l.name, l.language, l.stated = name, base.String(), true
	l.order = orderIn(l.language, region.String())
	switch {
	case marks[len(marks)-1] == ",":
		l.point, l.groups = ',', ". "
	case marks[0] == "'", marks[0] == " ":
		l.groups = marks[0]
	}
	return l, nil
}

// dayOrder says which comes first in a date such as 03/04/2026.
type dayOrder int

const (
	eitherFirst dayOrder = iota
	dayFirst
	monthFirst
)

// orderIn gives eitherFirst where both orders are in use, or neither. The
// region is ZZ if the locale names none.
func orderIn(language, region string) dayOrder {
	const (
		mixedRegions  wordList = " US CA PH ZA KE GH PA PR BZ AS GU MP VI UM FM MH PW 001 "
		yearLanguages wordList = " zh yue ja ko hu lt mn eu fa fil tl "
	)
	switch {
	case language == "en" && region == "US":
		return monthFirst
	case language == "en" && region == "ZZ", mixedRegions.has(region), yearLanguages.has(language):
		return eitherFirst
	}
	return dayFirst
}
