package convert

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// scale is words that multiply the number before them by a power of ten.
type scale struct {
	words wordList
	power int
	// languages is empty if the words mean the same everywhere.
	languages wordList
}

const (
	cjk      wordList = " zh ja yue "
	european wordList = " de fr es it pt nl pl ca ro cs sk sl hr sr bs hu sv da nb nn no fi et lv lt tr "
	cyrillic wordList = " ru uk bg be kk "
)

var scales = []scale{
	{" hundred ", 2, ""},
	{" thousand thousands हजार हज़ार ألف آلاف الف ", 3, ""},
	{" lakh lakhs lac lacs लाख ", 5, ""},
	{" mn mln million millions مليون ملايين ", 6, ""},
	{" crore crores करोड़ करोड ", 7, ""},
	{" bn bln अरब مليار ", 9, ""},
	{" billion billions bil ", 9, " en "},
	{" trillion trillions tn trn tln tril trill ", 12, " en "},
	{" tsd tausend mille mila tys tysięcy tysiące duizend tusen tusind tuhat tuhatta ezer tisíc tkr ", 3, european},
	{" mio mill millionen millón millones milione milioni milhão milhões miljoen miljon miljoner millioner milionów miliony milion milionů " + //nolint:misspell // These are not English.
		"milioane millió miljoonaa milj milyon mkr mnkr ", 6, european},
	{" mrd mld mds mdr mia milliarde milliarden milliard milliards milliarder miliardo miliardi miliardy miliardów miliard miliarde bilhão bilhões " +
		"miljard miljarder miljardia milliárd milyar mdkr ", 9, european},
	{" bio billionen billón billones trilhão trilhões biljoen bilionów trilyon ", 12, european},
	{" mil ", 3, " es pt ca gl "},
	{" mil ", 6, " cs sk ro hr sr bs "},
	{" bln ", 12, " pl "},
	{" md ", 9, " fr "},
	{" tis ", 3, " cs sk hr "},
	{" mii ", 3, " ro "},
	{" bin b ", 3, " tr "},
	{" mr ", 9, " tr "},
	{" mi ", 6, " pt "},
	{" bi ", 9, " pt "},
	{" tri ", 12, " pt "},
	{" ribu rb ", 3, " id ms "},
	{" juta jt ", 6, " id ms "},
	{" miliar milyar bilion ", 9, " id ms "},
	{" triliun ", 12, " id ms "},
	{" nghìn ngàn ", 3, " vi "},
	{" triệu tr ", 6, " vi "},
	{" tỷ tỉ ", 9, " vi "},
	{" χιλ χιλιάδες ", 3, " el "},
	{" εκατ εκατομμύρια ", 6, " el "},
	{" δισ δισεκατομμύρια ", 9, " el "},
	{" тыс тис хил тысяча тысячи тысяч тисяча тисячі тисяч хиляди ", 3, cyrillic},
	{" млн миллион миллиона миллионов мільйон мільйони мільйонів милион милиона ", 6, cyrillic},
	{" млрд миллиард миллиарда миллиардов мільярд мільярди мільярдів милиард милиарда ", 9, cyrillic},
	{" трлн ", 12, cyrillic},
	{" 十 ", 1, cjk},
	{" 百 ", 2, cjk},
	{" 千 ", 3, cjk},
	{" 万 萬 ", 4, cjk},
	{" 亿 億 ", 8, cjk},
	{" 兆 ", 12, " ja "},
	{" 십 ", 1, " ko "},
	{" 백 ", 2, " ko "},
	{" 천 ", 3, " ko "},
	{" 만 ", 4, " ko "},
	{" 억 ", 8, " ko "},
	{" 조 ", 12, " ko "},
}

// scalesOf indexes the scales by word. Of two that a language has, the later counts.
var scalesOf = sync.OnceValue(func() map[string][]scale {
	index := map[string][]scale{}
	for _, s := range scales {
		for word := range strings.FieldsSeq(string(s.words)) {
			index[word] = append(index[word], s)
		}
	}
	return index
})

const (
	// everydayWords are scales in one language, and units or plain words in others.
	everydayWords wordList = " md mr bin mi bi tri tr rb mii tis mia bio "
	// unreadWords change a number in a way that is no power of ten, or that differs from page to page.
	unreadWords wordList = " dozen dozens doz dz dutzend half halves cent cents pence paise grand lpa thou ths crs "
)

// These units begin with a scale that is theirs, not the number's.
var scaledUnits = []string{"千克", "千米", "千瓦", "千卡", "千焦", "千帕", "千伏", "千赫", "千字节", "百帕", "百分", "兆瓦", "兆赫", "兆帕", "兆字节"}

// isScaleWord reports whether a word of two letters or more may multiply a number, in any language.
func isScaleWord(word string) bool {
	word = strings.ToLower(word)
	if len(word) < 2 || everydayWords.has(word) {
		return false
	}
	for _, thai := range [...]string{"พัน", "หมื่น", "แสน", "ล้าน"} {
		if strings.HasPrefix(word, thai) {
			return true
		}
	}
	return scalesOf()[word] != nil || isIllion(word)
}

