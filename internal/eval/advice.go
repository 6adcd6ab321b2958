package eval

import (
	"regexp"
	"strings"
)

// Most who write a spec have written crawlers in Python. These tables turn
// what they type from habit into what the language has for it.
var (
	foreignNames = map[string]string{
		"null": "write nil", "None": "write nil", "NULL": "write nil",
		"True": "write true", "TRUE": "write true", "False": "write false", "FALSE": "write false",
		"status_code": "write status",
		"response":    `read its parts directly: url, status, headers, body or text("selector")`,
		"meta":        "pass values down with `with`, and read them as parent.<name>",
	}
	foreignCalls = map[string]string{
		"str":        "string(x)",
		"range":      "a range as 1..50, which includes both ends",
		"strip":      "trim(x)",
		"startswith": `x startsWith "text"`,
		"endswith":   `x endsWith "text"`,
		"split":      `split(x, "/")`,
		"replace":    `replace(x, "old", "new")`,
		"join":       `join(list, ", ")`,
		"lower":      "lower(x)",
		"upper":      "upper(x)",
		"get":        `x["key"] ?? "default"`,
		"strftime":   `x.Format("%Y-%m-%d")`,
		"sub":        "regex_replace(x, pattern, replacement)",
		"search":     "regex_find(x, pattern)",
		"unescape":   "clean(x)",
		"quote":      "urlencode(x)",
	}
)

// syntaxFixes go with what expr-lang says. The first that matches is given.
var syntaxFixes = []struct{ start, fix string }{
	{`unexpected "="`, "to compare, write =="},
	{`unexpected "is"`, "to compare, write == or !=, as in value != nil"},
	{`unexpected "if"`, "write a choice as condition ? this : that"},
	{`unexpected "AND"`, "write and, in lower case"},
	{`unexpected "OR"`, "write or, in lower case"},
	{"unexpected end", "finish the expression, or close its brackets"},
	{"invalid char escape", backtickAdvice},
	{"unable to unescape", backtickAdvice},
	{"literal not terminated", "close the quotes"},
	{"unrecognized character", "outside quotes, write brackets, quotes and commas in their ASCII forms"},
	{"unexpected", "look for a missing operator, comma, bracket or pair of quotes"},
	{"compilation failed", "split it over hidden fields"},
}

var (
	unexpectedToken  = regexp.MustCompile(`^unexpected token \w+\((".*")\)`)
	bareSelector     = regexp.MustCompile(`^\s*(\.[\pL_]|\.?//|\$[.\[])`)
	unquotedSelector = regexp.MustCompile(`\b(exists|texts?|form_of)\(\s*[.#/$]`)
	tuple            = regexp.MustCompile(`\bin\s*\([^()]*,`)
	percentage       = regexp.MustCompile(`\d\s*%\s*$`)
)

// explainSyntax adds the fix to a message of expr-lang's about source.
func explainSyntax(message, source string) string {
	message = unexpectedToken.ReplaceAllString(message, "unexpected $1")
	message = strings.Replace(message, "unexpected token EOF", "unexpected end", 1)
	switch {
	case bareSelector.MatchString(source):
		return `an expression is needed here, not a selector; put it inside exists("...") or text("...")`
	case unquotedSelector.MatchString(source):
		return message + `; put the selector in quotes, as in exists(".captcha")`
	case tuple.MatchString(source) && strings.HasPrefix(message, `unexpected ","`):
		return message + "; a list has square brackets, as in status in [403, 429]"
	case percentage.MatchString(source):
		return "% is the remainder; write a share as a fraction, such as 0.95"
	}
	for _, known := range syntaxFixes {
		if strings.HasPrefix(message, known.start) {
			return message + "; " + known.fix
		}
	}
	return message
}
