package schema

import (
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// unit is a kind of value that is read from a short text. The loader and the
// JSON Schema share its pattern.
type unit struct {
	// name is for the reference, and want for messages.
	name, want string
	// bare says that the value is a YAML number or boolean, and so takes no quotes.
	bare    bool
	pattern *regexp.Regexp
	// parse is given only text that the pattern matches. It is false for a
	// value that is out of range.
	parse func(string) (any, bool)
}

const (
	numberPattern   = `[0-9]+(\.[0-9]+)?`
	durationPattern = `(` + numberPattern + `(ms|s|m|h|d))+`
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

var durationType = reflect.TypeFor[time.Duration]()

var units = map[reflect.Type]unit{
	reflect.TypeFor[int](): {
		name: "integer", want: "a whole number, 0 or more", bare: true, pattern: whole(`0|[1-9][0-9]*`),
		parse: func(s string) (any, bool) {
			n, err := strconv.ParseInt(s, 10, 32)
			return int(n), err == nil
		},
	},
	reflect.TypeFor[bool](): {
		name: "boolean", want: "true or false", bare: true, pattern: whole(`true|True|TRUE|false|False|FALSE`),
		parse: func(s string) (any, bool) { return strings.EqualFold(s, "true"), true },
	},
	durationType: {
		name: "duration", want: "a duration with its unit, such as 500ms, 30s, 5m, 6h or 7d", pattern: whole(`0|` + durationPattern),
		parse: func(s string) (any, bool) { return parseDuration(s) },
	},
	reflect.TypeFor[Size](): {
		name: "size", want: "a size such as 512KB, 10MB or 1GB", pattern: whole(numberPattern + ` ?([KkMmGg]i?)?[Bb]|[0-9]+`),
		parse: parseSize,
	},
	reflect.TypeFor[Rate](): {
		name: "rate", want: "a rate such as 10/s, 30/m or 1/5s", pattern: whole(numberPattern + `/(s|m|h|d|` + durationPattern + `)`),
		parse: parseRate,
	},
	reflect.TypeFor[Scope](): {
		name: "scope", want: "none, run, forever or a duration such as 7d", pattern: whole(strings.Join(scopeWords, "|") + `|` + durationPattern),
		parse: parseScope,
	},
}

var (
	amount    = regexp.MustCompile(`(` + numberPattern + `) ?([A-Za-z]*)`)
	timeUnits = map[string]time.Duration{"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour}
)

// maxDuration keeps sums of times and durations far from overflow.
const maxDuration = 100 * 365 * 24 * time.Hour

func parseDuration(s string) (time.Duration, bool) {
	var total float64
	for _, m := range amount.FindAllStringSubmatch(s, -1) {
		n, _ := strconv.ParseFloat(m[1], 64) // too many digits give +Inf
		total += math.Round(n * float64(timeUnits[m[3]]))
	}
	return time.Duration(total), total <= float64(maxDuration)
}

func parseSize(s string) (any, bool) {
	m := amount.FindStringSubmatch(s)
	n, _ := strconv.ParseFloat(m[1], 64)
	if m[3] != "" {
		n = math.Ldexp(n, 10*strings.Index("BKMG", strings.ToUpper(m[3][:1])))
	}
	return Size(n), n < 1<<60
}

func parseRate(s string) (any, bool) {
	count, per, _ := strings.Cut(s, "/")
	n, err := strconv.ParseFloat(count, 64)
	if timeUnits[per] != 0 {
		per = "1" + per
	}
	d, ok := parseDuration(per)
	return Rate{Count: n, Per: d}, err == nil && ok && n > 0 && d > 0 && float64(d)/n <= float64(maxDuration)
}

// scopeWords are in the order of the kinds that they name.
var scopeWords = []string{ScopeNone: "none", ScopeRun: "run", ScopeLasting: "forever"}

func parseScope(s string) (any, bool) {
	if kind := slices.Index(scopeWords, s); kind >= 0 {
		return Scope{Kind: ScopeKind(kind)}, true
	}
	d, ok := parseDuration(s)
	return Scope{Kind: ScopeLasting, For: d}, ok && d > 0
}

// declaredValue reads a default or a bound from a tag.
func declaredValue(s string, t reflect.Type) reflect.Value {
	var value any = s
	if u, ok := units[t]; ok {
		value, _ = u.parse(s)
	}
	return reflect.ValueOf(value).Convert(t)
}
