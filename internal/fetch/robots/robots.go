// Package robots reads robots.txt as RFC 9309 describes, with Crawl-delay.
//
// The longest matching rule wins, and Allow wins a tie. A malformed line is skipped, and does not
// affect the lines around it.
package robots

import (
	"bytes"
	"cmp"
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
	// lines has a line for each rule, in order of precedence: allow or disallow, and a pattern. One string
	// is a third of the size of a list, and a broad crawl keeps thousands of them.
	lines string
}

// Size is the number of bytes that the rules keep in memory.
func (r Rules) Size() int { return len(r.lines) }

// The marks in lines. No canonical text has a control character.
const (
	allow, disallow  = '+', '-'
	wildcard, anchor = "\x00", "\x01"
)

// group is what a file has said so far to one user agent.
type group struct {
	delay time.Duration
	// rules are lines of Rules, without their line ends.
	rules []string
}

func (g *group) finish() Rules {
	slices.SortFunc(g.rules, byPrecedence)
	return Rules{Delay: g.delay, lines: strings.Join(g.rules, "\n")}
}

// Parse returns the rules for the first of tokens that the file names, or else those for "*".
func Parse(file []byte, tokens []string) Rules {
	if len(file) > MaxSize {
		file = file[:bytes.LastIndexAny(file[:MaxSize], "\r\n")+1]
	}
	tokens = append(slices.Clone(tokens), "*")
	groups := make([]*group, len(tokens))
	var current []*group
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
				groups[i] = &group{}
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
			return g.finish()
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

func (g *group) add(key, value string) {
	if key == "crawl-delay" {
		if seconds, err := strconv.ParseFloat(strings.TrimSuffix(value, "s"), 64); err == nil && seconds > 0 {
			g.delay = max(g.delay, time.Duration(min(seconds, maxDelay.Seconds())*float64(time.Second)))
		}
		return
	}
	if value == "" {
		return
	}
	pattern, anchored := strings.CutSuffix(value, "$")
	parts := strings.Split(pattern, "*")
	for i, part := range parts {
		parts[i] = canonical(part)
	}
	verdict, end := disallow, ""
	if key == "allow" {
		verdict = allow
	}
	if anchored {
		end = anchor
	}
	g.rules = append(g.rules, string(verdict)+strings.Join(parts, wildcard)+end)
}

// byPrecedence puts the longer rule first, and then the one that allows.
func byPrecedence(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a[0], b[0])) }

// Allows reports whether a path, with its query, may be fetched.
func (r Rules) Allows(target string) bool {
	if r.lines == "" || target == "/robots.txt" {
		return true
	}
	target = canonical(target)
	for rule := range strings.SplitSeq(r.lines, "\n") {
		if matches(rule[1:], target) {
			return rule[0] == allow
		}
	}
	return true
}

// matches takes the first occurrence of each part between wildcards, which needs no backtracking.
func matches(pattern, target string) bool {
	pattern, anchored := strings.CutSuffix(pattern, anchor)
	part, pattern, more := strings.Cut(pattern, wildcard)
	rest, ok := strings.CutPrefix(target, part)
	for ok && more {
		if part, pattern, more = strings.Cut(pattern, wildcard); anchored && !more {
			return strings.HasSuffix(rest, part)
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return ok && (!anchored || rest == "")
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
