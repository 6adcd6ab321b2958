package induce

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"crawlrun/extract"
	"crawlrun/internal/convert"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// A reading is the keys of a field, other than its selector, that turn a match into a value.
type reading struct {
	Field
	cost int
	// standsOut says that its regex has a shape that is safe to look for in a long text.
	standsOut bool
}

// A reader finds the readings that give one example's value.
type reader struct {
	Scope
	want any
	text string
	kind schema.Type
	hint hint
	// conversions are the types, with their locales and formats, that may give the value. The cheapest is first.
	conversions []conversion
	// clue is among the digits of every text that converts to the value.
	clue string
	// dateClues take its place for a date, which is slow to convert. Such a text matches them all.
	dateClues []*regexp.Regexp
	// kept is set if the field has its reading already.
	kept *extract.LoneField
	// known has the readings of each text, since many routes lead to one.
	known map[string][]reading
}

func newReader(e Example, kind schema.Type, h hint, keep *schema.Field) *reader {
	r := &reader{Scope: e.Scope, want: members(e.Want)[0], text: firstText(e.Want), kind: kind, hint: h, known: map[string][]reading{}}
	if keep != nil {
		one := *keep
		one.Select, one.All, one.Else, one.Default = selectors([]string{"."}), false, nil, nil
		if _, isList := e.Want.([]any); isList && !keep.All {
			r.want = e.Want
		}
		if compiled, err := extract.CompileField(one); err == nil {
			r.kept = &compiled
		}
		return r
	}
	switch kind {
	case schema.Int, schema.Decimal:
		r.addNumbers()
	case schema.Date, schema.Datetime:
		r.addDates()
	case schema.Bool:
		r.conversions = []conversion{{reading{Field: Field{Type: kind}}, func(text string) (any, error) { return convert.Bool(text) }}}
	}
	return r
}

var (
	numberInText = regexp.MustCompile(`-?\d{1,3}(?:[ \x{a0}\x{202f}]\d{3})+(?:[.,]\d+)?\b|-?\d+(?:[.,]\d+)*`)
	dateInText   = regexp.MustCompile(`\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?\w{0,2}\.? \pL+\.?,? \d{4}|\pL+\.? \d\d?\w{0,2},? \d{4}`)
	answerInText = regexp.MustCompile(`\pL+$`)
	timestamp    = regexp.MustCompile(`^1\d{9}(\d{3})?$`)
	// fraction finds an amount that may have one on another page, though this one is whole.
	fraction = regexp.MustCompile(`\p{Sc}|\d[.,]00?\b`)
	// duration tells a length of time from a number with a unit.
	duration = regexp.MustCompile(`^P[\dT]|^\d+:\d\d:\d\d$|\d ?(h|hours?|hrs?|min|mins|minutes?)\b`)
)

// These are the lengths of the longest texts in which a number or date, and a length of time, are looked for.
const maxConverted, maxDuration = 300, 24

func (r *reader) isNumber() bool { return r.kind == schema.Int || r.kind == schema.Decimal }

// readings lists the ways in which a match gives the value. With quick set, a regex is not worked out, and only its least cost is given.
func (r *reader) readings(n selector.Node, text string, quick bool) (found []reading) {
	if r.kept != nil {
		if got, err := r.Page.Read(*r.kept, n); err == nil && Same(r.want, got) {
			return []reading{{cost: droppedCost(text, r.text)}}
		}
		return nil
	}
	if r.kind == schema.URL && r.isAddress(n) {
		own := reading{Field: Field{Type: schema.URL}}
		// It is only the first link in the element.
		if e := n.HTML(); e != nil && e.FirstChild != e.LastChild && attribute(e, "href") == "" {
			own.cost = costSeveral
		}
		found = append(found, own)
	}
	if r.isNumber() && len(text) <= maxDuration && strings.ContainsAny(text, "0123456789") && strings.ContainsAny(text, "P:hm") && duration.MatchString(text) {
		if got, err := (convert.Durations{Locale: convert.English}).Seconds(text); err == nil && Same(r.want, got) {
			found = append(found, reading{Field: Field{Type: schema.Duration}, cost: costConvert})
		}
	}
	if len(text) <= maxConverted && len(r.conversions) > 0 && (r.hasClue(text) || !r.isNumber() && timestamp.MatchString(text)) {
		found = append(found, r.converted(text, quick)...)
	}
	untyped := 0
	if r.kind != "" {
		untyped = costUntyped
	}
	switch {
	case text == r.text && r.kind == schema.URL && isShown(n, text):
		// The next page may show its address in another form than its link has, or with no link.
		found = append(found, reading{cost: -costMember})
	case text == r.text:
		found = append(found, reading{cost: untyped})
	case !r.isNumber():
		for _, at := range occurrences(text, r.text, 2) {
			found = append(found, r.cut(text, at, at+len(r.text), reading{cost: untyped}, quick)...)
		}
	}
	return found
}

