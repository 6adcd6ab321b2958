package learn

import (
	"fmt"

	"crawlrun/internal/specedit"
	"crawlrun/internal/value"
)

// Report says what a call did.
type Report struct {
	// Lines are for the user to read. Secrets are not yet hidden in them.
	Lines []string
	// Failed says that some value was not learnt, or that a test no longer passes.
	Failed bool
	// open says that the examples fit several selectors.
	open bool
}

// say begins an entry, as `crawlrun test` does, with one word for how it went.
func (r *Report) say(status, format string, args ...any) {
	r.Lines = append(r.Lines, fmt.Sprintf("%-7s", status)+fmt.Sprintf(format, args...))
}

// detail adds a line to the last entry.
func (r *Report) detail(format string, args ...any) { r.say("", "  "+format, args...) }

func (r *Report) fail(format string, args ...any) {
	r.Failed = true
	r.say("FAIL", format, args...)
}

// wrote reports a key with its value as the spec has it.
func (r *Report) wrote(key string, v specedit.Value) { r.say("learnt", "%s: %s", key, v) }

// show gives a value for a message.
func show(v any) string {
	const longest = 70
	if v == nil {
		return "nothing"
	}
	text := []rune(string(value.AppendJSON(nil, untyped(v))))
	if len(text) > longest {
		return string(text[:longest]) + "..."
	}
	return string(text)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
