package induce

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// A piece is a part of a regex.
type piece struct {
	regex string
	cost  int
}

const maxPatterns = 8

// cut adds to a reading each regex that keeps text[from:to]. A regex has the words or signs beside the value, or its shape, but never the value.
func (r *reader) cut(text string, from, to int, base reading, quick bool) (found []reading) {
	const reach = 40
	before, part, after := text[:from], text[from:to], text[to:]
	base.cost += costRegex + droppedCost(text, part)
	if quick {
		base.cost -= r.hint.bonus(text[max(0, from-reach):min(len(text), to+reach)])
		return []reading{base}
	}
	if base.Type == "" && digitGroups.MatchString(part) && len(digits.FindAllString(part, 3)) == 3 {
		own := base
		own.Regex, own.cost, own.standsOut = groupsShape(part), base.cost+costPlainShape, true
		if regexp.MustCompile(own.Regex).FindString(text) == part {
			found = append(found, own)
		}
	}
	var patterns []piece
	lefts, rights := r.leftOf(before), r.rightOf(after)
	for _, left := range lefts {
		for _, right := range rights {
			if left.regex != "" && right.regex != "" && base.Type != schema.Int && base.Type != schema.Decimal {
				greedy := left.regex + "(.+)" + right.regex
				if after == "" {
					greedy = left.regex + "(.+)"
				}
				patterns = append(patterns, piece{greedy, left.cost + right.cost}, piece{left.regex + "(.+?)" + right.regex, left.cost + right.cost + costMember})
			}
			for _, shape := range shapes(part, base.Type) {
				own := piece{left.regex + "(" + shape.regex + ")" + right.regex, left.cost + right.cost + shape.cost}
				if left.regex == "" && right.regex == "" {
					own = piece{shape.regex, shape.cost + costNoContext}
				} else if left.regex == "^" || right.regex == "$" {
					own.cost += costNoContext - costMember
				}
				patterns = append(patterns, own)
			}
		}
	}
	slices.SortStableFunc(patterns, func(a, b piece) int { return cmp.Or(a.cost-b.cost, len(a.regex)-len(b.regex)) })
	for _, p := range patterns {
		if compiled, err := selector.CompilePattern(p.regex); err == nil && len(found) < maxPatterns {
			if got, _ := compiled.Pick(text); got == part {
				own := base
				own.Regex, own.cost = p.regex, base.cost+p.cost
				found = append(found, own)
			}
		}
	}
	return found
}

// digitGroups is a phone number, a date or the like: three or more groups of digits.
var (
	digitGroups = regexp.MustCompile(`^\+?\(?\d+\)? ?[-/. ]?\d+(?:[-/. ]\d+)*[-/.]\d\d+$`)
	digits      = regexp.MustCompile(`\d+`)
)

// groupsShape is the pattern of such a text. It takes in further groups, so that "1-800-555-0100" is not cut short.
func groupsShape(part string) string {
	shape := digits.ReplaceAllLiteralString(regexp.QuoteMeta(part), `\d+`)
	if separator := regexp.QuoteMeta(strings.TrimLeft(part, "0123456789")[:1]); strings.ReplaceAll(shape, separator+`\d+`, "") == `\d+` {
		return `\d+(?:` + separator + `\d+){2,}`
	}
	return shape
}

var (
	lastWord  = regexp.MustCompile(`(\pL*|\d*)([^\pL\d]{0,6})$`)
	firstWord = regexp.MustCompile(`^([^\pL\d]{0,6})(\pL*|\d*)`)
	spaces    = regexp.MustCompile(`\s{2,}|[\t\r\n]`)
)

// leftOf gives what may stand before the value in a regex, beginning with nothing.
func (r *reader) leftOf(before string) []piece {
	if before == "" {
		return []piece{{}, {"^", 0}}
	}
	m := lastWord.FindStringSubmatch(strings.ToValidUTF8(before[max(0, len(before)-maxCaptionLength):], ""))
	word, signs := m[1], m[2]
	pieces := []piece{{}}
	if strings.TrimSpace(signs) != "" {
		pieces = append(pieces, piece{literal(strings.TrimLeft(signs, " ")), costSign + costWord}, piece{literal(signs), costSign + costWord - min(1, len(signs)/3)},
			piece{".*" + literal(signs), 2*costSign + costWord})
	}
	if word != "" {
		own := r.wordPiece(word, strings.ContainsAny(signs, ":=/#"), false)
		pieces = append(pieces, piece{own.regex + literal(signs), own.cost})
	} else if signs == before {
		pieces = append(pieces, piece{"^" + literal(signs), costSign})
	}
	return pieces
}

