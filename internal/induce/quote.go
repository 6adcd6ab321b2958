package induce

import (
	"regexp"
	"strings"
)

var (
	cssIdentifier = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)
	jsonName      = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
	cssEscapes    = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\a `, "\r", `\d `, "\f", `\c `)
	jsonEscapes   = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
)

// CSSString is a text as a string of CSS.
func CSSString(text string) string { return `"` + cssEscapes.Replace(text) + `"` }

// CSSAttribute tests an attribute, with an operator such as = or *=.
func CSSAttribute(name, operator, value string) string {
	if !cssIdentifier.MatchString(value) {
		value = CSSString(value)
	}
	return "[" + name + operator + value + "]"
}

// JSONMember is the step of a JSONPath that takes a member of an object.
func JSONMember(name string) string {
	if jsonName.MatchString(name) {
		return "." + name
	}
	return "[" + jsonString(name) + "]"
}

func jsonString(text string) string { return "'" + jsonEscapes.Replace(text) + "'" }
