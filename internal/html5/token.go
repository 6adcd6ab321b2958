package html5

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

type tokenKind uint8

const (
	endOfFileToken tokenKind = iota
	// textToken is a run of the standard's character tokens, and is never empty when read.
	textToken
	startTagToken
	endTagToken
	commentToken
	doctypeToken
)

// token has meaning only in the fields that its kind uses.
type token struct {
	kind        tokenKind
	selfClosing bool
	tag         *tag
	attributes  []html.Attribute
	// text is that of a text, comment or doctype token.
	text string
}

// startTag is zero for other tokens, and for unknown names.
func (t *token) startTag() atom.Atom {
	if t.kind != startTagToken {
		return 0
	}
	return t.tag.atom
}

// endTag is zero for other tokens, and for unknown names.
func (t *token) endTag() atom.Atom {
	if t.kind != endTagToken {
		return 0
	}
	return t.tag.atom
}

func (t *token) starts(c category) bool { return t.kind == startTagToken && t.tag.is(c) }

func (t *token) ends(c category) bool { return t.kind == endTagToken && t.tag.is(c) }

// attributeIs compares an attribute with a value in lower case.
func (t *token) attributeIs(key, value string) bool {
	for _, a := range t.attributes {
		if a.Key == key {
			return equalFold(a.Val, value)
		}
	}
	return false
}

// cutSpace takes the leading white space off a text token.
func (t *token) cutSpace() (space string) {
	n := skipSpace(t.text, 0)
	space, t.text = t.text[:n], t.text[n:]
	return space
}

// byteClass is a set of the parts that a byte plays in a tag.
type byteClass uint8

const (
	space byteClass = 1 << iota
	endsTagName
	endsAttributeName
	endsUnquotedValue
	// changesInName marks capitals and NUL.
	changesInName
)

var byteClasses = func() (classes [256]byteClass) {
	for class, members := range map[byteClass]string{
		space:             whiteSpace,
		endsTagName:       whiteSpace + "/>",
		endsAttributeName: whiteSpace + "/>=",
		endsUnquotedValue: whiteSpace + ">",
		changesInName:     "ABCDEFGHIJKLMNOPQRSTUVWXYZ\x00",
	} {
		for _, c := range []byte(members) {
			classes[c] |= class
		}
	}
	return classes
}()

const (
	whiteSpace           = "\t\n\f\r "
	replacementCharacter = "\uFFFD"
)

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isDigit(c byte) bool { return c-'0' < 10 }

func toLower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}

// skipSpace returns the index of the first byte from i on that is not white space.
func skipSpace(s string, i int) int {
	for i < len(s) && byteClasses[s[i]]&space != 0 {
		i++
	}
	return i
}

func isSpace(s string) bool { return skipSpace(s, 0) == len(s) }

// onlySpace drops all but the white space.
func onlySpace(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(whiteSpace, r) {
			return r
		}
		return -1
	}, s)
}

// hasPrefixFold ignores the case of ASCII letters only. The prefix is in lower case.
func hasPrefixFold(s, prefix string) bool {
	if len(s) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if toLower(s[i]) != prefix[i] {
			return false
		}
	}
	return true
}

func equalFold(s, lower string) bool { return len(s) == len(lower) && hasPrefixFold(s, lower) }

// indexFrom returns the index of the first c from i on, or the length of s.
func indexFrom(s string, i int, c byte) int {
	if n := strings.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}
