package schema

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// Text is a string from the spec, with its place. The zero Text was left out.
type Text struct {
	Value string
	Pos   Pos

	origin *origin
}

// IsSet reports whether the spec holds the text.
func (t Text) IsSet() bool { return t.Pos.Line > 0 }

// isBare reports whether the text is written with no quotes, and not as a block.
func (t Text) isBare() bool { return t.origin != nil && t.origin.style == 0 }

// At is the place in the file of a byte offset into Value. For text that was
// filled in from vars or env, it is the start of the text.
func (t Text) At(offset int) Pos {
	offset = max(0, min(offset, len(t.Value)))
	switch o := t.origin; {
	case o == nil:
		p := t.Pos
		p.Col += utf8.RuneCountInString(t.Value[:offset])
		return p
	case o.value == t.Value:
		return o.src.pos(o.offsets()[offset])
	default:
		return t.Pos
	}
}

// origin is where and how a scalar is written.
type origin struct {
	src   *source
	value string
	// start is the offset of the quote, the block indicator or the first character.
	start int
	// style is the character at start, or 0 for a plain scalar.
	style rune

	once  sync.Once
	table []int
	// next is the first offset after the value that is no space or tab.
	next int
}

// offsets gives the source offset for each byte of the value, and for its end.
func (o *origin) offsets() []int {
	o.once.Do(func() {
		count := utf8.RuneCountInString(o.value)
		var runes []int
		if o.style == '|' || o.style == '>' {
			runes = o.traceBlock()
		} else {
			runes = o.traceFlow(count)
		}
		o.table = make([]int, 0, len(o.value)+1)
		for i, r := range []rune(o.value) {
			for range utf8.RuneLen(r) {
				o.table = append(o.table, runes[min(i, len(runes)-1)])
			}
		}
		o.table = append(o.table, runes[len(runes)-1])
		o.next = o.src.skip(runes[len(runes)-1], " \t")
	})
	return o.table
}

// end is the offset just after the value's last character.
func (o *origin) end() int { return o.offsets()[len(o.value)] }

// after is the offset of whatever follows the value on its line.
func (o *origin) after() int {
	o.offsets()
	return o.next
}

// traceFlow follows a plain or quoted scalar through its escapes and folded
// lines. It gives the offset of each of count characters, then of their end.
func (o *origin) traceFlow(count int) []int {
	s, i := o.src, o.start
	if o.style != 0 {
		i++
	}
	var out []int
	for len(out) < count && i < len(s.text) {
		n, next := 1, i+1
		switch c := s.text[i]; {
		case c == '\\' && o.style == '"' && s.at(i+1) == '\n':
			next = s.skip(i+1, " \t\n")
			n = strings.Count(string(s.text[i:next]), "\n") - 1
		case c == '\\' && o.style == '"':
			next = i + 2 + hexDigits[s.at(i+1)]
		case c == '\'' && o.style == '\'':
			next = i + 2
		case c == ' ' || c == '\t' || c == '\n':
			next = s.skip(i, " \t\n")
			breaks := strings.Count(string(s.text[i:next]), "\n")
			n = max(1, breaks-1)
			for ; breaks == 0 && i < next-1; i++ {
				out = append(out, i)
			}
		}
		for range n {
			out = append(out, i)
		}
		i = next
	}
	return append(out, min(i, len(s.text)))
}

// hexDigits is how many digits follow each numeric escape.
var hexDigits = map[rune]int{'x': 2, 'u': 4, 'U': 8}

// traceBlock is traceFlow for a block scalar. That has no escapes, so its
// visible characters are those of the source, in order. Blanks that were kept
// lie just before the next one; a folded line end is put at the end of its line.
func (o *origin) traceBlock() []int {
	s := o.src
	i := s.until(o.start, "\n")
	var out []int
	blanks, kept := 0, 0
	for _, r := range o.value {
		if r == ' ' || r == '\t' || r == '\n' {
			blanks, kept = blanks+1, kept+1
			if r == '\n' {
				kept = 0
			}
			continue
		}
		next := s.skip(i, " \t\n")
		for ; blanks > 0; blanks-- {
			at := next - blanks
			if blanks > kept || s.at(s.skip(i, " \t")) == '\n' && kept == 1 && o.style == '>' {
				at = i
			}
			out = append(out, at)
		}
		out, i, kept = append(out, next), min(next+1, len(s.text)), 0
	}
	for range blanks + 1 {
		out = append(out, i)
	}
	return out
}
