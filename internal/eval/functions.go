package eval

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"

	"crawlrun/internal/value"
)

// function is one that crawlrun adds to expr-lang, or puts in place of one that
// knows no decimals or dates, or whose result has no fixed order.
type function struct {
	usage    string
	min, max int
	gives    kind
	call     func(args []any) (any, error)
}

const many = 1 << 10

var functions = map[string]function{
	"param":       {"param(url, name)", 2, 2, kindOther, param},
	"md5":         {"md5(text)", 1, 1, kindText, digest(func(in []string) []byte { sum := md5.Sum([]byte(in[0])); return sum[:] })},
	"sha1":        {"sha1(text)", 1, 1, kindText, digest(func(in []string) []byte { sum := sha1.Sum([]byte(in[0])); return sum[:] })},
	"sha256":      {"sha256(text)", 1, 1, kindText, digest(func(in []string) []byte { sum := sha256.Sum256([]byte(in[0])); return sum[:] })},
	"hmac_sha256": {"hmac_sha256(key, text)", 2, 2, kindText, digest(hmacSHA256)},

	"title":     {"title(text)", 1, 1, kindText, onText(title)},
	"clean":     {"clean(text)", 1, 1, kindText, onText(clean)},
	"urlencode": {"urlencode(text) or urlencode(object)", 1, 1, kindText, urlencode},

	"int":    {"int(x)", 1, 1, kindNumber, toInt},
	"float":  {"float(x)", 1, 1, kindNumber, parseFloat},
	"abs":    {"abs(number)", 1, 1, kindNumber, abs},
	"ceil":   {"ceil(number)", 1, 1, kindNumber, ceil},
	"floor":  {"floor(number)", 1, 1, kindNumber, floor},
	"round":  {"round(number) or round(number, places)", 1, 2, kindNumber, round},
	"log2":   {"log2(number)", 1, 1, kindNumber, log2},
	"max":    {"max(a, b) or max(list)", 1, many, kindOther, extreme(1)},
	"min":    {"min(a, b) or min(list)", 1, many, kindOther, extreme(-1)},
	"sum":    {"sum(list)", 1, 1, kindNumber, sum},
	"mean":   {"mean(list)", 1, many, kindNumber, mean},
	"median": {"median(list)", 1, many, kindNumber, median},

	"sort":    {`sort(list) or sort(list, "desc")`, 1, 2, kindOther, sortList},
	"uniq":    {"uniq(list)", 1, 1, kindOther, uniq},
	"join":    {"join(list) or join(list, separator)", 1, 2, kindText, join},
	"merge":   {"merge(a, b)", 1, many, kindOther, merge},
	"keys":    {"keys(object)", 1, 1, kindOther, eachField(func(f value.Field) any { return f.Name })},
	"values":  {"values(object)", 1, 1, kindOther, eachField(func(f value.Field) any { return f.Value })},
	"toPairs": {"toPairs(object)", 1, 1, kindOther, eachField(func(f value.Field) any { return []any{f.Name, f.Value} })},

	"string":     {"string(x)", 1, 1, kindText, func(args []any) (any, error) { return value.Text(normal(args[0])), nil }},
	"toJSON":     {"toJSON(x)", 1, 1, kindText, func(args []any) (any, error) { return string(value.AppendJSON(nil, normal(args[0]))), nil }},
	"fromBase64": {"fromBase64(text)", 1, 1, kindText, fromBase64},
	"fromJSON":   {"fromJSON(text)", 1, 1, kindOther, fromJSON},
	"type":       {"type(x)", 1, 1, kindText, typeName},
	"date":       {"date(text), with a layout and a zone if needed", 1, 3, kindTime, date},
	"duration":   {`duration("36h")`, 1, 1, kindOther, duration},
}

// boundFunction is a function that looks at its arguments when it is compiled.
type boundFunction struct {
	usage    string
	min, max int
	gives    kind
	bind     binder
	// givesSequence says that the result is still to be made into a list.
	givesSequence bool
}

// binder reports the mistakes in arguments as they were written, and gives the function to call.
type binder func(c *compilation, args []ast.Node) func(args []any) (any, error)

