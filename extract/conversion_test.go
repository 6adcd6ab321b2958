package extract

import "testing"

func TestConversionsUseTheFieldsLocaleAndFormat(t *testing.T) {
	const page = `<h1>3 de março de 2026</h1><h2>03/04/2026</h2><p>Meets Sept. 3rd, 2026 at 9:30 a.m. in room 4</p><b>3:45</b><i>PT1H30M</i><u>1.299 €</u>`
	for field, want := range map[string]string{
		`{select: h1, type: date, locale: pt}`:                               `"2026-03-03"`,
		`{select: h2, type: date, locale: en-GB}`:                            `"2026-04-03"`,
		`{select: h2, type: date, invalid: missing}`:                         `null`,
		`{select: p, type: datetime, format: loose, zone: America/Chicago}`:  `"2026-09-03T09:30:00-05:00"`,
		`{select: i, type: duration}`:                                        `5400`,
		`{select: b, type: duration, format: "%M:%S"}`:                       `225`,
		`{select: b, type: duration, invalid: missing, default: 90 minutes}`: `5400`,
		`{expr: duration("1.5s"), type: duration}`:                           `1.5`,
		`{select: u, type: decimal, invalid: missing}`:                       `null`,
		`{select: u, type: decimal, locale: en}`:                             `1.299`,
	} {
		c := begin(t, "parsers: {p: {items: {i: {fields: {h: {select: h1, hidden: true}, f: "+field+"}}}}}")
		expect(t, field, describe(c.read(page)), `{"f":`+want+`}`)
	}
}
