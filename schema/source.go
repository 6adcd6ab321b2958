package schema

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crawlrun/internal/textfile"
)

// source is the text of one file, with no BOM and with \n for line ends, so
// that the YAML parser and an editor count lines and columns alike.
type source struct {
	name  string
	text  []rune
	lines []int // the offset at which each line begins
}

// newSource returns nil if the bytes are not text that YAML can hold.
func newSource(name string, raw []byte, diags *Diagnostics) *source {
	if len(raw) > maxFileSize {
		diags.Errorf(Pos{File: name}, "the spec is larger than %d MB; keep long lists of URLs in a file, and name it in start.file", maxFileSize>>20)
		return nil
	}
	raw = textfile.Decode(raw)
	raw = bytes.ReplaceAll(bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	s := &source{name: name, text: bytes.Runes(raw), lines: []int{0}}
	for i, r := range s.text {
		if r == '\n' {
			s.lines = append(s.lines, i+1)
		}
	}
	diags.sources[name] = s
	if !utf8.Valid(raw) {
		diags.Errorf(s.pos(slices.Index(s.text, utf8.RuneError)), "the file is not UTF-8; save it as UTF-8")
		return nil
	}
	if i := slices.IndexFunc(s.text, unreadable); i >= 0 {
		diags.Errorf(s.pos(i), `the invisible character %U cannot be in a spec; remove it, or write "\u%04X" in double quotes`, s.text[i], s.text[i])
		return nil
	}
	return s
}

// unreadable is true of what YAML forbids, and of the separators that it takes
// for line ends though editors do not.
func unreadable(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r)
}

func (s *source) pos(offset int) Pos {
	line, exact := slices.BinarySearch(s.lines, offset)
	if exact {
		line++
	}
	return Pos{File: s.name, Line: line, Col: offset - s.lines[line-1] + 1}
}

func (s *source) offset(line, col int) int {
	if line > len(s.lines) {
		return len(s.text)
	}
	return min(s.lines[max(line, 1)-1]+max(col, 1)-1, len(s.text))
}

// at returns the character at an offset, or 0 outside the text.
func (s *source) at(offset int) rune {
	if offset < 0 || offset >= len(s.text) {
		return 0
	}
	return s.text[offset]
}

// skip returns the first offset from i on whose character is not in set.
func (s *source) skip(i int, set string) int {
	for i < len(s.text) && strings.ContainsRune(set, s.text[i]) {
		i++
	}
	return i
}

// until returns the first offset from i on whose character is in set.
func (s *source) until(i int, set string) int {
	for i < len(s.text) && !strings.ContainsRune(set, s.text[i]) {
		i++
	}
	return i
}

func (s *source) line(n int) []rune {
	start := s.offset(n, 1)
	return s.text[start:s.until(start, "\n")]
}

// maxShown is how far a message looks along a line, which may be very long.
const maxShown = 200

// rest is the text from i to the end of its line, less any "# comment".
func (s *source) rest(i int) string {
	text, _, _ := strings.Cut(string(s.text[i:min(i+maxShown+1, len(s.text))]), "\n")
	text, _, _ = strings.Cut(text, " # ")
	return strings.TrimSpace(text)
}
