package convert

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

const negateAdvice = "take the digits with regex, and negate in expr if need be"

// sign finds a minus before the number or its currency, and refuses marks and words that may or may not be one.
func (l Locale) sign(f figure) (string, error) {
	if f.isBracketed() {
		return "", errors.New("its brackets may mean a negative amount; " + negateAdvice)
	}
	if mark := l.negatingMark(f); mark != "" {
		return "", fmt.Errorf("%q may make it negative; %s", mark, negateAdvice)
	}
	prefix, _ := cutCurrency(f.prefix)
	if before, ok := strings.CutSuffix(prefix, "-"); ok && !endsInWord(before) {
		return "-", nil
	}
	// A dash after a comma stands for no cents, as in "12,-".
	trailing := f.suffix == "-" || strings.HasPrefix(f.suffix, "-") && startsWithCurrency(f.suffix[1:])
	if trailing || unicode.Is(unicode.Pd, lastRune(strings.TrimRight(prefix, " "))) {
		return "", errors.New("its dash may or may not be a minus; pick the number with regex")
	}
	return "", nil
}

// isBracketed reports whether brackets hold the amount and nothing else, as
// accounts write a loss. Tables often put the closing one in the next cell. A
// whole number after a label, as in "Reviews (22)", is a count.
func (f figure) isBracketed() bool {
	if !strings.Contains(f.prefix, "(") {
		return false
	}
	before, _ := cutCurrency(f.prefix)
	label, opened := strings.CutSuffix(strings.TrimRight(before, " "), "(")
	if !opened {
		return false
	}
	inside, _, _ := strings.Cut(f.suffix, ")")
	for word, rest := nextWord(inside); word != ""; word, rest = nextWord(rest) {
		if len(word) > 1 && !isCurrency(word) && !isScaleWord(word) && word != "MM" && (!isCountry(word) || !isCurrencySign(firstRune(rest))) {
			return false
		}
	}
	isCount := strings.ContainsFunc(label, unicode.IsLetter) && !f.isMoney() && !strings.Contains(inside, "%") &&
		(f.fraction == "" || strings.EqualFold(inside, "k"))
	return !isCount
}

// negatingMark finds a word or mark beside the number that may stand for a minus.
func (l Locale) negatingMark(f figure) string {
	const (
		wordsBefore wordList = " minus negative down moins menos минус 负 負 "
		wordsAfter  wordList = " DR Dr dr CR DB BC BCE below "
	)
	marks := "▼▽▾↓⬇△"
	if l.language == "ja" || strings.Contains(f.suffix, "円") {
		// Japanese accounts write a loss with either triangle.
		marks += "▲"
	}
	for _, side := range [...]string{f.prefix, f.suffix} {
		if i := strings.IndexFunc(side, func(r rune) bool { return r > unicode.MaxLatin1 && strings.ContainsRune(marks, r) }); i >= 0 {
			return string(firstRune(side[i:]))
		}
	}
	prefix, _ := cutCurrency(f.prefix)
	if word := lastWord(strings.TrimRight(prefix, " ")); wordsBefore.hasAnyCase(word) {
		return word
	}
	word, rest := nextWord(f.suffix)
	isLast := !strings.ContainsFunc(rest, unicode.IsLetter)
	isDegrees := strings.HasPrefix(strings.TrimPrefix(f.suffix, " "), "°")
	if wordsAfter.has(word) && (isLast || word == "below") || isDegrees && wordList(" s w south west ").hasAnyCase(word) {
		return word
	}
	return ""
}
