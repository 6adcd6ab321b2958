package schema

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"crawlrun/internal/xslices"
)

// yamlQuote writes text as a YAML scalar that means just that text.
func yamlQuote(s string) string {
	if strings.ContainsAny(s, `"\`) {
		return singleQuote(s)
	}
	return `"` + clip(s) + `"`
}

func singleQuote(s string) string {
	return "'" + strings.ReplaceAll(clip(s), "'", "''") + "'"
}

// quote shows a user's text in a message.
func quote(s string) string { return strconv.Quote(clip(s)) }

func clip(s string) string {
	if len(s) <= maxShown {
		return s
	}
	end := maxShown
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "..."
}

func quoteAll(words []string) []string { return enclose(`"`, words) }

func enclose(mark string, words []string) []string {
	return xslices.Map(words, func(w string) string { return mark + w + mark })
}

func codeWords(words []string) []string { return enclose("`", words) }
