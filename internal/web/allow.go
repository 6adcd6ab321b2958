package web

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
)

// Allowed reports whether an entry of http.allow covers a URL. An entry is a
// host, which covers its subdomains too, a host:port, "*.domain", an address
// range such as 10.1.0.0/16, or "*" for any public host.
func Allowed(allow []string, abs string) bool {
	p := Split(abs)
	return p.IsHTTP() && slices.ContainsFunc(allow, func(entry string) bool {
		return entry == "*" || entryMatches(entry, p) || entryMatches("*."+entry, p)
	})
}

// ExplicitlyAllowed is the stricter test for private addresses and secrets: "*" does not count, and a
// subdomain needs a "*." entry.
func ExplicitlyAllowed(allow []string, p Parts) bool {
	return slices.ContainsFunc(allow, func(entry string) bool { return entryMatches(entry, p) })
}

func entryMatches(entry string, p Parts) bool {
	name := strings.TrimSuffix(p.Hostname(), ".")
	if strings.Contains(entry, "/") {
		prefix, err := netip.ParsePrefix(entry)
		addr, _ := netip.ParseAddr(name)
		return err == nil && prefix.Contains(addr)
	}
	entry, subdomains := strings.CutPrefix(entry, "*.")
	want, err := allowedHost(entry)
	if err != nil || want.Port() != p.Port() && strings.HasSuffix(entry, ":"+want.Port()) && !isBareIPv6(entry) {
		return false
	}
	if subdomains {
		return strings.HasSuffix(name, "."+want.Hostname())
	}
	return name == want.Hostname()
}

func isBareIPv6(entry string) bool { return strings.Count(entry, ":") > 1 && entry[0] != '[' }

func allowedHost(entry string) (Parts, error) {
	if isBareIPv6(entry) {
		entry = "[" + entry + "]"
	}
	abs, err := Parse("http://" + entry + "/")
	return Split(abs), err
}

// CheckAllow says what is wrong with an entry of http.allow.
func CheckAllow(entry string) error {
	if _, err := netip.ParsePrefix(entry); err == nil || entry == "*" {
		return nil
	}
	entry = strings.TrimPrefix(entry, "*.")
	if _, err := allowedHost(entry); err != nil || strings.ContainsAny(entry, "/?#@*\\") || strings.HasPrefix(entry, ".") {
		return errors.New(`write a host such as cdn.example.com, with no scheme or path, a range such as 10.1.0.0/16, or "*"`)
	}
	return nil
}
