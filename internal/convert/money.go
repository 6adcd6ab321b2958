package convert

import (
	"errors"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
)

const (
	rupeeWords    wordList = " rs inr rupee rupees रु रुपये "
	currencyWords          = rupeeWords + "rp r kr kn zł zl kč kc lei lv tl fr sfr gs bs din rmb ksh tk đ vnđ " +
		"eur usd gbp chf idr vnd euro euros dollar dollars dólares peso pesos reais rupiah lira kroner kronor franken francs yen yuan " +
		"р руб рублей грн лв дин ден тг ευρώ 元 円 원 "
)

func isCurrencySign(r rune) bool {
	return r == '$' || r > unicode.MaxASCII && unicode.Is(unicode.Sc, r)
}

// isCurrency reports whether a word names a currency, or is its ISO 4217 code.
func isCurrency(word string) bool {
	if len(word) == 3 && word == strings.ToUpper(word) && !wordList(" ALL CUP TOP ").has(word) {
		if _, err := currency.ParseISO(word); err == nil {
			return true
		}
	}
	return word == "Ft" || word == "RM" || currencyWords.hasAnyCase(word)
}

// startsWithCurrency allows a space first, and a country before the sign, as in US$.
func startsWithCurrency(text string) bool {
	text = strings.TrimPrefix(text, " ")
	word := firstWord(text)
	return isCurrency(word) || isCountry(word) && isCurrencySign(firstRune(text[len(word):]))
}

// isCountry reports whether a word, which may be empty, can stand before a currency sign.
func isCountry(word string) bool { return len(word) <= 3 && word == strings.ToUpper(word) }

// cutCurrency takes a currency, and the space after it, off the end of a text.
func cutCurrency(text string) (before string, found bool) {
	bare := strings.TrimRight(text, " ")
	if isCurrencySign(lastRune(bare)) {
		bare = strings.TrimRightFunc(bare, isCurrencySign)
		if word := lastWord(bare); isCountry(word) {
			bare = bare[:len(bare)-len(word)]
		}
		return bare, true
	}
	bare = strings.TrimSuffix(bare, ".")
	if word := lastWord(bare); isCurrency(word) {
		return bare[:len(bare)-len(word)], true
	}
	return text, false
}

// followsCurrency reports whether a currency is the last thing before the number and its sign.
func (f figure) followsCurrency() bool {
	_, found := cutCurrency(strings.TrimRight(f.prefix, "+-:) "))
	return found
}

func (f figure) isRupees() bool {
	word, _ := previousWord(f.prefix)
	return strings.ContainsAny(f.prefix, "₹₨") || rupeeWords.hasAnyCase(word)
}

// isMoney reports whether the text has a currency sign, or a currency near the number.
func (f figure) isMoney() bool {
	before, _ := previousWord(f.prefix)
	after, rest := nextWord(f.suffix)
	return strings.ContainsFunc(f.prefix, isCurrencySign) || strings.ContainsFunc(f.suffix, isCurrencySign) ||
		isCurrency(before) || isCurrency(after) || len(after) == 1 && startsWithCurrency(rest) ||
		strings.HasPrefix(f.suffix, ",-") || strings.HasPrefix(f.suffix, ",–") || strings.HasPrefix(f.suffix, ":-")
}

// checkPoint refuses an amount such as 1.299 €, unless the locale is stated or
// an English word shows it. Prices seldom have three decimal places, and much
// of the world puts a dot between thousands.
func (l Locale) checkPoint(f figure) error {
	const english wordList = " thousand million billion trillion mn bn tn mm b t cr crore crores lakh lakhs "
	if l.stated || len(f.fraction) != 3 || !wellGrouped([]string{f.whole, f.fraction}) || !f.isMoney() {
		return nil
	}
	if english.hasAnyCase(firstWord(strings.TrimPrefix(f.suffix, " "))) {
		return nil
	}
	return errors.New("its dot may mark thousands or decimals; set the page's locale: de, id or es for thousands, en for decimals")
}
