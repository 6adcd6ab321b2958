package convert

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"crawlrun/internal/value"
)

func locale(t testing.TB, name string) Locale {
	t.Helper()
	l, err := NewLocale(name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// expect takes a want that begins with "!" as words of the error.
func expect(t *testing.T, input, got any, err error, want string) {
	t.Helper()
	if words, wrong := strings.CutPrefix(want, "!"); wrong {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%v gave %v, %v; want an error with %q", input, got, err, words)
		}
	} else if err != nil || fmt.Sprint(got) != want {
		t.Errorf("%v gave %v, %v; want %s", input, got, err, want)
	}
}

func TestDecimal(t *testing.T) {
	for name, cases := range map[string]map[string]string{
		"en": {
			"$1,299.00": "1299.00", "12 kg": "12", "5km": "5", "1.2k": "1200", "3.45K views": "3450", "1.2M": "1200000", "$2.5m": "2500000",
			"5 m": "5", "512 B": "512", "1.5B": "1500000000", "2 million": "2000000", "-$5": "-5", "$-5": "-5", "−3.5 °C": "-3.5", "+7": "7", "-0.0": "0.0",
			".5": "0.5", "$.99": "0.99", "Rs.500": "500", "₹1,23,456": "123456", "007": "7", "１２．５": "12.5", "80 m²": "80", "1.5e-3": "0.0015",
			"In stock (22 available)": "22", "12-inch": "12", "It costs 12.": "12", "45%": "45", "5 EUR": "5", "5千克": "5",
			"12,50": "!locale en writes", "1.299,00": "!locale en", "1,2345": "!locale en", "0,123": "!locale en", "1.2.3": "!locale en", ",5": "!locale en",
			"1.2万": "!locale: zh", "3 Mio": "!locale: de", "5m": "!million or a unit", "1 299": "!more than one", "10-20": "!more than one", "1½": "!more than one",
			"H2O": "!inside a word", "SKU-12": "!dash", "12-": "!dash", "– 5": "!dash", "($5.00)": "!negative", "free": "!no number", "1e999": "!exponent",
		},
		"de":    {"1.299,00 €": "1299.00", "12,50": "12.50", "1 299,5": "1299.5", "12,-": "12", "1,5 Mio.": "1500000", "12.50": "!locale de", "2 Billion": "!locale de"},
		"fr":    {"1\u202f299,00\u00a0€": "1299.00"},
		"de-CH": {"CHF 1’299.50": "1299.50"},
		"zh_CN": {"1.2万": "12000", "¥3.5亿元": "350000000", "2千万": "20000000", "10万+": "100000", "1.2w": "12000", "1.23456万": "12345.6", "5千米": "5", "1万2": "!more than one"},
	} {
		for text, want := range cases {
			got, err := locale(t, name).Decimal(text)
			expect(t, name+" "+text, got, err, want)
		}
	}
}

func TestIntFloatAndBool(t *testing.T) {
	for text, want := range map[string]string{"9007199254740993": "9007199254740993", "12.00": "12", "12.5": "!whole", "9223372036854775808": "!64 bits"} {
		got, err := English.Int(text)
		expect(t, text, got, err, want)
	}
	price, _ := value.ParseDecimal("1.299")
	for value, want := range map[any]string{price: "1.299", 7: "7", 0.25: "0.25", "1.299": "1299", true: "!neither", "1e400": "!too large"} {
		got, err := locale(t, "de").Float(value)
		expect(t, value, got, err, want)
	}
	for value, want := range map[any]string{" Yes": "true", 0: "false", true: "true", "否": "false", "In stock": "!expr"} {
		got, err := Bool(value)
		expect(t, value, got, err, want)
	}
	for _, name := range []string{"", "german", "cn", "und"} {
		_, err := NewLocale(name)
		expect(t, name, nil, err, "!not a locale")
	}
}

func TestNumbersAreReadAsTheirLocaleWritesThem(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, name := range []string{"en", "en-IN", "de", "de-CH", "de-AT", "fr", "es", "es-MX", "pt-BR", "ru", "sv", "zh", "ja", "tr"} {
		printer, l := message.NewPrinter(language.MustParse(name)), locale(t, name)
		for range 200 {
			f := float64(r.Int64N(2e12)-1e12>>r.IntN(36)) / 100
			text := printer.Sprintf("%.2f", f)
			got, err := l.Decimal(text)
			expect(t, name+" "+text, got, err, fmt.Sprintf("%.2f", f))
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"$1,299.00", "-1.2k", "1.299,5 €", "1.2万亿", ".5e-3"} {
		f.Add(seed)
	}
	locales := []Locale{English, locale(f, "de"), locale(f, "zh")}
	f.Fuzz(func(t *testing.T, text string) {
		for _, l := range locales {
			if d, err := l.Decimal(text); err == nil && len(d.String()) <= maxNumberText {
				again, err := English.Decimal(d.String())
				expect(t, text, again, err, d.String())
			}
		}
	})
}

func TestSpreadsheetErrorIsNoZero(t *testing.T) {
	if got, err := English.Decimal("#DIV/0!"); err == nil {
		t.Errorf("got %v", got)
	}
}
