package sqldb

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"crawlrun/internal/value"
)

// columnKind groups column types by what they do to a value.
type columnKind int

const (
	// kindOther columns take a value as it is, or refuse it.
	kindOther columnKind = iota
	kindText
	kindExact
	kindFloat32
	kindFloat64
	// kindNumeric is SQLite's: an integer if it can be, else a REAL, else text.
	kindNumeric
	kindDate
	kindDatetime
	// kindInstant is a time that keeps its zone's offset.
	kindInstant
	// kindJSON has only integers and doubles, and kindExactJSON any number.
	kindJSON
	kindExactJSON
	kindBytes
)

// Fit is Arg for a known column. Even a strict session rounds numbers and drops
// times of day without an error, so Fit returns a *Refusal for those. Only
// fractions of a second may be dropped.
func (db *DB) Fit(c Column, val any) (any, error) {
	if val == nil {
		return nil, nil
	}
	arg, err := db.fit(c, val)
	if err != nil || !db.Dialect.syntax().strictTypes {
		return arg, err
	}
	return fitStrictly(c, arg)
}

var (
	isoWall    = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?([ T][\d:.]+)?$`)
	isoInstant = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?([ T][\d:.]+ ?(Z|[+-][\d:]+)?)?$`)
)

// fitStrictly is for a server that fails a statement, and not a row, for a value of the wrong
// type. So the value goes as text, which the column reads or refuses. A time must be in
// ISO's order: the server would guess at 03/04/2025, and drop an offset that it has no room for.
func fitStrictly(c Column, arg any) (any, error) {
	isNumber := c.kind == kindExact || c.kind == kindFloat32 || c.kind == kindFloat64
	var text string
	switch v := arg.(type) {
	case string:
		text = v
	case []byte:
		return v, nil
	case bool:
		if text = strconv.FormatBool(v); isNumber {
			text = map[bool]string{false: "0", true: "1"}[v]
		}
	default:
		if isNumber {
			return v, nil
		}
		text = fmt.Sprint(v)
	}
	switch {
	case strings.Contains(text, "\x00"):
		return nil, c.refuse(text, "has a NUL character, which cannot be stored")
	case (c.kind == kindDate || c.kind == kindDatetime) && !isoWall.MatchString(text), c.kind == kindInstant && !isoInstant.MatchString(text):
		return nil, c.refuse(text, "needs the type date or datetime to be stored")
	}
	return text, nil
}

func (db *DB) fit(c Column, val any) (any, error) {
	if f, ok := val.(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return nil, c.refuse(val, "is not a finite number")
	}
	if t, ok := val.(time.Time); ok && (c.kind == kindText || c.kind == kindDatetime) {
		var err error
		if val, err = db.fitTime(c, t); err != nil {
			return nil, err
		}
	}
	switch c.kind {
	case kindText:
		return fitText(c, val)
	case kindDatetime:
		return cutFraction(c, db.Arg(val)), nil
	case kindExact, kindFloat32, kindFloat64, kindNumeric:
		return db.fitNumber(c, val)
	case kindDate:
		return fitDate(c, val)
	case kindInstant:
		return db.fitInstant(c, val)
	case kindJSON, kindExactJSON:
		return fitJSON(c, val)
	case kindBytes:
		return []byte(value.Text(val)), nil
	}
	return db.Arg(val), nil
}

func (c Column) refuse(val any, why string) error {
	return &Refusal{reasonValue, fmt.Sprintf("%.60q %s in the column %s %s", value.Text(val), why, c.Name, c.Type)}
}

// microsecondWalls are the types that keep any wall time to the microsecond.
var microsecondWalls = []string{"datetime(6)", "timestamp without time zone", "timestamp(6) without time zone"}

// fitInstant refuses a time with no zone that the database's clocks skip, since the server would move it by an hour.
func (db *DB) fitInstant(c Column, val any) (any, error) {
	if t, ok := val.(time.Time); ok && t.Location() == value.NoZone && db.Zone.At(t).Format(time.DateTime) != t.Format(time.DateTime) {
		return nil, c.refuse(val, "is in the hour that summer time skips in the database's zone, so its field needs a zone to be stored")
	}
	return cutFraction(c, db.Arg(val)), nil
}

// fitTime gives the wall time. When summer time ends, two instants share one, and
// would be one row if it were a key. So there the later gets a microsecond more.
func (db *DB) fitTime(c Column, t time.Time) (string, error) {
	if !c.inUniqueIndex || !db.Zone.repeats(t) {
		return db.wallText(t), nil
	}
	if c.kind == kindDatetime && !slices.Contains(microsecondWalls, c.Type) {
		return "", c.refuse(t, "is in the hour that repeats when summer time ends, and only a column with microseconds could keep it apart from the first, as it must be")
	}
	return db.wallText(t.Add(time.Microsecond)), nil
}

