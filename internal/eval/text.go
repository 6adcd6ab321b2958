package eval

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"crawlrun/internal/secret"
	"crawlrun/internal/value"
)

// textArgument reads text, or a number or date as it is written.
func textArgument(v any) (string, error) {
	if kindOf(v) == kindOther {
		return "", needs("text", v)
	}
	return value.Text(v), nil
}

// onText makes a function of one text. Null gives null, so that a value that a page lacks stays missing.
func onText(change func(string) string) func([]any) (any, error) {
	return func(args []any) (any, error) {
		if args[0] == nil {
			return nil, nil
		}
		text, err := textArgument(args[0])
		return change(text), err
	}
}

// title gives each word a capital, and makes the rest lower case. An apostrophe
// begins no word, except in a name such as O'Neil.
func title(text string) string {
	letters := []rune(cases.Lower(language.Und).String(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(letters) && unicode.In(letters[i], unicode.Letter, unicode.Mark, unicode.Number)
	}
	for i, r := range letters {
		afterApostrophe := inWord(i-2) && (letters[i-1] == '\'' || letters[i-1] == '’')
		isName := afterApostrophe && !inWord(i-3) && strings.ContainsRune("ODL", letters[i-2]) && inWord(i+1)
		if !inWord(i-1) && (!afterApostrophe || isName) {
			letters[i] = unicode.ToTitle(r)
		}
	}
	return string(letters)
}

// clean decodes entities, drops characters that show nothing, and collapses white space.
func clean(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		// Persian words and emoji need their joiners.
		isJoiner := r == '\u200c' || r == '\u200d' || r >= 0xe0000
		if unicode.IsControl(r) && !unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) && !isJoiner {
			return -1
		}
		return r
	}, decodeEntities(text))), " ")
}

// decodeEntities takes only those that end in a semicolon, so that "?a=1&copy=2" keeps its parameter.
func decodeEntities(text string) string {
	const longest = len("&CounterClockwiseContourIntegral;")
	var out strings.Builder
	for {
		at := strings.IndexByte(text, '&')
		if at < 0 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		text = text[at:]
		entity := text[:strings.IndexByte(text[:min(len(text), longest)], ';')+1]
		decoded := html.UnescapeString(entity)
		// No entity gives more than two characters. The library reads "&notice;" as "&not" and "ice;".
		if decoded == entity || utf8.RuneCountInString(decoded) > 2 || len(decoded) > 1 && strings.HasSuffix(decoded, ";") {
			entity, decoded = "&", "&"
		}
		out.WriteString(decoded)
		text = text[len(entity):]
	}
}

// urlencode escapes a text, or writes an object as a query, by name. A list repeats its name, and null is left out.
func urlencode(args []any) (any, error) {
	m, ok := asMap(args[0])
	if !ok {
		text, err := textArgument(args[0])
		return secret.Escape(text), err
	}
	fields, _ := value.Fields(m)
	var pairs []string
	for _, f := range fields {
		list, ok := asList(f.Value)
		if !ok {
			list = []any{f.Value}
		}
		for _, v := range list {
			if v != nil {
				pairs = append(pairs, secret.Escape(f.Name)+"="+secret.Escape(value.Text(v)))
			}
		}
	}
	return strings.Join(pairs, "&"), nil
}
