package web

import (
	"strings"

	"golang.org/x/net/publicsuffix"
)

// Parts is a URL cut into pieces, each as it was written.
type Parts struct {
	Scheme   string
	UserInfo string
	// Host includes the port, if the URL has one.
	Host string
	// Target is the path and the query.
	Target string
}

// Split cuts up a URL that Parse or Resolve returned.
func Split(abs string) Parts {
	var p Parts
	p.Scheme, p.Target, _ = strings.Cut(WithoutFragment(abs), ":")
	rest, ok := strings.CutPrefix(p.Target, "//")
	if !ok {
		return p
	}
	end := strings.IndexAny(rest, "/?\\")
	if end < 0 {
		end = len(rest)
	}
	p.Host, p.Target = rest[:end], rest[end:]
	if at := strings.LastIndexByte(p.Host, '@'); at >= 0 {
		p.UserInfo, p.Host = p.Host[:at], p.Host[at+1:]
	}
	return p
}

// Hostname is the host without its port, or the brackets of an IPv6 address.
func (p Parts) Hostname() string {
	if inner, ok := strings.CutPrefix(p.Host, "["); ok {
		inner, _, _ = strings.Cut(inner, "]")
		return inner
	}
	name, _, _ := strings.Cut(p.Host, ":")
	return name
}

// Port is the URL's port, or the one that its scheme implies.
func (p Parts) Port() string {
	if i := strings.LastIndexAny(p.Host, ":]"); i >= 0 && p.Host[i] == ':' {
		return p.Host[i+1:]
	}
	if p.Scheme == "https" {
		return "443"
	}
	return "80"
}

// IsHTTP reports whether the scheme is http or https.
func (p Parts) IsHTTP() bool { return p.Scheme == "https" || p.Scheme == "http" }

// Host returns host[:port], or "file" for a saved page.
func Host(abs string) string {
	if p := Split(abs); p.Scheme != "file" {
		return p.Host
	}
	return "file"
}

// Origin returns scheme://host[:port].
func Origin(abs string) string {
	p := Split(abs)
	if p.Host != "" && !strings.Contains(abs, "@") {
		return abs[:len(p.Scheme)+len("://")+len(p.Host)]
	}
	return p.Scheme + "://" + p.Host
}

// Site returns a URL's registrable domain. An address, or a name with no such
// domain, is a site of its own, and saved pages are the site "file".
func Site(abs string) string {
	p := Split(abs)
	if p.Scheme == "file" {
		return "file"
	}
	name := strings.TrimSuffix(p.Hostname(), ".")
	if isAddress(name) {
		return name
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(name); err == nil {
		return site
	}
	return name
}

// Twin gives a hostname with "www." put on or taken off. It gives "" for an address, and where
// the two would be different sites, as with www.github.io.
func Twin(hostname string) string {
	bare, hasWWW := strings.CutPrefix(hostname, "www.")
	if _, err := publicsuffix.EffectiveTLDPlusOne(bare); err != nil || isAddress(bare) {
		return ""
	}
	if hasWWW {
		return bare
	}
	return "www." + bare
}

// areTwins reports whether one hostname is the other's Twin.
func areTwins(a, b string) bool {
	const prefix = len("www.")
	return (len(a) == len(b)+prefix || len(b) == len(a)+prefix) && Twin(a) == b
}

// isAddress reports whether a parsed hostname is an IP address. The last label is enough, since Parse
// refuses a domain that ends in a number.
func isAddress(hostname string) bool {
	last := hostname[strings.LastIndexByte(hostname, '.')+1:]
	return strings.Contains(hostname, ":") || plainNumber(last, 255)
}