// allReadings lists the ways in which a match gives the value, each in full.
func (r *reader) allReadings(n selector.Node) []reading {
	text, _ := n.Text()
	found, ok := r.known[text]
	if !ok || !r.readsOnlyText() {
		found = r.readings(n, text, false)
		r.known[text] = found
	}
	return found
}

// readsOnlyText reports whether two matches with one text have the same readings.
func (r *reader) readsOnlyText() bool { return r.kept == nil && r.kind != schema.URL }

func (r *reader) hasClue(text string) bool {
	if r.dateClues != nil {
		return !slices.ContainsFunc(r.dateClues, func(clue *regexp.Regexp) bool { return !clue.MatchString(text) })
	}
	return r.clue == "" || strings.IndexByte(text, r.clue[0]) >= 0 && strings.Contains(strings.Map(onlyDigit, text), r.clue)
}

// isShown reports whether the text of a match is one that an HTML page shows, and not only an attribute or data.
func isShown(n selector.Node, text string) bool {
	inTree, ok := n.InTree()
	shown, _ := inTree.Text()
	return ok && !n.IsXML() && shown == text
}

func onlyDigit(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func (r *reader) isAddress(n selector.Node) bool {
	link, err := n.Link()
	if err != nil || link == "" || len(link) > 2*len(r.text)+maxConverted {
		return false
	}
	// Resolving is slow, and the ends of two forms of one address are alike but for escapes.
	if end := link[len(link)-1]; isAlnum(rune(end)) && end < 0x80 && !strings.HasSuffix(strings.TrimSuffix(r.text, "/"), string(end)) {
		return false
	}
	address, err := r.Page.Absolute(link, n)
	return err == nil && address == r.text
}

// converted lists the readings with a type: of the whole text, and of a part of it.
func (r *reader) converted(text string, quick bool) (found []reading) {
	if r.kind != schema.Bool && !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	for _, own := range r.convert(text, quick) {
		own.cost += droppedCost(text, r.text)
		if bonus := r.hint.bonus(text); bonus > 0 {
			own.cost += costConvert - bonus/2
		} else if r.isNumber() {
			own.cost += sentenceCost(text)
		}
		found = append(found, own)
	}
	if quick && len(found) > 0 {
		return found
	}
	part := dateInText
	if r.isNumber() {
		part = numberInText
	} else if r.kind == schema.Bool {
		part = answerInText
	}
	for _, at := range part.FindAllStringIndex(text, 8) {
		if text[at[0]] == '-' && !strings.HasPrefix(r.text, "-") {
			at[0]++
		}
		if piece := text[at[0]:at[1]]; r.hasClue(piece) && (piece != text || !quick) {
			for _, own := range r.convert(piece, true) {
				found = append(found, r.cut(text, at[0], at[1], own, quick)...)
			}
		}
	}
	if fraction.MatchString(text) {
		for i := range found {
			if found[i].Type == schema.Int {
				found[i].Type = schema.Decimal
			}
		}
	}
	return found
}

// sentenceCost is for the words around a number. A unit is one word. More make a sentence or, with capitals, a name,
// which on another page may hold a second number, and so fail it.
func sentenceCost(text string) (cost int) {
	for i, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch {
		case i == 0:
			cost += costConvert
		case word != strings.ToLower(word):
			cost += 2 * costInSentence
		default:
			cost += costInSentence
		}
	}
	return min(cost, 2*costRegex)
}

// convert lists the conversions that give the value for a whole text. Several are kept, since other examples may need a locale.
func (r *reader) convert(text string, onlyFirst bool) (found []reading) {
	const most = 4
	for _, c := range r.conversions {
		if got, err := c.apply(text); err == nil && Same(r.want, got) {
			if found = append(found, c.reading); onlyFirst || len(found) == most {
				break
			}
		}
	}
	return found
}

// droppedCost grows with the part of a text that is not the value.
func droppedCost(text, value string) int {
	return min(max(0, len(text)-len(value))/charsPerCost, costMostDropped)
}