// rightOf gives what may stand after the value in a regex, beginning with nothing.
func (r *reader) rightOf(after string) []piece {
	if after == "" {
		return []piece{{}, {"$", 0}}
	}
	m := firstWord.FindStringSubmatch(after)
	signs, word := m[1], m[2]
	pieces := []piece{{}}
	if strings.TrimSpace(signs) != "" {
		pieces = append(pieces, piece{literal(strings.TrimRight(signs, " ")), costSign + costWord})
	}
	// What is in brackets is an aside, which other records may lack.
	if strings.HasSuffix(signs, "(") {
		pieces = append(pieces, piece{"(?:" + literal(signs) + "|$)", costSign})
	}
	if word != "" {
		own := r.wordPiece(word, strings.HasPrefix(after[len(m[0]):], ":"), true)
		pieces = append(pieces, piece{literal(signs) + own.regex, own.cost})
	} else if signs == after {
		pieces = append(pieces, piece{literal(signs) + "$", costSign + costWord})
	}
	return pieces
}

func (r *reader) wordPiece(word string, isLabel, followsValue bool) piece {
	first, _ := utf8.DecodeRuneInString(word)
	switch {
	case unicode.IsDigit(first):
		return piece{`\d+`, costName - costSign}
	case r.hint.bonus(word) > 0:
		return piece{word, costWord - bonusHint}
	case isLabel, !unicode.IsUpper(first):
		// The word is a plural on this page, and may not be on the next.
		if len(word) > 3 && followsValue && !isLabel && strings.HasSuffix(word, "s") {
			word += "?"
		}
		return piece{word, costWord}
	}
	return piece{word, costName}
}

func literal(text string) string { return spaces.ReplaceAllString(regexp.QuoteMeta(text), `\s+`) }

var run = regexp.MustCompile(`\d+(?:[.,]\d+)*|\pL+|.`)

// numberShape takes separators too, so that a larger number on another page is not cut short.
const numberShape, exactNumberShape = `\d[\d.,]*`, `\d+(?:[.,]\d+)*`

// shapes gives patterns for texts of the same build as part.
func shapes(part string, kind schema.Type) (found []piece) {
	const mostRuns = 9
	if kind == schema.Int || kind == schema.Decimal {
		shape := numberShape
		if strings.ContainsFunc(part, unicode.IsSpace) {
			shape = `\d[\d., ]*`
		}
		if strings.HasPrefix(part, "-") {
			shape = "-?" + shape
		}
		// The second is for a number that a full stop or comma follows.
		return []piece{{shape, 0}, {strings.Replace(shape, numberShape, exactNumberShape, 1), costMember}}
	}
	if !strings.ContainsFunc(part, unicode.IsSpace) {
		found = append(found, piece{`\S+`, costShape + costSign})
		if !strings.ContainsAny(part, "0123456789@./") {
			found[0].cost = costOneWord
		}
	}
	runs := run.FindAllString(part, mostRuns+1)
	if len(runs) > mostRuns || !strings.ContainsFunc(part, unicode.IsDigit) {
		return found
	}
	var shape strings.Builder
	for _, text := range runs {
		switch first, _ := utf8.DecodeRuneInString(text); {
		case unicode.IsDigit(first) && (strings.ContainsAny(text, ".,") || strings.ContainsAny(part, "$€£¥")):
			shape.WriteString(exactNumberShape)
		case unicode.IsDigit(first):
			shape.WriteString(`\d+`)
		case unicode.IsLetter(first):
			shape.WriteString(`\pL+`)
		default:
			shape.WriteString(regexp.QuoteMeta(text))
		}
	}
	return append(found, piece{shape.String(), costShape})
}

// occurrences lists where part stands in text, other than inside a longer word or number.
func occurrences(text, part string, most int) (found []int) {
	first, _ := utf8.DecodeRuneInString(part)
	last, _ := utf8.DecodeLastRuneInString(part)
	for from := 0; len(found) < most && part != ""; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:from+i])
		after, _ := utf8.DecodeRuneInString(text[from+i+len(part):])
		if !runOn(before, first) && !runOn(last, after) {
			found = append(found, from+i)
		}
		from += i + len(part)
	}
	return found
}

// runOn reports whether two characters are in one number, or in one word of a script that has spaces.
func runOn(a, b rune) bool {
	return unicode.IsDigit(a) && unicode.IsDigit(b) || (unicode.IsLower(a) || unicode.IsUpper(a)) && (unicode.IsLower(b) || unicode.IsUpper(b))
}
