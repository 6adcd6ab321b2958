package schema

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// syntaxError is where the YAML parser gave up, and where the thing that it
// was reading began.
type syntaxError struct {
	*source
	problem     string
	stop, began int
}

const falseSpace = "this line is indented with %U, which only looks like a space; indent with spaces"

var (
	errorPrefix   = regexp.MustCompile(`^yaml: (line \d+: )?`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// lineLead matches what comes before the value on a line of block style.
	lineLead = regexp.MustCompile(`^\s*(- +)*(("[^"]*"|'[^']*'|[^\s:"'\[{][^:]*):\s+)?`)
)

// explainSyntax finds the position of a YAML error, and says how to fix the common ones.
func explainSyntax(src *source, dec *yaml.Decoder, err error) (Pos, string) {
	e := syntaxError{source: src, problem: errorPrefix.ReplaceAllString(err.Error(), "")}
	e.stop, e.began = mark(src, dec, "parser", "problem_mark"), mark(src, dec, "parser", "context_mark")
	if m := unknownAnchor.FindStringSubmatch(e.problem); m != nil {
		at := mark(src, dec, "event", "start_mark")
		return src.pos(at), fmt.Sprintf("no anchor &%s comes before this alias; define it above or, if this is text, write %s", clip(m[1]), yamlQuote(src.valueAt(at)))
	}
	for _, explain := range []func() (int, string){e.blank, e.quotes, e.firstCharacter, e.flow, e.colon, e.trailing, e.indentation} {
		if at, message := explain(); message != "" {
			return src.pos(at), message
		}
	}
	return src.pos(e.stop), "this is not valid YAML: " + e.problem
}

// mark reads a place from the parser's state. The library's errors have no
// column, and their line is often that of the enclosing block.
func mark(src *source, dec *yaml.Decoder, holder, name string) int {
	m := reflect.ValueOf(dec).Elem().FieldByName("parser").Elem().FieldByName(holder).FieldByName(name)
	return src.offset(int(m.FieldByName("line").Int())+1, int(m.FieldByName("column").Int())+1)
}

func (e syntaxError) says(parts ...string) bool {
	return slices.ContainsFunc(parts, func(p string) bool { return strings.Contains(e.problem, p) })
}

func (s *source) lineStart(i int) int { return s.lines[s.pos(i).Line-1] }

// valueStart is where the value begins on the line that holds i.
func (s *source) valueStart(i int) int {
	lead := lineLead.FindString(string(s.line(s.pos(i).Line)))
	return s.lineStart(i) + len([]rune(lead))
}

// valueAt is the text that was probably meant as one value, from i on.
func (s *source) valueAt(i int) string {
	before := i - 1
	for before >= 0 && i-before < maxShown && s.at(before) != '\n' && !strings.ContainsRune("[{,", s.at(before)) {
		before--
	}
	if before < 0 || s.at(before) == '\n' {
		return s.rest(i)
	}
	end := i
	for depth := 0; end < min(len(s.text), i+maxShown+1) && s.text[end] != '\n'; end++ {
		c := s.text[end]
		if depth == 0 && strings.ContainsRune(",]}", c) {
			break
		}
		if strings.ContainsRune("([{", c) {
			depth++
		} else if strings.ContainsRune(")]}", c) {
			depth--
		}
	}
	return strings.TrimSpace(string(s.text[i:end]))
}

func (e syntaxError) blank() (int, string) {
	for _, i := range []int{e.stop, e.began} {
		i = e.skip(e.lineStart(i), " ")
		if c := e.at(i); c == '\t' {
			return i, "YAML does not allow tabs in indentation; indent with spaces"
		} else if isFalseSpace(c) {
			return i, fmt.Sprintf(falseSpace, c)
		}
	}
	return 0, ""
}

func (e syntaxError) quotes() (int, string) {
	switch {
	case e.says("unknown escape", "hexdecimal", "invalid Unicode character escape"):
		written := e.rest(e.began)
		if m := quoted.FindString(written); m != "" && strings.HasPrefix(written, m) {
			written = m[:len(m)-1]
		}
		return e.stop, "in double quotes, YAML reads a backslash as an escape; write " + singleQuote(strings.TrimPrefix(written, `"`))
	case e.says("unexpected end of stream", "unexpected document indicator"):
		return e.began, "this quote is never closed; close it"
	case e.says("exceeded max depth"):
		return e.stop, fmt.Sprintf(tooDeep, maxNesting)
	}
	return 0, ""
}

// firstCharacter explains a value that begins with one of YAML's indicators.
func (e syntaxError) firstCharacter() (int, string) {
	at := e.valueStart(e.stop)
	switch {
	case strings.HasPrefix(e.rest(e.stop), "```"):
		return e.stop, "this is a Markdown fence, not YAML; remove the lines that begin with ```"
	case e.says("cannot start any token"):
		at = e.stop
	case e.says("expected node content") && strings.ContainsRune(">|", e.at(e.stop)):
		at = e.stop
	case e.says("alphabetic or numeric", "comment or line break", "whitespace or line break", "tag URI", "expected '!'", "URI escaped", "indentation indicator", "undefined tag handle"):
		at = e.began
	case at > e.stop || !strings.ContainsRune("*!&-?", e.at(at)):
		return 0, ""
	}
	return at, fmt.Sprintf("a value that begins with %c needs quotes; write %s", e.at(at), yamlQuote(e.valueAt(at)))
}

// flow explains what goes wrong inside { } and [ ].
func (e syntaxError) flow() (int, string) {
	if !e.says("expected ',' or") {
		return 0, ""
	}
	if c := e.at(e.stop); strings.ContainsRune("[{?", c) {
		start := e.stop
		for start > e.lineStart(e.stop) && !strings.ContainsRune("[{,", e.at(start-1)) && (e.at(start-1) != ' ' || e.at(start-2) != ':') {
			start--
		}
		if start = e.skip(start, " "); start < e.stop {
			held := string(c)
			if c == '{' && e.at(e.stop-1) == '$' {
				held = "${{"
			}
			return start, fmt.Sprintf("inside { } or [ ], a value that holds %s needs quotes; write %s", held, yamlQuote(e.valueAt(start)))
		}
	}
	open := e.at(e.began)
	if e.lineStart(e.stop) == e.lineStart(e.began) && e.stop < len(e.text) {
		return e.stop, fmt.Sprintf("a comma, or the end of the %c, should come before this; add it, or put the whole value in quotes", open)
	}
	return e.began, fmt.Sprintf("this %c is not closed by line %d; close it, or add the comma that is missing", open, e.pos(min(e.stop, len(e.text)-1)).Line)
}

var tightColon = regexp.MustCompile(`^(- +)*[\pL\w-]+(:[^\s/]|：)`)

func (e syntaxError) colon() (int, string) {
	var key int
	switch start := e.valueStart(e.stop); {
	case e.says("could not find expected ':'"):
		key = e.began
	case !e.says("mapping values are not allowed"):
		return 0, ""
	case start <= e.stop && strings.Contains(string(e.text[e.lineStart(e.stop):start]), ":"):
		return e.stop, `YAML takes ": " for the end of a key; write ` + yamlQuote(e.rest(start)) + ", or put each key on its own line"
	default:
		// The scalar began on an earlier line, and has swallowed this key.
		above := e.pos(e.stop).Line - 1
		for above > 1 && (e.rest(e.offset(above, 1)) == "" || e.rest(e.offset(above, 1))[0] == '#') {
			above--
		}
		key = e.skip(e.offset(above, 1), " ")
		if line := e.rest(key); strings.Contains(line, ": ") && !tightColon.MatchString(line) {
			return e.skip(e.lineStart(e.stop), " "), fmt.Sprintf("this key is indented under line %d, which already has a value; line the two up, or remove that value", above)
		}
	}
	return key, "this line is no key and value; " + colonFix(e.rest(key))
}

func colonFix(line string) string {
	m := tightColon.FindStringSubmatch(line)
	switch {
	case m == nil:
		return `write it as "key: value"`
	case m[2] == "：":
		return `write ": " in place of the full-width "："`
	}
	if strings.ContainsFunc(m[2], isFalseSpace) {
		return fmt.Sprintf("the colon is followed by %U, so type a real space in its place", []rune(m[2])[1])
	}
	return "put a space after the colon"
}

// trailing explains text after a value that YAML took as complete.
func (e syntaxError) trailing() (int, string) {
	start := e.valueStart(e.stop)
	if !e.says("expected key", "expected '-'", "expected <document start>") || start >= e.stop || !strings.ContainsRune(`["'`, e.at(start)) {
		return 0, ""
	}
	return start, fmt.Sprintf("this value begins with %c, so YAML ends it early; write %s", e.at(start), yamlQuote(e.rest(start)))
}

func (e syntaxError) indentation() (int, string) {
	if !e.says("expected key", "expected '-'", "sequence entries are not allowed") {
		return 0, ""
	}
	if e.stop != e.skip(e.lineStart(e.stop), " ") {
		return e.stop, "YAML expects nothing more here; check that every quote and bracket on and above this line is closed"
	}
	return e.stop, "this line is not in line with the keys or list entries above it; mend its indentation"
}
