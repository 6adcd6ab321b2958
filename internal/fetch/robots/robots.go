// Package robots reads robots.txt as RFC 9309 describes, with Crawl-delay.
//
// The longest matching rule wins, and Allow wins a tie. A malformed line is skipped, and does not
// affect the lines around it.
package robots

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/textfile"
)

// MaxSize is how much of a file counts. The RFC asks for at least 500 KiB.
const MaxSize = 512 << 10

const maxDelay = 24 * time.Hour

// Rules is what a file says to one crawler. The zero Rules allows everything.
type Rules struct {
	// Delay is the Crawl-delay.
	Delay time.Duration
	rules []rule
}

type rule struct {
	allow bool
	// parts is the pattern, cut at each "*".
	parts    []string
	anchored bool
	length   int
}

// Parse returns the rules for the first of tokens that the file names, or else those for "*".
func Parse(file []byte, tokens []string) Rules {
	if len(file) > MaxSize {
		file = file[:bytes.LastIndexAny(file[:MaxSize], "\r\n")+1]
	}
	tokens = append(slices.Clone(tokens), "*")
	groups := make([]*Rules, len(tokens))
	var current []*Rules
	inAgents := false
	text := string(textfile.Decode(file))
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		switch key, value := record(line); key {
		case "user-agent", "useragent":
			if !inAgents {
				current, inAgents = nil, true
			}
			i := slices.IndexFunc(tokens, func(t string) bool { return strings.EqualFold(t, Token(value)) })
			if i >= 0 && groups[i] == nil {
				groups[i] = &Rules{}
			}
			if i >= 0 && !slices.Contains(current, groups[i]) {
				current = append(current, groups[i])
			}
		case "allow", "disallow", "crawl-delay":
			inAgents = false
			for _, g := range current {
				g.add(key, value)
			}
		}
	}
	for _, g := range groups {
		if g != nil {
			slices.SortStableFunc(g.rules, byPrecedence)
			return *g
		}
	}
	return Rules{}
}

// record splits a line of the form "key: value". It accepts a missing colon.
func record(line string) (key, value string) {
	line, _, _ = strings.Cut(line, "#")
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, ": \t")
	if end < 0 {
		return "", ""
	}
	value = strings.TrimPrefix(strings.TrimSpace(line[end:]), ":")
	return strings.ToLower(line[:end]), strings.TrimSpace(value)
}

// Token returns the product name that begins a user agent, such as "mybot" of "mybot/1.2".
func Token(agent string) string {
	if end := strings.IndexAny(agent, "/ \t;(,"); end >= 0 {
		return agent[:end]
	}
	return agent
}

func (r *Rules) add(key, value string) {
	if key == "crawl-delay" {
		if seconds, err := strconv.ParseFloat(strings.TrimSuffix(value, "s"), 64); err == nil && seconds > 0 {
			r.Delay = max(r.Delay, time.Duration(min(seconds, maxDelay.Seconds())*float64(time.Second)))
		}
		return
	}
	if value == "" {
		return
	}
	pattern, anchored := strings.CutSuffix(value, "$")
	added := rule{allow: key == "allow", parts: strings.Split(pattern, "*"), anchored: anchored, length: len(value) - len(pattern) - 1}
	for i, part := range added.parts {
		added.parts[i] = canonical(part)
		added.length += len(added.parts[i]) + 1
	}
	r.rules = append(r.rules, added)
}

func byPrecedence(a, b rule) int {
	switch {
	case a.length != b.length || a.allow == b.allow:
		return b.length - a.length
	case a.allow:
		return -1
	}
	return 1
}

// Allows reports whether a path, with its query, may be fetched.
func (r Rules) Allows(target string) bool {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return true
	}
	target = canonical(target)
	for i := range r.rules {
		if r.rules[i].matches(target) {
			return r.rules[i].allow
		}
	}
	return true
}

// matches takes the first occurrence of each part. With only "*" wildcards, that needs no backtracking.
func (r *rule) matches(target string) bool {
	rest, ok := strings.CutPrefix(target, r.parts[0])
	for i := 1; ok && i < len(r.parts); i++ {
		if r.anchored && i == len(r.parts)-1 {
			return strings.HasSuffix(rest, r.parts[i])
		}
		_, rest, ok = strings.Cut(rest, r.parts[i])
	}
	return ok && (!r.anchored || rest == "")
}

// canonical normalizes percent-encoding. Delimiters stay escaped, since "%2F" is not "/". "%2A" and
// "%24" are decoded, because they are how a pattern writes a literal "*" or "$".
func canonical(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r == '%' || r <= ' ' || r > '~' }) {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped = byte(n), true
				i += 2
			}
		}
		if c <= ' ' || c > '~' || c == '%' || escaped && strings.IndexByte(":/?#[]@!&()+,;=", c) >= 0 {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