// isIllion knows the kin of "million" and "milliard" by their form.
func isIllion(word string) bool {
	for _, start := range [...]string{"mil", "bil", "tril", "quadril"} {
		if rest, ok := strings.CutPrefix(word, start); ok {
			ending := strings.TrimLeft(rest, "lijyh")
			return ending != rest && slices.ContainsFunc([]string{"on", "ón", "oo", "ard", "árd"}, func(s string) bool { return strings.HasPrefix(ending, s) })
		}
	}
	return false
}

func errMayScale(word string) error {
	return fmt.Errorf("%q may change the number's value; take the digits with regex, and multiply in expr if need be", word)
}

// power reads the scale that follows a number, and refuses one that stands where it is not read.
func (l Locale) power(f figure) (int, error) {
	if err := checkPrefix(f); err != nil {
		return 0, err
	}
	total, rest, err := l.abbreviation(f)
	for power := 1; err == nil && power > 0; total += power {
		power, rest, err = l.scaleWord(f, rest)
	}
	if err != nil {
		return 0, err
	}
	// A scale may stand apart, as in "5+ million", "5 EUR million" and "10多万".
	word, after := nextWord(rest)
	if isCurrency(word) || wordList(" 多 余 餘 and ").has(word) {
		if word, after = nextWord(after); word == "a" {
			word, after = nextWord(after)
		}
	}
	isPence := total == 0 && (strings.HasPrefix(strings.TrimPrefix(rest, " "), "¢") || firstWord(rest) == "p" && len(f.whole) < 3)
	switch {
	case isPence:
		return 0, errors.New("it may count hundredths of a currency; take the digits with regex, and divide in expr if need be")
	case hasScaledUnit(rest[len(rest)-len(after)-len(word):]):
	case isScaleWord(word), unreadWords.hasAnyCase(word), total == 0 && wordList(" K M ").has(word) && strings.HasPrefix(rest, "+"):
		return 0, errMayScale(word)
	}
	return total, nil
}

func hasScaledUnit(text string) bool {
	return slices.ContainsFunc(scaledUnits, func(unit string) bool { return strings.HasPrefix(text, unit) })
}

// checkPrefix refuses digits inside a word or a name, and a scale before them, as in "TEUR 500".
func checkPrefix(f figure) error {
	const labels wordList = " room rm flat apt apartment suite unit seat gate row platform terminal block building floor " +
		"route highway line bus class grade section chapter model type size no "
	before, rest := previousWord(f.prefix)
	if before == "" {
		return nil
	}
	if after := firstWord(f.suffix); after != "" && isASCIILetter(after[0]) && !f.followsCurrency() {
		if isASCIILetter(f.prefix[len(f.prefix)-1]) {
			return errors.New("its digits are inside a word; pick the number with regex, or use type: duration for text such as PT45M")
		}
		if len(after) == 1 && labels.hasAnyCase(before) && f.fraction == "" {
			return errors.New("its letter may be part of a name; keep it as text, or pick the number with regex")
		}
	}
	if isCurrency(before) {
		before, rest = previousWord(rest)
	}
	beforeSign := wordList(" k K M T m ").has(before) && strings.ContainsAny(f.prefix[len(rest):], "€£")
	if _, joined := joinedScale(before); joined || beforeSign || isScaleWord(before) && !isUnspaced(firstRune(before)) {
		return errMayScale(before)
	}
	return nil
}

// joinedScale reads a scale and a currency code in one word: MSEK, kEUR, TEUR, EURm.
func joinedScale(word string) (power int, ok bool) {
	const codes wordList = " EUR USD GBP CHF SEK NOK DKK PLN CZK HUF "
	if len(word) < 4 || len(word) > 5 {
		return 0, false
	}
	letters := word[3:]
	if codes.has(word[len(word)-3:]) {
		letters = word[:len(word)-3]
	} else if !codes.has(word[:3]) {
		return 0, false
	}
	switch strings.ToLower(letters) {
	case "k", "t":
		return 3, true
	case "m", "mn":
		return 6, true
	case "b", "bn":
		return 9, true
	}
	return 0, false
}

// scaleWord reads a word such as "million" at the start of text. The power is 0 if there is none.
func (l Locale) scaleWord(f figure, text string) (power int, rest string, err error) {
	rest = strings.TrimPrefix(text, " ")
	word := firstWord(rest)
	if word == "" || hasScaledUnit(rest) {
		return 0, text, nil
	}
	rest = rest[len(word):]
	if power, ok := joinedScale(word); ok {
		return power, rest, nil
	}
	lower := strings.ToLower(word)
	known := scalesOf()[lower]
	if everydayWords.has(lower) && l.language == "en" && !f.isMoney() {
		return 0, text, nil
	}
	for _, s := range slices.Backward(known) {
		if s.languages == "" || s.languages.has(l.language) {
			return s.power, rest, nil
		}
	}
	switch {
	case lower == "mill" && (f.isMoney() || rest == "."):
		return 6, rest, nil
	case known == nil, len(word) == 1, everydayWords.has(lower) && !f.isMoney():
		return 0, text, nil
	case lower == "mil" && l.language == "en":
		return 0, text, errMayScale(word)
	}
	return 0, text, fmt.Errorf("locale %s cannot read %q; set the page's locale, such as locale: %s", l.name, word, firstWord(string(known[0].languages[1:])))
}
