package schema

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/selector"
)

// This file finds valid YAML that does not mean what its author sees. Where it
// can, it puts the intended text in place, so that no other error follows.

// checkTag refuses every tag but !!str. The parser drops a lone "!", so that
// is looked for in the source.
func (b *treeBuilder) checkTag(y *yaml.Node, n *node, start int) {
	if y.Anchor != "" && b.src.at(start) == '&' {
		start = b.src.skip(b.src.until(start, " \t\n"), " \t")
	}
	tagged := y.Style&yaml.TaggedStyle != 0 || y.Kind == yaml.ScalarNode && b.src.at(start) == '!'
	switch {
	case !tagged || y.Tag == "!!str" && y.Style&yaml.TaggedStyle != 0 || b.stopped:
	case y.Kind != yaml.ScalarNode || strings.HasPrefix(y.Tag, "!!") && y.Style&yaml.TaggedStyle != 0:
		b.errorf(n.text.Pos, "a spec has no use for the YAML tag %s; remove it, or put the value in quotes", clip(y.Tag))
	default:
		meant := b.src.valueAt(start)
		b.errorf(n.text.Pos, "YAML takes ! for a tag, and drops it; write %s", yamlQuote(meant))
		*n = node{kind: yaml.ScalarNode, text: Text{Value: meant, Pos: b.src.pos(start)}}
	}
}

// checkEmpty finds `title: #name`.
func (b *treeBuilder) checkEmpty(n *node) {
	if n.text.Value != "" {
		return
	}
	if at, tight := n.comment(); tight {
		meant := b.src.rest(at)
		*n = node{kind: yaml.ScalarNode, text: Text{Value: meant, Pos: b.src.pos(at)}}
		b.errorf(n.text.Pos, "YAML takes # for the start of a comment, so there is no value here; write %s", yamlQuote(meant))
	}
}

// checkBraces finds a placeholder with no $, which YAML reads as maps.
func (b *treeBuilder) checkBraces(y *yaml.Node, n *node, start int) (found bool) {
	if y.Kind != yaml.MappingNode || b.src.at(start) != '{' || b.src.at(start+1) != '{' {
		return false
	}
	meant := "$" + b.src.valueAt(start)
	b.errorf(n.text.Pos, "a placeholder begins with a dollar sign; write %s", yamlQuote(meant))
	n.kind, n.plain, n.text.Value = yaml.ScalarNode, false, "placeholder"
	return true
}

// checkColon finds the h2 of `{select: h1, h2}`, which YAML reads as a key.
func (b *treeBuilder) checkColon(key, value *node) (found bool) {
	o := key.text.origin
	if o == nil || !key.plain || !value.isNull() || b.src.at(b.src.skip(o.end(), " \t\n")) == ':' {
		return false
	}
	fix := "if it is the rest of a value that holds a comma, put that value in quotes"
	if tightColon.MatchString(key.text.Value) {
		fix = colonFix(key.text.Value)
	}
	b.errorf(key.text.Pos, "YAML reads %s as a key with no value; %s", quote(key.text.Value), fix)
	return true
}

// checkEscapes finds "\b", which is meant as a word boundary.
func (b *treeBuilder) checkEscapes(n *node) {
	o := n.text.origin
	if o == nil || o.style != '"' {
		return
	}
	if i := strings.IndexByte(o.value, '\b'); i >= 0 && b.src.at(o.offsets()[i]+1) == 'b' {
		written := string(b.src.text[o.start+1 : o.end()])
		b.errorf(n.text.At(i), `in double quotes, YAML reads \b as a backspace; write %s`, singleQuote(written))
	}
}

// comment finds a comment on the last line of a plain scalar. tight means that no
// space follows the #, as in `div #main`. at is its offset, or 0 if there is no comment.
func (n *node) comment() (at int, tight bool) {
	o := n.text.origin
	if o == nil || !n.plain {
		return 0, false
	}
	at = o.after()
	if o.src.at(at) != '#' {
		return 0, false
	}
	return at, !strings.ContainsRune(" \t\n#\x00", o.src.at(at+1))
}

// uncut returns the text of a scalar, and reports it if YAML took part of it for a comment.
// With byAnyTight, for selectors and patterns, any # with no space after it is suspect.
// Other text is suspect only if open finds something in it unclosed.
func (l *loader) uncut(n *node, byAnyTight bool, open func(string) bool) Text {
	at, tight := n.comment()
	if at == 0 || (!tight || !byAnyTight) && !open(n.text.Value) {
		return n.text
	}
	src := n.text.origin.src
	meant := n.text.Value + " " + src.rest(at)
	l.errorf(src.pos(at), "YAML takes # for the start of a comment, which leaves only %s; write %s, or put a space after the # of a comment",
		quote(n.text.Value), yamlQuote(meant))
	l.explained[n.text.Pos] = true
	return Text{Value: meant, Pos: n.text.Pos}
}

func openPlaceholder(s string) bool {
	return strings.LastIndex(s, "${{") > strings.LastIndex(s, "}}")
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`)

func openBracket(s string) bool {
	s = quoted.ReplaceAllString(s, "")
	count := func(c string) int { return strings.Count(s, c) }
	return strings.ContainsAny(s, `"'`) || count("(")+count("[")+count("{") > count(")")+count("]")+count("}")
}

// checkSpaces finds a space that CSS would take for a letter of a name.
func (l *loader) checkSpaces(src Text) {
	if strings.HasPrefix(src.Value, "regex=") {
		return
	}
	bare := quoted.ReplaceAllStringFunc(src.Value, func(s string) string { return strings.Repeat("_", len(s)) })
	if i := strings.IndexFunc(bare, isFalseSpace); i >= 0 {
		r, _ := utf8.DecodeRuneInString(bare[i:])
		l.errorf(src.At(i), "this is %U, which only looks like a space; type a space in its place", r)
	}
}

func isFalseSpace(r rune) bool { return r > unicode.MaxASCII && unicode.IsSpace(r) }

var attributeTest = regexp.MustCompile(`^([A-Za-z][\w-]*)([~|^$*]?=.*)?$`)

// checkBrackets finds `select: [data-id]`, which YAML reads as a list.
func (l *loader) checkBrackets(n *node) {
	if n.kind != yaml.SequenceNode || !n.plain || len(n.items) != 1 || !n.items[0].plain {
		return
	}
	inner := n.items[0].text.Value
	m := attributeTest.FindStringSubmatch(inner)
	if _, unprefixed := selector.KindOf(inner); m == nil || unprefixed != inner {
		return
	}
	message := "YAML reads this as a list, and drops the brackets; write " + yamlQuote("["+inner+"]")
	if m[2] == "" {
		l.diags.Warnf(n.text.Pos, "%s for the attribute, or %s for the element", message, clip(inner))
		return
	}
	l.errorf(n.text.Pos, "%s", message)
	l.explained[n.items[0].text.Pos] = true
}
