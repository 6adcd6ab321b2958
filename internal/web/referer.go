package web

import "strings"

// maxReferer is the length past which a browser names only the origin.
const maxReferer = 4096

// Referer gives the header that a request for to carries, if it comes from the page at from. It follows
// the browsers' default policy: another origin learns only the origin, and http learns nothing of https.
func Referer(from, to string) string {
	if from == "" {
		return ""
	}
	page, next := Split(from), Split(to)
	switch {
	case !page.IsHTTP(), page.Scheme == "https" && !isSecure(next):
		return ""
	case page.Scheme != next.Scheme, page.Host != next.Host, len(from) > maxReferer:
		return Origin(from) + "/"
	case page.UserInfo == "":
		return WithoutFragment(from)
	}
	return Origin(from) + page.Target
}

// Referer gives as much of the page's URL as its own origin may be told. The policy is that of
// the page's meta element, or if that is "", of its Referrer-Policy header.
func (r *Response) Referer(policy string) string {
	if policy == "" {
		policy = strings.Join(r.Header["Referrer-Policy"], ",")
	}
	switch strings.ToLower(strings.TrimSpace(policy[strings.LastIndexByte(policy, ',')+1:])) {
	case "no-referrer", "never":
		return ""
	case "origin", "strict-origin":
		return Referer(Origin(r.URL)+"/", r.URL)
	}
	return Referer(r.URL, r.URL)
}
