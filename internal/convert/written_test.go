package convert

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// datesIn reads "locale|zone;format;format".
func datesIn(t testing.TB, setup string) Dates {
	t.Helper()
	name, rest, _ := strings.Cut(setup, "|")
	d := dates(t, rest)
	d.Locale = localeOrNone(t, name)
	return d
}

func TestDatesAsSitesWriteThem(t *testing.T) {
	for setup, lines := range map[string]string{
		"|": `
			June 3, 2026 ; 3 Jun 2026 ; 2026/06/03 ; 2026-6-3 ; 2026.06.03 ; 2026年6月3日 ; 2026 年 6 月 3 日 ; 2026년 6월 3일 ; 2026. 6. 3. ; 2026年6月3日(水) => 2026-06-03 00:00 Z
			Wednesday, June 3rd, 2026 ; Wed. 3rd of June 2026 ; JUN 03 2026 ; 03-Jun-2026 ; 03JUN2026 ; 2026-Jun-03 ; June 3,2026 ; the 3rd day of June, 2026 ; 2026年6月3日 星期三 => 2026-06-03 00:00 Z
			25/06/2026 ; 6/25/2026 ; 25.06.2026 ; 25. 6. 2026 ; 06-25-2026 => 2026-06-25 00:00 Z
			06/06/2026 => 2026-06-06 00:00 Z
			June 3, 2026 at 2:05 PM ; 3 Jun 2026 2:05 PM ; 2026/06/03 14:05 ; 2:05pm, June 3, 2026 ; 2026年6月3日 下午2:05 ; 2026年6月3日14时05分 ; 2026-06-03 2:05 p.m. => 2026-06-03 14:05 Z
			Wed Jun 3 14:05:00 2026 ; Wed Jun 03 14:05:00 +0000 2026 ; Wed Jun 3 14:05:00 UTC 2026 ; June 3, 2026 - 14:05 ; June 3, 2026 | 2.05pm ; 2026-6-3T14:05:00Z => 2026-06-03 14:05 Z
			June 3, 2026 2:05 PM ET ; June 3, 2026 2:05 PM EDT ; June 3, 2026 2:05 pm (EDT) ; June 3, 2026 2:05 PM Eastern Time ; June 3, 2026 14:05 GMT-4 ; 2026/06/03 14:05:00 -04:00 => 2026-06-03 14:05 -04:00
			June 3, 2026 12:05 am => 2026-06-03 00:05 Z
			June 3, 2026, noon ; June 3, 2026 12 p.m. => 2026-06-03 12:00 Z
			03/06/2026 ; 3.6.2026 ; 03-06-2026 10:00 => !either way round
			6/3/26 ; 25/06/26 => !two digits
			June 2026 ; June 3 ; 3 Jun 26 ; 25/06/2569 => !four digits
			June 31, 2026 ; 13/13/2026 ; 2026/13/01 ; June 3, 2026 14:05 am ; June 3, 2026 25:00 => !no such day
			Posted June 3, 2026 => !format: loose
			3. März 2026 => !locale: de
			June 3, 2026 2:05 PM IST ; Jun 3 2026, 2:05pm ist ; June 3, 2026 2:05 PM India Standard Time => !several zones`,
		"en|":    "03/06/2026 => !either way round",
		"en-CA|": "03/06/2026 => !either way round",
		"en-US|": "06/03/2026 ; 3 June 2026 => 2026-06-03 00:00 Z\n25/06/2026 => !locale's order",
		"en-GB|": "03/06/2026 ; June 3, 2026 => 2026-06-03 00:00 Z\n06/25/2026 => !locale's order",
		"de|":    "Dienstag, 3. März 2026 um 14.30 Uhr ; Di., 03.03.2026, 14:30 Uhr ; 3. Mrz. 2026 14:30 ; 3 MARZ 2026 14:30 ; March 3, 2026 14:30 => 2026-03-03 14:30 Z",
		"fr|":    "le 1er février 2026 à 14h30 ; dim. 1 févr. 2026, 14 h 30 ; 1 fevrier 2026 - 14h30 => 2026-02-01 14:30 Z\n3 jui 2026 => !four digits",
		"es|":    "martes, 3 de marzo de 2026 a las 2:30 p. m. ; mar 3 mar 2026 14:30 ; mar., 3 de mar. del 2026 14:30 h => 2026-03-03 14:30 Z",
		"pt|":    "terça-feira, 3 de março de 2026 às 14h30 => 2026-03-03 14:30 Z",
		"ru|":    "3 марта 2026 г. в 14:30 ; 3 мар. 2026, 14:30 => 2026-03-03 14:30 Z",
		"cs|":    "3. července 2026 ; 3. 7. 2026 => 2026-07-03 00:00 Z\n3. červen 2026 => 2026-06-03 00:00 Z",
		"hu|":    "2026. március 3. 14:30 => 2026-03-03 14:30 Z",
		"tr|":    "3 MAYIS 2026 Pazar => 2026-05-03 00:00 Z",
		"hi|":    "3 जन॰ 2026 => 2026-01-03 00:00 Z",
		"ko|":    "2026. 1. 3. PM 2:05 ; 2026년 1월 3일 오후 2시 5분 => 2026-01-03 14:05 Z",
		"vi|":    "ngày 3 tháng 6 năm 2026 => 2026-06-03 00:00 Z",
		"|America/Chicago;loose": `
			Meets Sept. 3rd, 2026 at 9:30 a.m. in room 4 ; 9:30 AM CITY HALL, Thursday September 3 2026 ; Agenda 12: 2026-09-03T09:30:00-05:00 => 2026-09-03 09:30 -05:00
			Sep 3, 2026 9:30 am Central Library ; Sept 3 hearing (September 3, 2026, 9:30 CT) ; 5 may attend on 3 Sep 2026 at 9.30 ; v1.2.3 of 3 Sep 2026, 9:30 local time => 2026-09-03 09:30 -05:00
			Posted 3 Sep 2026 by Ann, 12 comments ; Sep 3, 2026 (updated Sep 3, 2026) ; © 2025 September 3, 2026 ; Room 4, Sep 3, 2026 => 2026-09-03 00:00 -05:00
			Posted 05/06/2026 => !either way round
			June 3, 2026 or June 4, 2026 ; 3-5 June 2026 ; 3rd and 5th June 2026 ; May 30 - June 2, 2026 ; 30 May to 2 June 2026 ; 2026年6月3日-5日 ; 2026年6月3日至6月5日 => !more than one date
			23.-25.06.2026 ; 6/23 - 6/25/2026 ; June 3, 2026, moved to July 1 ; 3, 4 June 2026 => !more than one date
			June 3, 2026 9:30-11:00 ; June 3, 2026, 6-8 pm ; June 3, 2026 9 am to 5 pm ; June 3, 2026, 6 to 8 p.m. => !more than one time
			June 3, 2026 at 7 ; June 3, 2026 930am ; June 3, 2026 at midnight ; June 3, 2026 19.30 ; June 3, 2026, lasts 2 h ; June 3, 2026, 7 o'clock => !not in a form
			June 3-5, 2026 ; no meeting ; June 2026 ; call 555-12-3456 => !holds no date`,
		"de|;loose": "Raum 4 am 3. Juni 2026 => 2026-06-03 00:00 Z\num 12:30 am 3. Juni 2026 => 2026-06-03 12:30 Z\n3. bis 5. Juni 2026 => !more than one date",
		"|;%b %d, %Y %I:%M %p": `
			Sept. 4, 2026 3:05 p.m. ; September 4th, 2026 3:05PM ; SEP  4 ,2026 3:05 P.M ; Sep.4, 2026 3:05 pm => 2026-09-04 15:05 Z
			Sep 4, 26 3:05 pm => !does not match`,
		"|;%b. %dth %Y":          "Sept. 4th 2026 => 2026-09-04 00:00 Z\nMay 4th 2026 => 2026-05-04 00:00 Z",
		"|;%m/%d/%Y;%m/%d/%y":    "6/3/26 ; 6 / 3 / 2026 ; June 3, 2026 => 2026-06-03 00:00 Z\n25/06/2026 ; 6/3/026 ; 6/3/20260 => !does not match",
		"|;%d/%m/%y %H:%M":       "3/6/2012:30 => !does not match",
		"|;%Y%m%d%H%M %:z":       "202606031405 +02:00 => 2026-06-03 14:05 +02:00",
		"|;%G-W%V %a":            "2026-W23 Wed. => 2026-06-03 00:00 Z",
		"pt|;%A, %d de %B de %Y": "terça-feira, 3 de março de 2026 ; Ter., 3º de MAR. de 2026 => 2026-03-03 00:00 Z",
		"en-GB|;relative":        "03/06/2026 => 2026-06-03 00:00 Z",
	} {
		d := datesIn(t, setup)
		table(t, lines, func(text string) (any, error) {
			got, err := d.Time(text, now)
			return got.Format("2006-01-02 15:04 Z07:00"), err
		})
	}
}

