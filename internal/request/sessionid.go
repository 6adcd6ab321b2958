package request

import (
	"regexp"
	"slices"
	"strings"
)

// sessionParameters are the names under which web frameworks put a session id in a URL. Names
// such as sid and session_id are not among them, since sites also use those for their records.
var sessionParameters = []string{"jsessionid", "phpsessid", "cfid", "cftoken", "oscsid", "zenid"}

// sessionInPath matches a servlet's path parameter, and the first segment of a cookieless ASP.NET session.
var sessionInPath = regexp.MustCompile(`(?i:;jsessionid=[^/;]*)|/\(([A-Z]\([\w-]+\))*S\([a-z0-5]{24}\)([A-Z]\([\w-]+\))*\)`)

// hasSession reports whether the site may know the request by something that dedup does not compare.
func (r *Request) hasSession() bool { return len(r.Jar) > 0 || withoutSessionID(r.target) != r.target }

// withoutSessionID takes well-known session ids out of an absolute URL.
func withoutSessionID(abs string) string {
	if !strings.ContainsAny(abs, "=(") {
		return abs
	}
	rest, fragment, hasFragment := strings.Cut(abs, "#")
	path, query, _ := strings.Cut(rest, "?")
	bare := path
	if strings.ContainsAny(path, ";(") {
		bare = sessionInPath.ReplaceAllString(path, "")
	}
	found := bare != path
	for parameter := range strings.SplitSeq(query, "&") {
		found = found || isSessionParameter(parameter)
	}
	if !found {
		return abs
	}
	if query = strings.Join(slices.DeleteFunc(strings.Split(query, "&"), isSessionParameter), "&"); query != "" {
		bare += "?" + query
	}
	if hasFragment {
		bare += "#" + fragment
	}
	return bare
}

func isSessionParameter(parameter string) bool {
	// Classic ASP adds eight letters of its own to the name.
	const asp = "aspsessionid"
	name, _, _ := strings.Cut(parameter, "=")
	return len(name) >= len(asp) && strings.EqualFold(name[:len(asp)], asp) ||
		slices.ContainsFunc(sessionParameters, func(known string) bool { return strings.EqualFold(name, known) })
}
