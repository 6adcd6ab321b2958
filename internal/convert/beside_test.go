package convert

import (
	"strings"
	"testing"
)

// table reads lines of "text => want", where several texts are parted by " ; ".
func table(t *testing.T, lines string, read func(text string) (any, error)) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		texts, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		for text := range strings.SplitSeq(texts, " ; ") {
			got, err := read(text)
			expect(t, text, got, err, want)
		}
	}
}

func localeOrNone(t testing.TB, name string) Locale {
	t.Helper()
	if name == "" {
		return English
	}
	return locale(t, name)
}

func TestWhatStandsBesideANumber(t *testing.T) {
	for name, lines := range map[string]string{
		"": `
			Rp 48.000 ; Rp48.000 ; Rp. 48.000,- ; 1.299 € ; €1.299 ; EUR 1.299 ; 1.299 EUR ; 1.299 kr. ; kr 1.299 ; R$ 1.299 ; $12.990 ; 1.299,- => !set the page's locale
			120.000đ ; 120.000 VNĐ ; 1.299 TL ; 1.299 zł ; 1.299 Ft ; ab 1.299 €/Monat ; Price (EUR): 1.299 ; 1.299 Euro ; 1.250 M€ ; -1.299 € => !set the page's locale
			1.250 kg ; 1.250 ; 1.250% ; 1.250 km => 1.250
			$0.125 => 0.125
			$1,299.000 ; $1299.000 => 1299.000
			1,299 ; $1,299 ; Reviews (1,299) ; (1,299 reviews) => 1299
			$1.234 billion => 1234000000
			(1,410.75) ; (12.50) ; (22) ; $(5.00) ; $ (5.00) ; ($5.00) ; (5.00) USD ; (USD 5) ; (5,000 €) ; (12%) ; (12)% ; ( 12 ) ; (1,410 ; ($1.2M) ; (2 million) ; Net (3.50) => !brackets
			5.00 CR ; 5.00 DR ; minus 5 ; ▼ 1.2% ; 1.2% ↓ ; △500 ; ▲500円 ; 33.86° S ; 122.4°W ; 300 BC ; down $5 => !negative
			-USD 5 ; USD -5 ; -US$5 ; -Rs. 5 ; -5 € => -5
			5- € ; – € 5 => !dash
			PT45M ; PT1.5M ; P3D ; A12B ; EURm5k => !inside a word
			Room 12B ; Seat 14C ; Apt 4K ; Flat 3M => !part of a name
			3000K ; 2700 K ; 300 K ; 273.15 K ; 512B ; 12B ; 4K TV ; 4K TVs ; 18K gold ; 18k gold ; 18K rings ; 14k chain ; 4K movies ; 5k run ; 3M tape ; 2B pencil ; 1.5M cable ; 5 M ; Canon 5M => !or a unit
			1.2T ; 1.2 T ; 35MM ; 1.2b ; 5 m people ; 500 T€ ; $5 T-shirt ; Rp 1.5 M => !or a unit
			12K ; 12k ; 12K views ; 12 K views ; 12K+ bought ; Views: 12K ; about 12K ; 12K stars ; 12K просмотров ; $12K ; 12 k€ ; 12 kEUR ; USD12k ; 12 thousand ; 12k miles => 12000
			18K ; 18K views ; 18k stars ; 18k miles => 18000
			5 thou ; ₹3 Crs => !may change
			$1.2T ; $1.2 T ; $1.2t ; $1.2 trillion ; 1.2trn => 1200000000000
			$3.4MM ; $3.4mm ; USD 3.4 MM ; 3.4M ; Revenue 3.4M ; 3.4m EUR ; 3.4 M€ ; 3.4 MSEK ; 3.4 Mill. ; $3.4 mill ; 3.4 mln ; £3.4m => 3400000
			2B views ; $2B ; 2.0B ; €2bn ; 2 bln ; 2 billions => 2000000000
			₹1.5 Cr ; Rs. 1.5 Cr ; INR 1.5cr ; ₹150 L ; ₹150 Lacs ; 1.5 crore => 15000000
			₹2 lakh crore => 2000000000000
			1.5 Cr ; 2 dozen ; 2 and a half ; 5+ million ; 5-million ; 5 EUR million ; 10+ K ; TEUR 500 ; k€ 5 ; USD million 5 ; $5 mil ; 2 quadrillion ; 99 cents ; 5 ล้าน => !may change
			99¢ ; 50p => !hundredths
			5 Mio. € ; 5 juta ; 5 тыс. ; R$ 2 mi ; 5 triệu => !set the page's locale
			12 mm ; 12mm ; 12 t ; 12L ; 12 mi ; 12W ; Power 12W ; €12 m² ; $12/t ; 12 milliliters ; 12 per cent ; 12 miles ; 12°C ; 12th ; 12 bin ; 12 MB ; 12 KB ; ▲ 12 => 12
			10² => !more than one`,
		"en":    "$3.499 ; 3.499 € => 3.499",
		"en-IN": "1.5 Cr => 15000000",
		"de":    "2,4 Mill. ; 2,4 Mio. € ; 2,4 Millionen ; 2.400 TEUR ; 2.400 Tsd. => 2400000\n1.299 € => 1299\n1,2 T ; 1,2B => !or a unit",
		"fr":    "3,4 Md€ ; 3,4 milliards => 3400000000\n1,2 M de vues ; 1,2 M€ => 1200000",
		"es":    "2 mil millones => 2000000000\n2 mil => 2000",
		"cs":    "2 mil. Kč => 2000000",
		"pt-BR": "R$ 1,2 mi => 1200000",
		"id":    "Rp 48.000 ; 48 rb ; Rp48 ribu => 48000\nRp 1,5 jt => 1500000\nRp 1,5 M => !or a unit",
		"tr":    "12 B ; 12 bin => 12000",
		"zh":    "10多万 => !may change\n2万亿 => 2000000000000",
		"ja":    "1.5兆円 => 1500000000000\n▲500 => !negative",
	} {
		l := localeOrNone(t, name)
		table(t, lines, func(text string) (any, error) { return l.Decimal(text) })
	}
}
