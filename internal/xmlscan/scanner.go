// Package xmlscan reads XML as feeds and sitemaps are really written.
//
// Every Start has its End, whatever the document does. It forgives a bare < or &,
// HTML's entities and void elements, control characters, undeclared prefixes,
// stray or missing end tags, and a server's notices. It does not forgive a
// document that is cut off, since that loses entries. It opens no other file,
// and its time and memory are linear in the text. Names and most texts are
// substrings of the text that it is given.
package xmlscan

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// MaxDepth is how deeply elements may nest.
const MaxDepth = 512

// ErrTooDeep is wrapped by the error for a document that is nested past MaxDepth.
var ErrTooDeep = fmt.Errorf("nested more than %d elements deep", MaxDepth)

// Kind is what a Token is.
type Kind uint8

// The kinds of token. Text joins all the text and CDATA between two other tokens.
const (
	Start Kind = iota + 1
	End
	Text
	Comment
)

// Token is one part of a document.
type Token struct {
	Kind Kind
	// Data is an element's name as written, with its prefix, or the content of a text or comment.
	Data string
	// Attrs is valid until the next call of Next.
	Attrs []Attr
}

// Attr is an attribute.
type Attr struct{ Name, Value string }

// Scanner gives a document's tokens.
type Scanner struct {
	// Token is what Next has read.
	Token

	text string
	at   int
	err  error
	// open names the open elements. Those past keep are ended before more is read.
	open []string
	keep int
	// queued is the markup that ended the text before it.
	queued markup
	attrs  []Attr
	joined []byte
	// sawRoot says that an element other than a notice's has been opened at the top.
	sawRoot bool
	// endTags caches whether the document has an end tag for one of HTML's void elements.
	endTags map[string]bool
	// wasted counts the bytes that were tried as markup and proved to be text.
	wasted int
	// line is the number of the line that offset lineAt is in.
	line, lineAt int
}

// New begins to read a document, at its Root if it has one.
func New(text string) *Scanner {
	s := &Scanner{line: 1, endTags: map[string]bool{}}
	s.text, s.err = ExpandEntities(withoutControls(text))
	s.at, _ = Root(s.text)
	return s
}

// Err is the fault that ended the tokens, or nil if the document was read to its end.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// Depth counts the open elements: after a Start, its own too, and after an End, not.
func (s *Scanner) Depth() int { return len(s.open) }

// Line is the number of the line that has been reached.
func (s *Scanner) Line() int {
	s.line += strings.Count(s.text[s.lineAt:s.at], "\n")
	s.lineAt = s.at
	return s.line
}

// Next reads a token, and reports whether there was one.
func (s *Scanner) Next() bool {
	for s.err == nil {
		if last := len(s.open) - 1; last >= s.keep {
			s.Token, s.open = Token{Kind: End, Data: s.open[last]}, s.open[:last]
			return true
		}
		m := s.queued
		switch s.queued.kind = notMarkup; m.kind {
		case notMarkup:
			if text := s.readText(); text != "" && len(s.open) > 0 {
				s.Token = Token{Kind: Text, Data: text}
				return true
			}
		case startTag, emptyTag:
			return s.start(m)
		case endTag:
			s.end(m.data)
		case comment:
			s.Token = Token{Kind: Comment, Data: m.data}
			return true
		default:
			s.finish()
		}
	}
	return false
}

// readText reads up to the next tag or comment, which it queues.
func (s *Scanner) readText() string {
	var only string
	s.joined = s.joined[:0]
	add := func(piece string, raw bool) {
		plain := raw || strings.IndexByte(piece, '&') < 0
		switch {
		case piece == "":
		case plain && only == "" && len(s.joined) == 0:
			only = piece
		case plain:
			s.joined, only = append(append(s.joined, only...), piece...), ""
		default:
			s.joined, only = appendUnescaped(append(s.joined, only...), piece), ""
		}
	}
	for s.queued.kind == notMarkup {
		rest := s.text[s.at:]
		size := strings.IndexByte(rest, '<')
		if size < 0 {
			s.at, s.queued.kind = len(s.text), endOfText
			break
		}
		add(rest[:size], false)
		var m markup
		switch m, s.attrs = readMarkup(rest[size:], s.attrs[:0]); m.kind {
		case notMarkup:
			add("<", true)
			if s.wasted += m.size; s.wasted > 16*len(s.text) {
				s.err, s.queued.kind = errors.New("the XML has too many tags that never end"), endOfText
			}
			m.size = 1
		case cdata:
			add(m.data, true)
		case declaration:
		default:
			s.queued = m
		}
		s.at += size + m.size
	}
	if len(s.joined) > 0 {
		return string(s.joined)
	}
	return only
}

func (s *Scanner) start(m markup) bool {
	if len(s.open) == MaxDepth {
		s.err = fmt.Errorf("the XML is %w", ErrTooDeep)
		return false
	}
	s.sawRoot = s.sawRoot || len(s.open) == 0 && !isNoticeTag(m.data)
	s.Token, s.open = Token{Start, m.data, s.attrs}, append(s.open, m.data)
	if m.kind == startTag && !s.isVoid(m.data) {
		s.keep++
	}
	return true
}

// isVoid reports whether the element is HTML's, which has no end tag, and not data of the same name.
func (s *Scanner) isVoid(name string) bool {
	if name != "br" && name != "hr" && name != "img" {
		return false
	}
	ended, known := s.endTags[name]
	if !known {
		ended = strings.Contains(s.text, "</"+name)
		s.endTags[name] = ended
	}
	return !ended
}

// end closes the nearest open element of that name, if there is one, and all inside it.
func (s *Scanner) end(name string) {
	for i, open := range slices.Backward(s.open) {
		if open == name || strings.EqualFold(open, name) {
			s.keep = i
			return
		}
	}
}

func (s *Scanner) finish() {
	switch {
	case len(s.open) == 0:
		s.err = io.EOF
	case s.sawRoot && isNoticeTag(s.open[0]):
		s.keep = 0
	default:
		s.err = fmt.Errorf("the XML is cut off: it ends before </%s>", s.open[len(s.open)-1])
	}
}

// isNoticeTag reports whether servers and hosts write the element before or after a document.
func isNoticeTag(name string) bool {
	switch atom.Lookup([]byte(strings.ToLower(name))) {
	case atom.Br, atom.Hr, atom.B, atom.I, atom.Strong, atom.Font, atom.P, atom.Pre, atom.Div, atom.Span, atom.Center,
		atom.A, atom.Img, atom.Script, atom.Style, atom.Iframe, atom.Meta, atom.Link, atom.H1, atom.H2, atom.H3, atom.H4:
		return true
	}
	return false
}
