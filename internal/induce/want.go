package induce

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"crawlrun/internal/convert"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

var (
	// plainNumber has no zero in front, which would be lost.
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	isoDate     = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	isoTime     = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d`)
	webAddress  = regexp.MustCompile(`^(https?|file)://\S+$`)

	// codeWords name digits that are no amount, where the next page's may begin with a zero or hold a letter.
	codeWords = wordSet("isbn issn ean upc gtin asin sku mpn vin code zip postcode postal phone tel telephone fax barcode model version ref reference title name")
	// moneyWords name amounts that may have a fraction, though the examples have none.
	moneyWords = wordSet("price cost amount total fee salary rate rating score weight height width length depth")
)

// codeDigits is the length from which typed digits are taken for a code, such as an ISBN or a phone number.
const codeDigits = 10

// Same reports whether a field's value is the one that an example wants. A list that was typed may be in any order.
func Same(want, got any) bool {
	if isNone(want) || isNone(got) {
		return isNone(want) == isNone(got)
	}
	if list, ok := want.([]any); ok {
		other, ok := got.([]any)
		if _, isTyped := list[0].(Typed); ok && isTyped && len(list) == len(other) {
			return sameInAnyOrder(list, slices.Clone(other))
		}
		return ok && slices.EqualFunc(list, other, Same)
	}
	if fields, ok := value.Fields(want); ok {
		other, ok := value.Fields(got)
		return ok && len(fields) == len(other) && !slices.ContainsFunc(fields, func(f value.Field) bool {
			member, _ := other.Get(f.Name)
			return !Same(f.Value, member)
		})
	}
	text := textOf(want)
	switch got := got.(type) {
	case int, float64, value.Decimal:
		a, errA := decimal.NewFromString(text)
		b, errB := decimal.NewFromString(value.Text(got))
		if errA == nil && errB == nil && plainNumber.MatchString(text) && plainNumber.MatchString(value.Text(got)) {
			return a.Equal(b)
		}
	case time.Time:
		at, err := convert.Dates{Locale: convert.English, Zone: got.Location()}.Time(text, got)
		return err == nil && at.Equal(got)
	}
	return text == value.Text(got)
}

// sameInAnyOrder uses up got.
func sameInAnyOrder(wants, got []any) bool {
	for _, want := range wants {
		at := slices.IndexFunc(got, func(v any) bool { return Same(want, v) })
		if at < 0 {
			return false
		}
		got = slices.Delete(got, at, at+1)
	}
	return true
}

func isNone(v any) bool {
	list, isList := v.([]any)
	return v == nil || isList && len(list) == 0 || v == "" || v == Typed("")
}

// textOf gives a wanted value as text. What was typed has its white space collapsed, as a page's text has.
func textOf(want any) string {
	if typed, ok := want.(Typed); ok {
		return strings.Join(strings.Fields(string(typed)), " ")
	}
	return value.Text(want)
}

// members gives the elements of a list, or else the one value.
func members(want any) []any {
	if isNone(want) {
		return nil
	}
	if list, ok := want.([]any); ok {
		return list
	}
	return []any{want}
}

// firstText is the text of the first match that a field needs to give a value.
func firstText(want any) string { return textOf(members(want)[0]) }

// typeFor gives the type that all the wanted values have, or none for text.
func typeFor(q Question, name hint) (common schema.Type) {
	for _, e := range q.Examples {
		for _, want := range members(e.Want) {
			switch t := typeOf(want, name); {
			case t == "":
				return ""
			case common == "", common == schema.Int && t == schema.Decimal:
				common = t
			case t != common && (common != schema.Decimal || t != schema.Int):
				return ""
			}
		}
	}
	return common
}

func typeOf(want any, name hint) schema.Type {
	_, isTyped := want.(Typed)
	_, isText := want.(string)
	switch text := textOf(want); {
	case isoDate.MatchString(text):
		return schema.Date
	case isoTime.MatchString(text):
		return schema.Datetime
	case webAddress.MatchString(text):
		return schema.URL
	case isText:
		return ""
	case text == "true", text == "false":
		return schema.Bool
	case !plainNumber.MatchString(text), isTyped && name.endsIn(codeWords):
		return ""
	case strings.Contains(text, "."), name.endsIn(moneyWords):
		return schema.Decimal
	case isTyped && len(text) >= codeDigits:
		return ""
	}
	return schema.Int
}