var boundFunctions = map[string]boundFunction{
	"regex_find":    {usage: "regex_find(text, pattern)", min: 2, max: 2, gives: kindText, bind: withPattern(regexFind)},
	"regex_groups":  {usage: "regex_groups(text, pattern)", min: 2, max: 2, bind: withPattern(regexGroups)},
	"regex_replace": {usage: "regex_replace(text, pattern, replacement)", min: 3, max: 3, gives: kindText, bind: withPattern(regexReplace)},
	"dates":         {usage: `dates(from, to) or dates(from, to, "1mo")`, min: 2, max: 3, bind: bindDates, givesSequence: true},
}

// pageFunctions put a selector to the page.
var pageFunctions = map[string]func(p Document, selector string) (any, error){
	"exists":  func(p Document, selector string) (any, error) { return p.Exists(selector) },
	"text":    func(p Document, selector string) (any, error) { return p.Text(selector) },
	"texts":   func(p Document, selector string) (any, error) { return p.Texts(selector) },
	"form_of": func(p Document, selector string) (any, error) { return p.FormOf(selector) },
}

// ownFunctionNames lists the functions that expr-lang lacks.
func ownFunctionNames() []string {
	names := []string{"raw"}
	names = slices.AppendSeq(names, maps.Keys(functions))
	names = slices.AppendSeq(names, maps.Keys(boundFunctions))
	names = slices.AppendSeq(names, maps.Keys(pageFunctions))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(builtin.Names, name) })
}

func functionNames() []string {
	return slices.Sorted(slices.Values(slices.Concat(ownFunctionNames(), builtin.Names)))
}

func needs(want string, got any) error {
	return fmt.Errorf("it needs %s, not %s", want, value.Describe(got))
}

// param reads a URL's query parameter. A URL that lacks it gives null.
func param(args []any) (any, error) {
	link, ok := args[0].(string)
	if !ok && args[0] != nil {
		return nil, needs("a URL", args[0])
	}
	link, _, _ = strings.Cut(link, "#")
	_, query, _ := strings.Cut(link, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, text, _ := strings.Cut(pair, "="); pair != "" && Unescape(name) == value.Text(args[1]) {
			return Unescape(text), nil
		}
	}
	return nil, nil
}

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// Unescape decodes part of a query. As in a browser, a stray "%" stands for itself.
func Unescape(s string) string {
	return percentEscape.ReplaceAllStringFunc(strings.ReplaceAll(s, "+", " "), func(escaped string) string {
		c, _ := url.PathUnescape(escaped)
		return c
	})
}

// digest refuses null, which would otherwise be signed as empty text.
func digest(hash func(in []string) []byte) func([]any) (any, error) {
	return func(args []any) (any, error) {
		in := make([]string, len(args))
		for i, arg := range args {
			var err error
			if in[i], err = textArgument(arg); err != nil {
				return nil, err
			}
		}
		return hex.EncodeToString(hash(in)), nil
	}
}

func hmacSHA256(in []string) []byte {
	mac := hmac.New(sha256.New, []byte(in[0]))
	mac.Write([]byte(in[1]))
	return mac.Sum(nil)
}

func fromJSON(args []any) (any, error) {
	text, ok := args[0].(string)
	if !ok {
		return nil, needs("text", args[0])
	}
	return value.ParseLooseJSON([]byte(text))
}

func typeName(args []any) (any, error) {
	switch args[0].(type) {
	case value.Decimal:
		return "decimal", nil
	case value.Date:
		return "date", nil
	case time.Time:
		return "datetime", nil
	}
	return builtin.Type(args[0]), nil
}

func date(args []any) (any, error) {
	if len(args) == 1 && kindOf(args[0]) == kindTime {
		return asTime(args[0], nil), nil
	}
	for _, arg := range args {
		if kindOf(arg) != kindText {
			return nil, needs("text", arg)
		}
	}
	return builtin.Builtins[builtin.Index["date"]].Func(args...)
}

var days = regexp.MustCompile(`[0-9]+(\.[0-9]+)?d`)

// duration also reads days, as the spec's own durations do.
func duration(args []any) (any, error) {
	text, _ := args[0].(string)
	d, err := time.ParseDuration(days.ReplaceAllStringFunc(text, func(count string) string {
		n, _ := strconv.ParseFloat(count[:len(count)-1], 64) // too many digits give +Inf, which is refused
		return strconv.FormatFloat(24*n, 'f', -1, 64) + "h"
	}))
	if err != nil {
		return nil, needs(`text such as "90m", "36h" or "7d"`, args[0])
	}
	return d, nil
}
