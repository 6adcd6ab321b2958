// Package eval holds users' values and items, and the expressions and
// templates that work on them.
//
// A value is nil, bool, string, int, float64, Decimal, Date, time.Time, []any
// or map[string]any. Integers and decimals are exact wherever they travel.
package eval

// Globals is what every expression of one spec can read.
type Globals struct {
	Vars map[string]any
	// LookupEnv reads the environment.
	LookupEnv func(name string) (string, bool)
}
