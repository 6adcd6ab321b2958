package web

import "strings"

// resolvePlain is the fast path of Resolve, for the many links that need no escaping or other
// rewriting. The standard parser costs twenty times more. It returns false for any other link.
func resolvePlain(base, ref string) (string, bool) {
	if plainOrigin(ref) > 0 {
		return ref, true
	}
	root := plainOrigin(base)
	if root == 0 || ref == "" {
		return "", false
	}
	base = WithoutFragment(base)
	path, _, _ := strings.Cut(base, "?")
	var prefix string
	switch {
	case strings.HasPrefix(ref, "//"):
		abs := base[:strings.IndexByte(base, '/')] + ref
		return abs, plainOrigin(abs) > 0
	case ref[0] == '/':
		prefix = base[:root]
	case ref[0] == '?':
		prefix = path
	case ref[0] == '#':
		prefix = base
	case mayHaveScheme(ref):
		return "", false
	default:
		prefix, ref = resolveDots(path, root, ref)
	}
	if !plainTarget(ref) {
		return "", false
	}
	return prefix + ref, true
}

func mayHaveScheme(ref string) bool {
	i := strings.IndexAny(ref, ":/?#")
	return i >= 0 && ref[i] == ':'
}

// resolveDots returns the folder that a relative link starts from, and the link
// without its leading "./" and "../".
func resolveDots(path string, root int, ref string) (folder, rest string) {
	slash := strings.LastIndexByte(path, '/')
	for {
		switch {
		case strings.HasPrefix(ref, "./"):
			ref = ref[2:]
		case strings.HasPrefix(ref, "../"):
			ref = ref[3:]
			slash = max(root, strings.LastIndexByte(path[:slash], '/'))
		default:
			return path[:slash+1], ref
		}
	}
}

// plainOrigin returns where the path begins in an HTTP URL that is already in
// its final form, and 0 for any other text.
func plainOrigin(abs string) int {
	defaultPort := "443"
	rest, ok := strings.CutPrefix(abs, "https://")
	if !ok {
		defaultPort = "80"
		rest, ok = strings.CutPrefix(abs, "http://")
	}
	slash := strings.IndexByte(rest, '/')
	if !ok || slash < 0 {
		return 0
	}
	host, port, hasPort := strings.Cut(rest[:slash], ":")
	if hasPort && (port == defaultPort || !plainNumber(port, 65535)) || !plainHost(host) || !plainTarget(rest[slash:]) {
		return 0
	}
	return len(abs) - len(rest) + slash
}

func plainHost(host string) bool {
	labels, octets := 0, 0
	var last string
	for last = range strings.SplitSeq(host, ".") {
		if last == "" || strings.HasPrefix(last, "xn--") {
			return false
		}
		for i := range len(last) {
			if c := last[i]; c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') {
				return false
			}
		}
		labels++
		if plainNumber(last, 255) {
			octets++
		}
	}
	return last[0] >= 'a' || labels == 4 && octets == 4
}

func plainNumber(s string, limit int) bool {
	if s == "" || len(s) > 5 || len(s) > 1 && s[0] == '0' {
		return false
	}
	n := 0
	for i := range len(s) {
		if s[i] < '0' || s[i] > '9' {
			return false
		}
		n = n*10 + int(s[i]-'0')
	}
	return n <= limit
}

// neverEscaped holds the bytes that stay as they are in a path, a query and a fragment alike.
var neverEscaped = func() (set [256]bool) {
	for c := range set {
		set[c] = isAlnum(byte(c)) || strings.IndexByte("-._~!$&()*+,;=:@/?#%[]|", byte(c)) >= 0
	}
	return set
}()

// plainTarget reports whether what follows the host has nothing to escape, and
// no segment that could be "." or "..".
func plainTarget(s string) bool {
	inPath := true
	for i := range len(s) {
		c := s[i]
		switch {
		case !neverEscaped[c]:
			return false
		case c == '?' || c == '#':
			inPath = false
		case inPath && (i == 0 || s[i-1] == '/'):
			if c == '.' || c == '%' && (strings.HasPrefix(s[i:], "%2e") || strings.HasPrefix(s[i:], "%2E")) {
				return false
			}
		}
	}
	return true
}
