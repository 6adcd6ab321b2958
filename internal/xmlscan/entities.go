package xmlscan

import (
	"fmt"
	"regexp"
	"strings"
)

// Limits on the entities that a document declares.
const (
	maxExpansion   = 16 << 20
	maxEntityDepth = 16
)

// ErrEntities is the error for entities that expand past a limit.
var ErrEntities = fmt.Errorf("the XML's entities expand to more than %d MB, or nest more than %d deep", maxExpansion>>20, maxEntityDepth)

var entityDeclaration = regexp.MustCompile(`^!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)')\s*$`)

// ExpandEntities replaces the references to entities that the doctype gives a
// value. A value may hold markup. One that is kept in another file is not read.
func ExpandEntities(text string) (string, error) {
	values, end := declaredEntities(text)
	if values == nil {
		return text, nil
	}
	e := expander{values: values}
	e.out.WriteString(text[:end])
	if !e.expand(text[end:], 0) {
		return "", ErrEntities
	}
	return e.out.String(), nil
}

// declaredEntities gives the values by their references, and the offset after the last declaration.
func declaredEntities(text string) (values map[string]string, end int) {
	start := strings.Index(text[:min(len(text), MaxNotice)], "<!DOCTYPE")
	for at := start; at >= 0; {
		m, _ := readMarkup(text[at:], nil)
		if m.kind != declaration && m.kind != comment {
			break
		}
		if d := entityDeclaration.FindStringSubmatch(m.data); d != nil && m.kind == declaration && values["&"+d[1]+";"] == "" {
			if values == nil {
				values = map[string]string{}
			}
			values["&"+d[1]+";"] = quotable(d[2] + d[3])
		}
		end = at + m.size
		size := strings.IndexByte(text[end:], '<')
		if size < 0 {
			break
		}
		at = end + size
	}
	return values, end
}

var quoteEscaper = strings.NewReplacer(`"`, "&quot;", "'", "&#39;", "&#38;#", "&#")

// quotable keeps a value from ending the attribute that it is put in. One with markup cannot be in any.
func quotable(value string) string {
	if strings.Contains(value, "<") {
		return value
	}
	return quoteEscaper.Replace(value)
}

type expander struct {
	values map[string]string
	out    strings.Builder
	// spent counts the bytes of every value that was read, so that references to nothing cost too.
	spent int
}

// expand reports whether it stayed within the limits.
func (e *expander) expand(text string, depth int) bool {
	for {
		i := strings.IndexAny(text, "&<")
		if i < 0 {
			e.out.WriteString(text)
			return true
		}
		e.out.WriteString(text[:i])
		text = text[i:]
		piece := text[:1]
		if piece == "&" {
			piece = reference(text)
		} else if strings.HasPrefix(text, "<![CDATA[") || strings.HasPrefix(text, "<!--") {
			m, _ := readMarkup(text, nil)
			piece = text[:m.size]
		}
		text = text[len(piece):]
		value, declared := e.values[piece]
		if !declared {
			e.out.WriteString(piece)
		} else if e.spent += len(value); e.spent > maxExpansion || depth == maxEntityDepth || !e.expand(value, depth+1) {
			return false
		}
	}
}