func TestADayNeedsNoSingleTime(t *testing.T) {
	table(t, "June 3, 2026, 6-8 pm ; June 3, 2026 9:30 IST ; June 3, 2026 at 7 => 2026-06-03", func(text string) (any, error) {
		return datesIn(t, "|;loose").Date(text, now)
	})
	table(t, "On June 3, 2026 11 pm PDT => 2026-06-04", func(text string) (any, error) { return datesIn(t, "|UTC;loose").Date(text, now) })
}

func TestEveryMonthNameReadsBack(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, entry := range calendars {
		months, weekdays, _ := strings.Cut(entry.names, "|")
		if len(strings.Fields(months)) != 12 || len(strings.Fields(weekdays)) != 7 {
			t.Errorf("%s has not 12 months and 7 weekdays", entry.languages)
		}
		for language := range strings.FieldsSeq(string(entry.languages)) {
			d := datesIn(t, language+"|")
			for i, forms := range strings.Fields(months) {
				for form := range strings.SplitSeq(forms, "/") {
					want := time.Date(1900+r.IntN(200), time.Month(i+1), 1+r.IntN(28), 0, 0, 0, 0, time.UTC)
					text := fmt.Sprintf("%d %s %d", want.Day(), strings.ToUpper(form), want.Year())
					got, err := d.Date(text, now)
					expect(t, language+" "+text, got, err, want.Format(time.DateOnly))
				}
			}
		}
	}
}

func FuzzWrittenDate(f *testing.F) {
	for _, seed := range []string{"Meets Sept. 3rd, 2026 at 9:30 a.m. ET", "2026年6月3日 下午2时30分", "3.-5. März 2026 14h30 GMT+2", "Wed Jun 3 14:05:00.5 +0000 2026"} {
		f.Add(seed, "%a %b. %d %T %z %Y")
	}
	setups := []Dates{datesIn(f, "|"), datesIn(f, "de|;loose"), datesIn(f, "en-US|America/Denver;loose")}
	f.Fuzz(func(t *testing.T, text, layout string) {
		for _, d := range setups {
			got, err := d.Time(text, now)
			if again, failed := d.Time(got.Format(time.RFC3339Nano), now); err == nil && got.Year() > 1900 && (failed != nil || !again.Equal(got)) {
				t.Fatalf("%q gave %v, which reads back as %v, %v", text, got, again, failed)
			}
		}
		if format, err := NewFormat(layout); err == nil {
			if got, err := (Dates{Formats: []Format{format}}).Time(text, now); err == nil && (got.Year() < 1 || got.Year() > 9999) {
				t.Fatalf("%q gave %v", text, got)
			}
		}
	})
}
