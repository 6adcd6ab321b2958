package induce

import (
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/xslices"
)

// placeholder is a text that a page shows where it has no value.
var placeholder = regexp.MustCompile(`(?i)^(?:[^\pL\d]{1,4}|n[/.]?a\.?|none|null|tb[adc]|un(?:known|available|rated|listed)|(?:no|not|call for)(?: \pL+){1,3})$`)

// withoutPlaceholders gives a trial that reads "N/A" where the examples have no value a regex that drops it. Others stay as they are.
func (s *search) withoutPlaceholders(t *trial) *trial {
	if t == nil || len(t.placeholders) == 0 || t.Regex != "" || t.Else != nil || s.Keep != nil {
		return t
	}
	c := t.Candidate
	texts := slices.Compact(slices.Sorted(slices.Values(t.placeholders)))
	c.Regex = strings.Join(xslices.Map(texts, func(text string) string { return "^" + literal(text) + "$|" }), "") + "(.+)"
	c.Cost += costRemove
	return s.try(c, t.from)
}
