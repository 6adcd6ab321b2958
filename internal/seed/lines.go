package seed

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

// maxRow bounds a line, and a row that spans lines.
const maxRow = 4 << 20

// lines reads text whose lines end in LF, CRLF or CR.
type lines struct {
	name string
	in   *bufio.Reader
	// number is the number of the line that was last consumed.
	number  int
	ahead   []string
	afterCR bool
	buf     []byte
}

func newLines(name string, r io.Reader) *lines {
	return &lines{name: name, in: bufio.NewReaderSize(textfile.NewReader(r), 64<<10)}
}

func (l *lines) where() string { return place(l.name, l.number) }

// peekNonBlank passes over blank lines, and returns the next one, trimmed, without consuming it.
func (l *lines) peekNonBlank() (string, error) {
	for {
		line, err := l.peek(0)
		if line = trim(line); !isFiller(line) || err != nil {
			return line, err
		}
		l.skip(1)
	}
}

// nextNonBlank consumes the line that peekNonBlank gives. At the end of the text it returns io.EOF.
func (l *lines) nextNonBlank() (string, error) {
	line, err := l.peekNonBlank()
	if err == nil {
		l.skip(1)
	}
	return line, err
}

// skip passes over n lines that have been peeked at.
func (l *lines) skip(n int) {
	l.ahead = l.ahead[n:]
	l.number += n
}

// peek returns the line i lines ahead, without consuming it. peek(0) is the next line.
func (l *lines) peek(i int) (string, error) {
	for len(l.ahead) <= i {
		line, err := l.scan()
		if errors.Is(err, io.EOF) {
			return "", err
		}
		if err == nil {
			err = checkText(line)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", place(l.name, l.number+len(l.ahead)+1), err)
		}
		l.ahead = append(l.ahead, string(line))
	}
	return l.ahead[i], nil
}

// drained reports whether the next line has yet to arrive in full.
func (l *lines) drained() bool {
	held, _ := l.in.Peek(l.in.Buffered())
	return len(l.ahead) == 0 && !bytes.ContainsAny(bytes.TrimLeft(held, "\r\n"), "\r\n")
}

func (l *lines) scan() ([]byte, error) {
	l.buf = l.buf[:0]
	for len(l.buf) <= maxRow {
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
		if !secondHalf && len(l.buf) <= maxRow {
			return l.buf, nil
		}
	}
	return nil, fmt.Errorf("the line is longer than %d MB; a start file has one row on each line", maxRow>>20)
}

// checkText refuses a line that is not UTF-8 text. That fails the whole file, not one row:
// if the file is in another encoding, lines that happen to be valid UTF-8 would be misread.
func checkText(line []byte) error {
	if bytes.IndexByte(line, 0) >= 0 {
		return errors.New(`this is not plain text: it may be a workbook, an archive, or UTF-16 with no byte order mark; save it as UTF-8 ("CSV UTF-8" in Excel)`)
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

// isFiller reports whether a trimmed line is empty, or is the fence that is copied along with a block of Markdown.
func isFiller(line string) bool {
	return line == "" || strings.HasPrefix(line, "```") && !strings.ContainsAny(line[3:], "` ,;\t")
}

func trim(s string) string { return strings.TrimFunc(s, isBlank) }

func place(name string, line int) string { return name + ":" + strconv.Itoa(line) }
