package terminal

import (
	"io"
	"os"
	"sync"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

const (
	eraseLine      = "\r\x1b[K"
	defaultColumns = 80
)

// Line keeps one line of status below all that is written through it. Where
// there is no terminal it shows no status, and only passes writes on.
// It is safe for concurrent use.
type Line struct {
	w       io.Writer
	columns func() int // nil without a terminal

	mu      sync.Mutex
	text    string
	shown   bool
	midLine bool // the last Write left a line open, which a status would overwrite
}

// NewLine returns a Line that writes to w.
func NewLine(w io.Writer) *Line {
	l := &Line{w: w}
	if fd, ok := descriptor(w); ok {
		l.columns = func() int {
			if n, _, err := term.GetSize(fd); err == nil && n > 0 {
				return n
			}
			return defaultColumns
		}
	}
	return l
}

// WantsColor reports whether w is a terminal and NO_COLOR is not set.
func WantsColor(w io.Writer) bool {
	_, ok := descriptor(w)
	return ok && os.Getenv("NO_COLOR") == ""
}

// descriptor finds the terminal behind w, if it is one that understands escapes.
func descriptor(w io.Writer) (fd int, ok bool) {
	f, ok := w.(*os.File)
	if !ok {
		return 0, false
	}
	fd = int(f.Fd())
	return fd, term.IsTerminal(fd) && os.Getenv("TERM") != "dumb"
}

// Live reports whether Set shows anything.
func (l *Line) Live() bool { return l.columns != nil }

// Set replaces the status.
func (l *Line) Set(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = Safe(text)
	_ = l.draw(nil) // a status that cannot be shown is no reason to stop
}

// Clear removes the status, until the next Set.
func (l *Line) Clear() { l.Set("") }

// Write writes p, unchanged, above the status.
func (l *Line) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(p) > 0 {
		l.midLine = p[len(p)-1] != '\n'
	}
	if err := l.draw(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// draw erases, writes p and shows the status in one write, so that nothing flickers.
func (l *Line) draw(p []byte) error {
	var out []byte
	if l.shown {
		out = append(out, eraseLine...)
	}
	out = append(out, p...)
	if l.shown = l.Live() && l.text != "" && !l.midLine; l.shown {
		// Some terminals wrap as soon as the last column is filled.
		out = append(out, cut(l.text, l.columns()-1)...)
	}
	if len(out) == 0 {
		return nil
	}
	_, err := l.w.Write(out)
	return err
}

func cut(s string, columns int) string {
	for i, r := range s {
		if columns -= Width(string(r)); columns < 0 {
			return s[:i]
		}
	}
	return s
}

// Width is the number of columns that text takes on a terminal.
func Width(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
