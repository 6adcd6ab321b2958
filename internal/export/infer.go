package export

import (
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/value"
)

// kinds is a set of the kinds of value.
type kinds uint16

const (
	boolKind kinds = 1 << iota
	intKind
	decimalKind
	floatKind
	dateKind
	timeKind
	textKind
	listKind
	objectKind
	// jsonKind is for values that have no one type, of which some are lists or objects.
	jsonKind

	numberKinds = intKind | decimalKind | floatKind
)

var declaredKinds = map[string]kinds{
	"bool": boolKind, "int": intKind, "decimal": decimalKind, "float": floatKind,
	"date": dateKind, "datetime": timeKind, "string": textKind, "url": textKind,
}

const (
	// A decimal column has the same type in every file, if it can, so that the files can be read as one.
	decimalDigits, usualPlaces = 38, 18
	// maxNested is how many nested fields a column may have. Objects with more use their keys as data.
	maxNested = 200
)

// dataType is what the values of a column, or of a part of one, have in common.
type dataType struct {
	seen kinds
	// whole and places are the most digits that an exact number has on each side of its point.
	whole, places int
	// long says that an exact number does not fit a float64.
	long bool
	// zoned and zoneless say that a time named its zone, and that one did not.
	zoned, zoneless bool
	// element is of lists. names and fields are of objects.
	element *dataType
	names   []string
	fields  []*dataType

	// kind is the one that is written. It is set by settle.
	kind kinds
}

// inferRow gives the type of the items, as an object.
func inferRow(table Table, items Items) (*dataType, error) {
	row := &dataType{kind: objectKind}
	for _, c := range table.Columns {
		column := row.field(len(row.names), c.Name)
		if column.seen = declaredKinds[c.Type]; c.Name == table.AsJSON {
			column.seen = jsonKind
		}
	}
	nested := map[*dataType]*int{}
	err := items(func(item value.Item, _ int) error {
		for i, f := range item.Fields {
			column := row.field(i, f.Name)
			if nested[column] == nil {
				nested[column] = new(int)
			}
			if column.add(f.Value, nested[column]); *nested[column] > maxNested {
				column.seen |= jsonKind
			}
		}
		return nil
	})
	for _, column := range row.fields {
		column.settle()
	}
	return row, err
}

func (t *dataType) field(guess int, name string) *dataType {
	i := position(t.names, guess, name)
	if i < 0 {
		i, t.names, t.fields = len(t.names), append(t.names, name), append(t.fields, &dataType{})
	}
	return t.fields[i]
}

// add widens the type to hold v. nested counts the nested fields of the whole column.
func (t *dataType) add(v any, nested *int) {
	switch v := v.(type) {
	case nil:
	case bool:
		t.seen |= boolKind
	case int:
		t.addNumber(intKind, strconv.Itoa(v))
	case value.Decimal:
		t.addNumber(decimalKind, v.String())
	case float64:
		t.seen |= floatKind
	case value.Date:
		t.seen |= dateKind
	case time.Time:
		zoneless := v.Location() == value.NoZone
		t.seen, t.zoned, t.zoneless = t.seen|timeKind, t.zoned || !zoneless, t.zoneless || zoneless
	case []any:
		if t.seen |= listKind; t.element == nil {
			t.element = &dataType{}
		}
		for _, element := range v {
			t.element.add(element, nested)
		}
	case value.Object, map[string]any:
		t.seen |= objectKind
		fields, _ := value.Fields(v)
		for i := 0; i < len(fields) && *nested <= maxNested; i++ {
			before := len(t.names)
			inner := t.field(i, fields[i].Name)
			*nested += len(t.names) - before
			inner.add(fields[i].Value, nested)
		}
	default:
		t.seen |= textKind
	}
}

func (t *dataType) addNumber(kind kinds, number string) {
	whole, places := splitNumber(number)
	t.seen, t.whole, t.places = t.seen|kind, max(t.whole, len(whole)), max(t.places, len(places))
	t.long = t.long || len(number) > floatDigits && !fitsFloat(number)
}

// settle chooses the narrowest kind that holds every value exactly.
func (t *dataType) settle() {
	switch numbers := t.seen != 0 && t.seen&^numberKinds == 0; {
	case t.seen == boolKind, t.seen == intKind, t.seen == dateKind, t.seen == timeKind:
		t.kind = t.seen
	case numbers && t.seen&floatKind != 0 && !t.long:
		t.kind = floatKind
	case numbers && t.seen&floatKind == 0 && t.whole+t.places <= decimalDigits:
		t.kind, t.places = decimalKind, min(max(t.places, usualPlaces), decimalDigits-t.whole)
	case t.seen == listKind:
		t.kind = listKind
		t.element.settle()
	case t.seen == objectKind && usableNames(t.names):
		t.kind = objectKind
		for _, f := range t.fields {
			f.settle()
		}
	case t.seen&(listKind|objectKind|jsonKind) != 0:
		t.kind = jsonKind
	default:
		t.kind = textKind
	}
}

// usableNames reports whether readers, most of which ignore letter case, take these as the fields of a struct.
func usableNames(names []string) bool {
	distinct := map[string]bool{}
	for _, name := range names {
		distinct[strings.ToLower(name)] = true
	}
	return len(names) > 0 && len(distinct) == len(names) && !distinct[""]
}
