package convert

import (
	"fmt"
	"strings"
	"unicode"
)

// abbreviation reads a letter or two after the number, which may be a scale
// (12K views), a unit (3000K) or part of a name (4K TV).
func (l Locale) abbreviation(f figure) (power int, rest string, err error) {
	rest = strings.TrimPrefix(f.suffix, " ")
	word, attached := firstWord(rest), rest == f.suffix
	rest = rest[len(word):]
	lower := strings.ToLower(word)
	if len(word) > 2 || word == "" || firstRune(rest) == '²' || firstRune(rest) == '³' || lower == "b" && l.language == "tr" {
		return 0, f.suffix, nil
	}
	money := f.followsCurrency() || startsWithCurrency(rest)
	switch {
	case lower == "cr" && (f.isRupees() || l.isIndian()), lower == "l" && f.isRupees():
		power = map[string]int{"cr": 7, "l": 5}[lower]
	case lower == "w" && attached && l.language == "zh":
		power = 4
	case lower == "cr", lower == "w" && (strings.HasPrefix(rest, "+") || word == "w" && isUnspaced(firstRune(rest))), word == "G" && money:
		return 0, "", errMayScale(word)
	case !wordList(" k m mm b t ").has(lower):
		return 0, f.suffix, nil
	case money:
		power = l.moneyPower(f, lower, rest)
	default:
		power = l.countPower(f, word, rest)
	}
	switch {
	case power < 0:
		return 0, "", fmt.Errorf("%q may be %s or a unit; take the digits with regex, and multiply in expr if need be", word, letterMeanings[lower].name)
	case power == 0:
		return 0, f.suffix, nil
	}
	return power, rest, nil
}

func (l Locale) isIndian() bool {
	return l.language == "hi" || strings.HasSuffix(strings.ToUpper(l.name), "IN")
}

var letterMeanings = map[string]struct {
	name  string
	power int
}{"k": {"thousand", 3}, "m": {"million", 6}, "mm": {"million", 6}, "b": {"billion", 9}, "t": {"trillion", 12}}

// unsure is the power of a letter that can be read in two ways.
const unsure = -1

// letterPower is what a letter means if it is a scale. T is thousand in German,
// B is a million million in Spanish, and M is a thousand million in Indonesian.
func (l Locale) letterPower(letter string) int {
	if (letter == "b" || letter == "t") && l.point != '.' || letter == "m" && l.language == "id" {
		return unsure
	}
	return letterMeanings[letter].power
}

// moneyPower reads the letter in "$1.2T" or "5 M€". Rest is the text after it.
func (l Locale) moneyPower(f figure, letter, rest string) int {
	spaced := f.suffix[0] == ' '
	beginsName := spaced && len(rest) > 1 && strings.ContainsRune("-&", rune(rest[0])) && isASCIILetter(rest[1])
	isRupiah := letter == "m" && strings.Contains(f.prefix, "Rp")
	if beginsName || isRupiah || letter == "t" && (!f.followsCurrency() || spaced && strings.ContainsFunc(rest, unicode.IsLetter)) {
		return unsure
	}
	return l.letterPower(letter)
}

// countPower reads a letter after a number that is not money. It is a scale
// only if the number is written as counts are, and the words around it fit one.
func (l Locale) countPower(f figure, letter, rest string) int {
	const (
		counted wordList = " views view followers following subscribers subs likes shares comments reviews ratings votes downloads installs plays " +
			"reads users members people sold bought watching online population salary total aufrufe follower abonnenten de "
		// tallied words show that the number of a grade is a count, but not that a letter is no unit.
		tallied wordList = " stars forks watchers posts tweets retweets reposts replies answers fans visits visitors hits streams listeners students customers " +
			"employees orders sales results points words steps miles mi km per a "
		hedges wordList = " about over under around nearly almost approx approximately than to least has have with of "
		// These numbers, with a K, are also grades of gold and sizes of video.
		grades     wordList = " 2 4 5 8 9 10 14 18 22 24 "
		namesAfter wordList = " gold white yellow rose solid run race walk tv tvs uhd hdr ultra resolution monitor monitors display displays screen screens "
	)
	spaced, whole := f.suffix[0] == ' ', f.fraction == ""
	before := lastWord(strings.TrimRight(f.prefix, " "))
	after, _ := nextWord(rest)
	isCounted := counted.hasAnyCase(after) || strings.HasPrefix(rest, "+")
	switch {
	case letter == "mm", letter == "t", letter == "m" && spaced, letter == "B" && spaced && whole:
		// These are units, as in "35mm" and "512 B", unless a count shows otherwise.
		if isCounted && after != "de" && after != "total" && rest[0] != '+' {
			return unsure
		}
		return 0
	case letter != "k" && letter != "K" && letter != "M" && letter != "B", namesAfter.hasAnyCase(after):
		return unsure
	case strings.EqualFold(letter, "k") && whole && grades.has(f.whole) && !isCounted && !tallied.hasAnyCase(after) && after != "" && isASCIILetter(after[0]):
		return unsure
	case letter == "k", isCounted:
		return l.letterPower(strings.ToLower(letter))
	}
	isPlural := strings.HasSuffix(after, "s") && after == strings.ToLower(after) || after != "" && firstRune(after) > unicode.MaxLatin1
	switch {
	case len(f.whole) > 3, after != "" && !isPlural,
		after == "" && (letter == "B" && whole || spaced && (whole || len(f.whole) > 2)),
		whole && before != "" && !hedges.hasAnyCase(before) && !counted.hasAnyCase(before) && !strings.HasSuffix(before, "s"):
		return unsure
	}
	return l.letterPower(strings.ToLower(letter))
}