var fraction = regexp.MustCompile(`:\d\d\.(\d+)`)

// cutFraction drops the digits of a second that the column has no room for, and a server might round up.
func cutFraction(c Column, arg any) any {
	text, _ := arg.(string)
	if at := fraction.FindStringSubmatchIndex(text); at != nil && at[3]-at[2] > c.scale {
		return strings.TrimSuffix(text[:at[2]+c.scale], ".") + text[at[3]:]
	}
	return arg
}

func fitText(c Column, val any) (any, error) {
	text := value.Text(val)
	if c.length >= 0 && len(text) > c.length && utf8.RuneCountInString(text) > c.length {
		return nil, c.refuse(val, "is too long to be stored")
	}
	return text, nil
}

func (db *DB) fitNumber(c Column, val any) (any, error) {
	var digits string
	switch v := val.(type) {
	case int:
		if c.kind == kindExact || c.kind == kindNumeric {
			return int64(v), nil
		}
		digits = strconv.Itoa(v)
	case float64:
		digits = strconv.FormatFloat(v, 'f', -1, 64)
	case value.Decimal:
		if digits = v.String(); c.kind == kindExact && c.scale < 0 {
			return digits, nil
		}
	case string:
		digits = strings.TrimSpace(v)
	default:
		return db.Arg(val), nil
	}
	number, ok := parseNumber(digits)
	if !ok && !numberText.MatchString(digits) {
		// MySQL refuses such text, and SQLite keeps it as text.
		return db.Arg(val), nil
	}
	if !ok || c.scale >= 0 && !number.Truncate(int32(c.scale)).Equal(number) {
		return nil, c.refuse(val, "would be rounded")
	}
	bits := 64
	switch {
	case c.kind == kindExact:
		return number.String(), nil
	case c.kind == kindNumeric && number.IsInteger() && number.BigInt().IsInt64():
		return number.IntPart(), nil
	case c.kind == kindFloat32:
		bits = 32
	}
	f, exact := asFloat(digits, bits)
	if !exact {
		return nil, c.refuse(val, "would be rounded")
	}
	return f, nil
}

var numberText = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// maxExponent is beyond every numeric column, and keeps 1e999999999 from being written out.
const maxExponent = 1000

func parseNumber(digits string) (decimal.Decimal, bool) {
	if len(digits) > maxExponent {
		return decimal.Decimal{}, false
	}
	number, err := decimal.NewFromString(digits)
	return number, err == nil && number.Exponent() >= -maxExponent && number.Exponent() <= maxExponent
}

// asFloat gives the nearest float of that size, and whether it reads back as the same number.
func asFloat(digits string, bits int) (f float64, exact bool) {
	number, ok := parseNumber(digits)
	f, err := strconv.ParseFloat(digits, bits)
	if !ok || err != nil {
		return 0, false
	}
	back, ok := parseNumber(strconv.FormatFloat(f, 'e', -1, bits))
	return f, ok && back.Equal(number)
}

// fitDate takes a datetime only at its own midnight.
func fitDate(c Column, val any) (any, error) {
	text := value.Text(val)
	if t, ok := val.(time.Time); ok {
		text = t.Format(datetimeLayout)
	}
	if i := strings.IndexAny(text, " T"); i > 0 {
		if strings.ContainsAny(text[i:], "123456789") {
			return nil, c.refuse(val, "would lose its time of day")
		}
		text = text[:i]
	}
	return text, nil
}

// fitJSON takes text that is JSON for the value that it spells.
func fitJSON(c Column, val any) (any, error) {
	if text, ok := val.(string); ok {
		if parsed, err := value.ParseJSON([]byte(text)); err == nil {
			val = parsed
		}
	}
	if c.kind == kindJSON && rounded(val) {
		return nil, c.refuse(val, "has a number that would be rounded")
	}
	return string(value.AppendJSON(nil, val)), nil
}

// rounded reports whether MySQL's JSON type, which has only integers and doubles, would change a number in val.
func rounded(val any) bool {
	switch v := val.(type) {
	case value.Decimal:
		_, exact := asFloat(v.String(), 64)
		return !exact
	case []any:
		return slices.ContainsFunc(v, rounded)
	}
	fields, _ := value.Fields(val)
	return slices.ContainsFunc(fields, func(f value.Field) bool { return rounded(f.Value) })
}
