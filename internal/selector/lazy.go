package selector

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	// Scripts that load images lazily keep the real address in these attributes.
	lazySources = []string{"data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-original-src", "data-actualsrc", "data-echo"}
	sourceSets  = []string{"data-srcset", "data-lazy-srcset", "srcset"}

	placeholderFile = regexp.MustCompile(`(?i)(^|[/_.-])(blank|spacer|placeholder|loading|loader|spinner|lazy[a-z]*|pixel|px|1x1|` +
		`transparent|empty|dummy|gr[ae]y|clear|lqip|blur|default|holder|preloader|(no|missing)[_-]?(image|img|photo|pic))[\d_x-]*\.(gif|png|svg|jpe?g|webp)($|\?)|placeholder`)
	drawingFile = regexp.MustCompile(`(?i)\.(gif|svg)($|\?)`)
	photoFile   = regexp.MustCompile(`(?i)^\S+\.(jpe?g|png|webp|avif)($|\?)`)
	// sourceName matches the many other attributes that may stand in for an inline src.
	sourceName = regexp.MustCompile(`^(data-(.*-)?(src|img|image|url|lazy[a-z]*)|.+-src|original|file)$`)
)

// sourceOf gives the src of an image or a frame or, where that is a placeholder, the address that a script would put there.
func sourceOf(e *html.Node) string {
	src := attribute(e, "src")
	inline := !isFetched(src)
	for _, name := range lazySources {
		if address := attribute(e, name); isAddress(address) && (inline || isLazy(e, src) || drawingFile.MatchString(src) && photoFile.MatchString(address)) {
			return address
		}
	}
	for _, name := range sourceSets {
		// A plain srcset beside a real src only offers other sizes.
		if set := attribute(e, name); set != "" && (inline || placeholderFile.MatchString(src) || name != "srcset" && isLazy(e, src)) {
			if address := largestOf(set); address != "" {
				return address
			}
		}
	}
	if twin := noscriptTwin(e); twin != nil && (inline || isLazy(e, src)) && isFetched(attribute(twin, "src")) {
		return attribute(twin, "src")
	}
	if inline {
		for _, a := range e.Attr {
			address := strings.TrimSpace(a.Val)
			if isAddress(address) && (sourceName.MatchString(a.Key) || strings.HasPrefix(a.Key, "data-") && photoFile.MatchString(address) && strings.Contains(address, "/")) {
				return address
			}
		}
	}
	return src
}

// isAddress leaves out flags such as "true", and patterns such as a_{width}.jpg.
func isAddress(text string) bool {
	return isFetched(text) && strings.ContainsAny(text, "/.") && !strings.Contains(text, "{")
}

func isFetched(address string) bool {
	scheme, _, _ := strings.Cut(address, ":")
	return address != "" && address != "#" && address != "//:0" && !strings.EqualFold(scheme, "data") && scheme != "about"
}

// isLazy reports whether the markup, or the name of the file in src, shows that a script will replace it.
func isLazy(e *html.Node, src string) bool {
	return slices.ContainsFunc(e.Attr, func(a html.Attribute) bool {
		return strings.HasPrefix(a.Key, "data-lazy") || a.Key == "class" && (strings.Contains(a.Val, "lazy") || strings.Contains(a.Val, "lozad"))
	}) || placeholderFile.MatchString(src)
}

// noscriptTwin finds the copy of an image that follows it for browsers without scripts.
func noscriptTwin(e *html.Node) *html.Node {
	next := firstElementFrom(e.NextSibling)
	if next == nil || next.DataAtom != atom.Noscript {
		return nil
	}
	if twin := firstElementFrom(next.FirstChild); twin != nil && twin.DataAtom == e.DataAtom {
		return twin
	}
	return nil
}

// candidate is one entry of a srcset. Its address may hold commas, though not at its end.
var candidate = regexp.MustCompile(`([^\s,](?:\S*[^\s,])?)(?:\s+([\d.]+)[wx])?`)

// largestOf gives the address in a srcset that has the greatest width or density.
func largestOf(srcset string) (address string) {
	largest := 0.0
	for _, m := range candidate.FindAllStringSubmatch(srcset, -1) {
		size, err := strconv.ParseFloat(m[2], 64)
		if err != nil {
			size = 1
		}
		if size > largest && isFetched(m[1]) {
			address, largest = m[1], size
		}
	}
	return address
}
