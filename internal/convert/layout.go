package convert

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/itchyny/timefmt-go"
)

// layout is a strftime layout. It cuts a text into one piece for each
// directive, allowing for how people write, and timefmt reads the pieces.
type layout struct {
	steps []step
	// directives holds the letter of each, and pieces the layout of what cut gives.
	directives, pieces string
}

// step is a directive, or else one character that the text must have.
type step struct {
	directive byte
	literal   string
}

// shorthand gives the directives that a directive stands for.
func shorthand(directive rune) string {
	switch directive {
	case 'c':
		return "%a %b %d %H:%M:%S %Y"
	case '+':
		return "%a %b %d %H:%M:%S %Z %Y"
	case 'v':
		return "%d-%b-%Y"
	case 'r':
		return "%I:%M:%S %p"
	case 'F':
		return "%Y-%m-%d"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'T', 'X':
		return "%H:%M:%S"
	case 'R':
		return "%H:%M"
	case 't', 'n':
		return " "
	}
	return ""
}

func newLayout(source string) (*layout, error) {
	l := new(layout)
	if err := l.add(plain(source)); err != nil {
		return nil, err
	}
	switch {
	case l.directives == "":
		return nil, fmt.Errorf(`%q is not a format; use a strftime layout such as "%%d/%%m/%%Y %%H:%%M", or loose, unix, unix_ms or relative`, source)
	case !l.has("YyGgs"):
		return nil, errors.New(`the layout has no year; add %Y, and if the page has none put it in with expr, as in string(now().Year()) + " " + value`)
	case l.has("M") && !l.has("HIklmbBhj"):
		return nil, errors.New("%M is the minute; the month is %m")
	case l.has("Il") && !l.has("pP"):
		return nil, errors.New("%I is the hour from 1 to 12, and needs %p for AM or PM; the hour from 0 to 23 is %H")
	}
	return l, nil
}

func (l *layout) add(source string) error {
	for source != "" {
		_, size := utf8.DecodeRuneInString(source)
		if source[0] != '%' {
			l.steps, source = append(l.steps, step{literal: source[:size]}), source[size:]
			continue
		}
		// Flags only affect padding, which reading does not need.
		flagless := strings.TrimLeft(source[1:], "-_#")
		rest := strings.TrimLeft(flagless, ":")
		colons := flagless[:len(flagless)-len(rest)]
		letter, size := utf8.DecodeRuneInString(rest)
		switch {
		case colons != "" && letter != 'z', !strings.ContainsRune("YyCGgmBbhAawuVUWedjkHlIPpMSsfZztn%c+vrFDxTXR", letter):
			return fmt.Errorf("%s is not a strftime directive; the usual ones are %%Y %%m %%d %%H %%M %%S %%b %%B %%p %%z, and %%%% is a percent sign",
				source[:len(source)-len(rest)+size])
		case letter == '%':
			l.steps = append(l.steps, step{literal: "%"})
		case shorthand(letter) != "":
			if err := l.add(shorthand(letter)); err != nil {
				return err
			}
		default:
			l.steps, l.directives = append(l.steps, step{directive: byte(letter)}), l.directives+string(letter)
			l.pieces += "%" + colons + strings.NewReplacer("B", "m", "b", "m", "h", "m", "A", "w", "a", "w").Replace(string(letter)) + "|"
		}
		source = rest[size:]
	}
	return nil
}

func (l *layout) has(letters string) bool { return strings.ContainsAny(l.directives, letters) }

// cut gives the pieces of a text, each followed by a bar.
func (l *layout) cut(text string, names *calendar) (string, bool) {
	c, pieces := cursor{text}, make([]byte, 0, 64)
	for i, s := range l.steps {
		switch {
		case s.directive != 0:
			piece := c.piece(s.directive, names)
			if piece == "" {
				return "", false
			}
			pieces = append(append(pieces, piece...), '|')
			if !l.spells(i+1, c.rest) {
				c.ending(s.directive)
			}
		case s.literal == " ":
			// A space is optional, except to part two numbers.
			if read := len(text) - len(c.rest); read > 0 && isDigit(text[read-1]) && digitsAt(c.rest, 0) > 0 {
				return "", false
			}
		case len(c.ahead()) >= len(s.literal) && strings.EqualFold(c.ahead()[:len(s.literal)], s.literal):
			c.rest = c.ahead()[len(s.literal):]
		case s.literal == "." && i > 0 && strings.IndexByte("BbhAaPp", l.steps[i-1].directive) >= 0:
			// "%b." also reads "May", which has no dot.
		default:
			return "", false
		}
	}
	return string(pieces), c.rest == ""
}

// spells reports whether the layout, from step i, has the first character of text as a literal.
func (l *layout) spells(i int, text string) bool {
	return i < len(l.steps) && l.steps[i].literal != "" && l.steps[i].literal != " " && strings.HasPrefix(text, l.steps[i].literal)
}

func (l *layout) read(text string, r *reading) (time.Time, error) {
	pieces, ok := l.cut(text, r.names)
	if !ok {
		return time.Time{}, errNoMatch
	}
	named := l.has("Z") && !l.has("z")
	within := r.zone
	if named {
		// The library gives an abbreviation that it does not know the offset 0.
		within = time.UTC
	}
	t, err := timefmt.ParseInLocation(pieces, l.pieces, within)
	if err != nil {
		return t, errNoMatch
	}
	// The library rolls 30 February over into March. Reading again with the day
	// replaced shows the month that was written.
	if t.Day() <= 3 && l.has("de") {
		if first, err := timefmt.ParseInLocation(pieces+"15", l.pieces+"%d", within); err == nil && first.Month() != t.Month() {
			return t, errNoDay
		}
	}
	if l.has("s") {
		return r.instant(t), nil
	}
	if !r.zoneStated && !l.has("zZ") && l.steps[len(l.steps)-1].literal == "Z" {
		return t.UTC(), nil // the layout spells out the Z of ISO 8601
	}
	if !named {
		return t, nil
	}
	name, _ := t.Zone()
	return wallTime(writtenDay{year: t.Year(), month: int(t.Month()), day: t.Day()}, clock{t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), name}, r.zone)
}
