package convert

import (
	"strings"
	"testing"
)

func BenchmarkNumber(b *testing.B) {
	for _, text := range []string{"$1,299.00", "In stock (22 available)", "12K views"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				if _, err := English.Decimal(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkDate(b *testing.B) {
	prose := strings.Repeat("The board will hear 12 appeals, and vote on item 4. ", 10)
	for _, c := range []struct{ name, setup, text string }{
		{"iso", "|", "2026-03-04T05:06:07Z"},
		{"layout", "|;%d %B %Y", "4 March 2026"},
		{"unformatted", "|", "June 3, 2026 at 2:05 PM"},
		{"loose", "|;loose", prose + "Sept. 3rd, 2026"},
		{"loose x10", "|;loose", strings.Repeat(prose, 10) + "Sept. 3rd, 2026"},
	} {
		d := datesIn(b, c.setup)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := d.Time(c.text, now); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkDuration(b *testing.B) {
	for _, text := range []string{"PT1H30M", "1 hour 30 minutes"} {
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				if _, err := (Durations{Locale: English}).Seconds(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
