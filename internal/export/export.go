// Package export writes items as Parquet files and Excel workbooks.
//
// Its memory does not grow with the number of items. No value is rounded or cut
// short: one that its column's type cannot hold makes the column, or the cell, text.
package export

import (
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// Items calls each for every item in order, with about its size in bytes, and stops at
// the first error. It gives the same items whenever it is called.
type Items func(each func(item value.Item, size int) error) error

// Table is the items of one name.
type Table struct {
	Name string
	// Columns come first, in their order. Any other field that an item has follows them.
	Columns []value.Column
	// AsJSON names a column whose objects are not to be a struct, in which a missing field would read as null.
	AsJSON string
}

// position finds a name, which is most often at guess, or gives -1.
func position(names []string, guess int, name string) int {
	if guess < len(names) && names[guess] == name {
		return guess
	}
	return slices.Index(names, name)
}

// field finds a value, which is most often at guess. One that is missing is nil.
func field(fields value.Object, guess int, name string) any {
	if guess < len(fields) && fields[guess].Name == name {
		return fields[guess].Value
	}
	v, _ := fields.Get(name)
	return v
}

// floatDigits is how many significant digits of a decimal number a float64, and so Excel, keeps.
const floatDigits = 15

// fitsFloat reports whether a number, written in plain digits, comes back from a float64 as it was.
func fitsFloat(number string) bool {
	whole, places := splitNumber(number)
	return len(places) < 300 && len(strings.TrimLeft(whole+places, "0")) <= floatDigits
}

// splitNumber gives the digits on each side of a number's point, with no zeros at the outer ends.
func splitNumber(number string) (whole, places string) {
	whole, places, _ = strings.Cut(number, ".")
	return strings.TrimLeft(whole, "-0"), strings.TrimRight(places, "0")
}
