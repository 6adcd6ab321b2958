package mend

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

// keyOf is the same for a value that a field gives and for that value in an expectation.
func keyOf(v any) string {
	if text, ok := v.(string); ok {
		return `"` + text + `"`
	}
	if list, ok := v.([]any); ok {
		return "[" + strings.Join(xslices.Map(list, keyOf), ",") + "]"
	}
	if fields, ok := value.Fields(v); ok {
		members := xslices.Map(fields, func(f value.Field) string { return strconv.Quote(f.Name) + ":" + keyOf(f.Value) })
		slices.Sort(members)
		return "{" + strings.Join(members, ",") + "}"
	}
	key := string(value.AppendJSON(nil, v))
	if key[0] != '"' && strings.Contains(key, ".") && !strings.ContainsAny(key, "eE") {
		return strings.TrimSuffix(strings.TrimRight(key, "0"), ".")
	}
	return key
}

func same(want, got any) bool { return keyOf(want) == keyOf(got) }

func isNone(v any) bool {
	list, isList := v.([]any)
	return v == nil || v == "" || isList && len(list) == 0
}

// strong is the strength of values that are unlikely to stand on a page by chance.
const strong = 4

// strength is how much it shows that a value is found: about one for each letter or digit.
func strength(v any) (n int) {
	if _, isBool := v.(bool); isBool || v == nil {
		return 0
	}
	text := value.Text(v)
	if isQuantity(v) && strings.Contains(text, ".") {
		n++
	}
	for _, r := range text[:min(len(text), 40)] {
		if unicode.Is(unicode.Han, r) {
			n += 2
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			n++
		}
	}
	return min(n, 12)
}

var (
	number = regexp.MustCompile(`\d+(?:[.,]\d+)*`)
	// quantity is a text of one number, with at most a sign or a short unit.
	quantity = regexp.MustCompile(`^\D{0,4}\d{1,7}(?:[.,\s]\d{3})*(?:[.,]\d+)?\D{0,5}$`)
	money    = regexp.MustCompile(`\p{Sc}|\d[.,]\d\d\b|\b(?:USD|EUR|GBP|CHF|kr|zł)\b|[元円]`)
)

// isQuantity reports whether a value is of the kind that changes with time, such as a price or a count.
func isQuantity(v any) bool {
	switch v.(type) {
	case nil, bool, []any, map[string]any:
		return false
	}
	return quantity.MatchString(value.Text(v))
}

var separators = strings.NewReplacer(".", "", ",", "", "_", ".")

// size is the number in a quantity, near enough to compare.
func size(v any) float64 {
	digits := number.FindString(value.Text(v))
	if i := strings.LastIndexAny(digits, ".,"); i >= 0 && (len(digits)-i != 4 || digits[0] == '0') {
		digits = digits[:i] + "_" + digits[i+1:]
	}
	n, _ := strconv.ParseFloat(separators.Replace(digits), 64)
	return n
}

// formOf is a text without its numbers.
func formOf(v any) string { return number.ReplaceAllString(value.Text(v), "0") }

// mayHaveBecome reports whether a value is of the kind of the expected one, so that the site may have changed it.
func mayHaveBecome(want, got any) bool {
	if list, ok := want.([]any); ok {
		others, _ := got.([]any)
		keys := xslices.Map(others, keyOf)
		kept := len(slices.DeleteFunc(slices.Clone(list), func(v any) bool { return !slices.Contains(keys, keyOf(v)) }))
		return 2*kept >= max(len(list), len(others))
	}
	a, b := value.Text(want), value.Text(got)
	switch {
	case isQuantity(want) != isQuantity(got):
		return false
	case isQuantity(want):
		// A count may go anywhere, but a price seldom changes fivefold.
		isCount := !money.MatchString(a) && !money.MatchString(b) && math.Abs(float64(len(a)-len(b))) <= 2
		return formOf(want) == formOf(got) && (isCount || isWithin(5, size(want), size(got)))
	case formOf(want) == formOf(got):
		return true
	}
	return isWithin(3, float64(utf8.RuneCountInString(a)), float64(utf8.RuneCountInString(b))) &&
		strings.ContainsFunc(a, unicode.IsLetter) == strings.ContainsFunc(b, unicode.IsLetter) && strings.Contains(a, "://") == strings.Contains(b, "://")
}

func isWithin(factor, a, b float64) bool { return a <= factor*b && b <= factor*a }

// show gives a value for a message.
func show(v any) string {
	const longest = 60
	text := []rune(string(value.AppendJSON(nil, v)))
	if len(text) > longest {
		return string(text[:longest]) + "..."
	}
	return string(text)
}

// A change is a row whose value is not the expected one.
type change struct {
	*row
	want, got any
}

// showChanges has a line for each of the first few.
func showChanges(changes []change) (lines []string) {
	const most = 3
	for _, c := range changes[:min(len(changes), most)] {
		lines = append(lines, fmt.Sprintf("test %q expects %s, and now gives %s", c.page.test.Name, show(c.want), show(c.got)))
	}
	if len(changes) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return lines
}
