package web

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"
)

// A jar travels with every queued request, so it is held to a browser's limits.
const (
	maxCookieBytes = 4096
	maxCookies     = 180
	maxCookieLife  = 400 * 24 * time.Hour
)

// Set returns the jar after a response from abs with these Set-Cookie lines (RFC 6265).
func (j Jar) Set(abs string, lines []string, now time.Time) Jar {
	if len(lines) == 0 {
		return j
	}
	from, out := Split(abs), slices.Clone(j)
	for _, line := range lines {
		if c, ok := parseCookie(line, from, now); ok {
			out = out.put(c)
		}
	}
	return slices.DeleteFunc(out, func(c Cookie) bool { return c.expired(now) })
}

// With returns the cookies of both jars. Where both have one, newer wins.
func (j Jar) With(newer Jar) Jar {
	if len(newer) == 0 {
		return j
	}
	out := slices.Clone(j)
	for _, c := range newer {
		out = out.put(c)
	}
	return out
}

// Without returns the cookies that other does not hold with the same value.
func (j Jar) Without(other Jar) Jar {
	if len(other) == 0 {
		return j
	}
	return slices.DeleteFunc(slices.Clone(j), func(c Cookie) bool {
		return slices.ContainsFunc(other, func(o Cookie) bool { return c.sameKey(o) && c.Value == o.Value })
	})
}

// Replacing returns the cookies that would take the place of one of other's.
func (j Jar) Replacing(other Jar) Jar {
	return slices.DeleteFunc(slices.Clone(j), func(c Cookie) bool { return !slices.ContainsFunc(other, c.sameKey) })
}

func (c Cookie) sameKey(o Cookie) bool {
	return c.Name == o.Name && c.Path == o.Path && (c.Domain == o.Domain || c.HostOnly && o.HostOnly && areTwins(c.Domain, o.Domain))
}

// put changes j in place.
func (j Jar) put(c Cookie) Jar {
	for i, old := range j {
		if old.sameKey(c) {
			j[i] = c
			return j
		}
	}
	if len(j) >= maxCookies {
		j = j[1:]
	}
	return append(j, c)
}

// Header returns the Cookie header for abs: the jar's cookies, longest path
// first, then those of defaults whose name the jar does not send.
func (j Jar) Header(abs string, defaults []Pair, now time.Time) string {
	if len(j) == 0 && len(defaults) == 0 {
		return ""
	}
	to := Split(abs)
	var sent []Cookie
	for _, c := range j {
		if c.matches(to) && !c.expired(now) {
			sent = append(sent, c)
		}
	}
	slices.SortStableFunc(sent, func(a, b Cookie) int { return len(b.Path) - len(a.Path) })
	for _, p := range defaults {
		if !slices.ContainsFunc(sent, func(c Cookie) bool { return c.Name == p.Name }) {
			sent = append(sent, Cookie{Name: p.Name, Value: p.Value})
		}
	}
	var out strings.Builder
	for i, c := range sent {
		if i > 0 {
			out.WriteString("; ")
		}
		if c.Name != "" {
			out.WriteString(c.Name)
			out.WriteByte('=')
		}
		out.WriteString(c.Value)
	}
	return out.String()
}

func (c Cookie) expired(now time.Time) bool { return !c.Expires.IsZero() && !c.Expires.After(now) }

func (c Cookie) matches(to Parts) bool {
	host := to.Hostname()
	if host != c.Domain && !areTwins(host, c.Domain) && (c.HostOnly || !isSubdomain(host, c.Domain)) || c.Secure && !isSecure(to) {
		return false
	}
	path, _, _ := strings.Cut(to.Target, "?")
	rest, ok := strings.CutPrefix(path, c.Path)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(c.Path, "/"))
}

// isSecure reports whether Secure cookies may be sent. As in browsers, loopback counts as https.
func isSecure(p Parts) bool {
	host := p.Hostname()
	return p.Scheme == "https" || host == "localhost" || host == "::1" || strings.HasPrefix(host, "127.") && isAddress(host)
}

func isSubdomain(host, domain string) bool {
	rest, ok := strings.CutSuffix(host, domain)
	return ok && strings.HasSuffix(rest, ".") && !isAddress(host)
}

// parseCookie reads the name and value itself, since net/http drops or rewrites values that browsers
// keep. It leaves the attributes to net/http.
func parseCookie(line string, from Parts, now time.Time) (Cookie, bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, ok := strings.Cut(pair, "=")
	if !ok {
		name, value = "", name
	}
	c := Cookie{Name: strings.Trim(name, " \t"), Value: strings.Trim(value, " \t"), Domain: from.Hostname(), HostOnly: true}
	parsed, err := http.ParseSetCookie("a=b;" + plainAttributes(attributes))
	size := len(c.Name) + len(c.Value)
	if err != nil || size == 0 || size > maxCookieBytes || len(parsed.Path) > maxCookieBytes ||
		strings.ContainsFunc(pair, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7F }) {
		return c, false
	}
	c.Secure, c.Path, c.Expires = parsed.Secure, cookiePath(parsed.Path, from), cookieExpiry(parsed, now)
	domain := strings.ToLower(strings.TrimPrefix(parsed.Domain, "."))
	if suffix, _ := publicsuffix.PublicSuffix(domain); domain == suffix {
		return c, domain == "" || domain == c.Domain
	}
	ok = domain == c.Domain || isSubdomain(c.Domain, domain)
	c.Domain, c.HostOnly = domain, false
	return c, ok
}

// plainAttributes rewrites what RFC 6265 allows and net/http passes over: space around "=", tabs, and a date in quotes.
func plainAttributes(attributes string) string {
	if !strings.Contains(attributes, " =") && !strings.Contains(attributes, "= ") && !strings.ContainsAny(attributes, "\t\"") {
		return attributes
	}
	all := strings.Split(strings.ReplaceAll(attributes, "\t", " "), ";")
	for i, attribute := range all {
		name, value, _ := strings.Cut(attribute, "=")
		if name = strings.TrimSpace(name); strings.EqualFold(name, "expires") {
			value = strings.ReplaceAll(value, `"`, " ")
		}
		all[i] = name + "=" + strings.TrimSpace(value)
	}
	return strings.Join(all, ";")
}

func cookiePath(given string, from Parts) string {
	if strings.HasPrefix(given, "/") {
		return given
	}
	path, _, _ := strings.Cut(from.Target, "?")
	if i := strings.LastIndexByte(path, '/'); i > 0 {
		return path[:i]
	}
	return "/"
}

func cookieExpiry(c *http.Cookie, now time.Time) time.Time {
	var life time.Duration
	switch {
	case c.MaxAge != 0:
		life = time.Duration(min(c.MaxAge, int(maxCookieLife/time.Second))) * time.Second
	case c.RawExpires == "":
		return time.Time{}
	default:
		at, ok := parseCookieDate(c.RawExpires)
		if !ok {
			return time.Time{}
		}
		life = min(at.Sub(now), maxCookieLife)
	}
	return time.Unix(now.Add(life).Unix(), 0)
}
