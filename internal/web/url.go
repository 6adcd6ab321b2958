package web

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// These bound the time that one link can cost. The parser goes over a host's
// credentials again at each "@".
const (
	maxURL     = 64 << 10
	maxAtSigns = 32
)

var (
	errNotAbsolute = errors.New("it is not an absolute URL; begin it with https:// or http://")
	errMalformed   = errors.New("it is not a valid URL: its host or port is malformed")
	errTooLong     = fmt.Errorf("the URL is longer than %d KB", maxURL>>10)
)

// standardParser also escapes "^" in paths, which the URL standard added after the library's release.
var standardParser = whatwg.NewParser(whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^')))

// Parse returns an absolute URL as a browser writes it. Its errors never
// repeat the URL, which may hold a secret.
func Parse(abs string) (string, error) { return Resolve("", abs, "") }

// Resolve makes a link absolute as a browser does, writing its query in the
// page's encoding ("" for UTF-8). The fragment stays; it is never sent.
func Resolve(base, ref, pageEncoding string) (string, error) {
	if len(ref) > maxURL {
		return "", errTooLong
	}
	if abs, ok := resolvePlain(base, ref); ok {
		return abs, nil
	}
	return resolveStandard(base, encodeLinkQuery(ref, pageEncoding))
}

func resolveStandard(base, ref string) (string, error) {
	if strings.Count(leadingSegment(ref), "@") > maxAtSigns {
		return "", errMalformed
	}
	u, err := standardParser.ParseRef(base, ref)
	switch {
	case err == nil:
		return u.Href(false), nil
	case base == "" && !strings.Contains(ref, "://"):
		return "", errNotAbsolute
	}
	return "", errMalformed
}

// leadingSegment is the part of a link that may be its credentials and host.
func leadingSegment(ref string) string {
	if mayHaveScheme(ref) {
		_, ref, _ = strings.Cut(ref, ":")
	}
	ref = strings.TrimLeftFunc(ref, func(r rune) bool { return r <= ' ' || r == '/' || r == '\\' })
	if end := strings.IndexAny(ref, "/?#"); end >= 0 {
		return ref[:end]
	}
	return ref
}

// WithoutFragment cuts a URL at its "#".
func WithoutFragment(abs string) string {
	abs, _, _ = strings.Cut(abs, "#")
	return abs
}

// Normalize returns the form in which URLs are compared for dedup: no fragment, one spelling for each
// escape, and query parameters sorted by name. Repeats of one name keep their order, which a site may
// care about.
func Normalize(abs string) string {
	if parsed, err := Parse(abs); err == nil {
		abs = parsed
	}
	abs = normalizeEscapes(WithoutFragment(abs))
	path, query, _ := strings.Cut(abs, "?")
	switch {
	case query == "":
		return path
	case !strings.Contains(query, "&"):
		return abs
	}
	params := strings.Split(query, "&")
	slices.SortStableFunc(params, func(a, b string) int {
		a, _, _ = strings.Cut(a, "=")
		b, _, _ = strings.Cut(b, "=")
		return strings.Compare(a, b)
	})
	return path + "?" + strings.Join(params, "&")
}

// normalizeEscapes decodes the escapes that RFC 3986 calls needless, and writes
// the others in upper case. A "%" that begins no escape is itself escaped, so
// that decoding cannot make a new escape out of it.
func normalizeEscapes(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c != '%' {
			out = append(out, c)
			continue
		}
		if i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		if isAlnum(c) || c == '-' || c == '.' || c == '_' || c == '~' {
			out = append(out, c)
		} else {
			out = appendEscaped(out, c)
		}
	}
	return string(out)
}

func appendEscaped(b []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(b, '%', digits[c>>4], digits[c&15])
}

func isAlnum(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// IsSaved reports whether a URL names a saved page.
func IsSaved(abs string) bool { return strings.HasPrefix(abs, "file:") }

// FileURL returns the URL of a saved page.
func FileURL(absPath string) string {
	path := filepath.ToSlash(absPath)
	if !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	return (&url.URL{Scheme: "file", Path: path}).String()
}

// FilePath is the reverse of FileURL. It refuses a URL that names another machine.
func FilePath(abs string) (string, bool) {
	p := Split(abs)
	if p.Scheme != "file" || p.Host != "" {
		return "", false
	}
	escaped, _, _ := strings.Cut(p.Target, "?")
	path, err := url.PathUnescape(normalizeEscapes(escaped))
	if err != nil || path == "" {
		return "", false
	}
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	return filepath.FromSlash(path), true
}
