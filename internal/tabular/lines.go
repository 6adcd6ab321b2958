// Package tabular reads files of rows as people save them: delimited text, lines of
// JSON and workbooks. Start files and responses are both read through it.
//
// A workbook is first turned into CSV, so that one set of rules finds the header of both.
package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"crawlrun/internal/textfile"
)

// MaxRow bounds a line, and a row that spans lines.
const MaxRow = 4 << 20

// Lines reads text whose lines end in LF, CRLF or CR.
type Lines struct {
	name string
	in   *bufio.Reader
	// number is the number of the line that was last consumed.
	number  int
	ahead   []string
	afterCR bool
	buf     []byte
}

// NewLines reads r, which messages call name.
func NewLines(name string, r io.Reader) *Lines {
	return &Lines{name: name, in: bufio.NewReaderSize(textfile.NewReader(r), 64<<10)}
}

// Name is what messages call the text.
func (l *Lines) Name() string { return l.name }

// Where names the line that was last consumed.
func (l *Lines) Where() string { return Place(l.name, l.number) }

// PeekNonBlank passes over blank lines, and returns the next one, trimmed, without consuming it.
func (l *Lines) PeekNonBlank() (string, error) {
	for {
		line, err := l.peek(0)
		if line = Trim(line); !IsFiller(line) || err != nil {
			return line, err
		}
		l.skip(1)
	}
}

// NextNonBlank consumes the line that PeekNonBlank gives. At the end of the text it returns io.EOF.
func (l *Lines) NextNonBlank() (string, error) {
	line, err := l.PeekNonBlank()
	if err == nil {
		l.skip(1)
	}
	return line, err
}

// skip passes over n lines that have been peeked at.
func (l *Lines) skip(n int) {
	l.ahead = l.ahead[n:]
	l.number += n
}

// peek returns the line i lines ahead, without consuming it. peek(0) is the next line.
func (l *Lines) peek(i int) (string, error) {
	for len(l.ahead) <= i {
		line, err := l.scan()
		if errors.Is(err, io.EOF) {
			return "", err
		}
		if err == nil {
			err = checkText(line)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", Place(l.name, l.number+len(l.ahead)+1), err)
		}
		l.ahead = append(l.ahead, string(line))
	}
	return l.ahead[i], nil
}

// ListOrNil gives the text itself if it is a JSON array, which need not be split into lines. It passes over
// a Markdown fence above the array. Nothing may have been read yet.
func (l *Lines) ListOrNil() io.Reader {
	opened, inFence, start := false, false, 0
	for size := 1; ; size++ {
		head, err := l.in.Peek(size)
		if err != nil {
			return nil
		}
		switch c := head[size-1]; {
		case inFence:
			inFence = c != '\n' && c != '\r'
		case c <= ' ':
		case c == '`' && !opened:
			inFence = true
		case c == '[' && !opened:
			opened, start = true, size-1
		case opened && (c == '{' || c == '"' || c == ']') && IsFiller(Trim(string(head[:start]))):
			_, _ = l.in.Discard(start)
			return l.in
		default:
			return nil
		}
	}
}

// Drained reports whether the next line has yet to arrive in full.
func (l *Lines) Drained() bool {
	held, _ := l.in.Peek(l.in.Buffered())
	return len(l.ahead) == 0 && !bytes.ContainsAny(bytes.TrimLeft(held, "\r\n"), "\r\n")
}

func (l *Lines) scan() ([]byte, error) {
	l.buf = l.buf[:0]
	for len(l.buf) <= MaxRow {
		if _, err := l.in.Peek(1); err != nil {
			if errors.Is(err, io.EOF) && len(l.buf) > 0 {
				return l.buf, nil
			}
			return nil, err
		}
		held, _ := l.in.Peek(l.in.Buffered())
		end := bytes.IndexAny(held, "\r\n")
		if end < 0 {
			l.buf, l.afterCR = append(l.buf, held...), false
			_, _ = l.in.Discard(len(held))
			continue
		}
		secondHalf := l.afterCR && held[0] == '\n'
		l.buf, l.afterCR = append(l.buf, held[:end]...), held[end] == '\r'
		_, _ = l.in.Discard(end + 1)
		if !secondHalf && len(l.buf) <= MaxRow {
			return l.buf, nil
		}
	}
	return nil, fmt.Errorf("the line is longer than %d MB; the file must have one row on each line", MaxRow>>20)
}

// checkText refuses a line that is not UTF-8 text. That fails the whole file, not one row:
// if the file is in another encoding, lines that happen to be valid UTF-8 would be misread.
func checkText(line []byte) error {
	if bytes.IndexByte(line, 0) >= 0 {
		return errors.New(`this is not plain text: it may be an old .xls workbook, an archive, or UTF-16 with no byte order mark; save it as UTF-8 ("CSV UTF-8" in Excel)`)
	}
	if !utf8.Valid(line) {
		return errors.New(`the text is not UTF-8; save the file as UTF-8 ("CSV UTF-8" in Excel), or convert it with iconv`)
	}
	return nil
}

// isBlank is true of white space, the invisible characters that joined or pasted files contain, and DOS's end-of-file mark.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' || r == '\x1a'
}

// IsFiller reports whether a trimmed line is empty, or is the fence that is copied along with a block of Markdown.
func IsFiller(line string) bool {
	return line == "" || strings.HasPrefix(line, "```") && !strings.ContainsAny(line[3:], "` ,;\t\r\n")
}

// Trim drops what isBlank is true of from both ends.
func Trim(s string) string { return strings.TrimFunc(s, isBlank) }

// Place names a line in a message.
func Place(name string, line int) string { return name + ":" + strconv.Itoa(line) }
