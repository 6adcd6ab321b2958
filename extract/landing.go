package extract

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/request"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Sites answer for a page that is gone, or that needs an account, with a redirect to one of these.
const (
	toHome   = "redirected to the home page"
	toSignIn = "redirected to a sign-in page"
)

// NotText is why a whole-site crawl leaves out a PDF, a picture or another binary file.
const NotText = "not a page but a file"

// isLink reports whether a page or a row named the request's URL, rather than the spec itself.
func isLink(r *request.Request) bool {
	return r.Depth > 0 || r.PageNo > 1 || len(r.Task) > 0 || r.StandsForLink
}

var pagerWords = regexp.MustCompile(`(?i)pager|pagin|pagenav|[.#-]pages\b|page[_-]?(num|link|item|nav)|(^|[^a-z_])(next|older)|(page|offset)(=|/)`)

// isPager reports whether a follow is written to pick the further pages of a list, each of which is wanted.
func isPager(src schema.Follow) bool {
	names := func(s schema.Selector) bool { return pagerWords.MatchString(s.Value) }
	return slices.ContainsFunc(src.Select, names) || slices.ContainsFunc(src.Each, names) ||
		pagerWords.MatchString(src.Match.Value) || pagerWords.MatchString(src.URL.Value)
}

// roams reports whether the request is one of a whole-site crawl, which takes links as they come.
func (ps *parser) roams(r *request.Request) bool {
	return ps.followsItself && r.PageNo == 1 && isLink(r)
}

// Roams reports whether a request is a link of a whole-site crawl, which is left out if it leads to no page.
func (p *Program) Roams(r *request.Request) bool {
	ps := p.parsers[r.Parser]
	return ps != nil && ps.save == nil && ps.roams(r)
}

// checkLanding refuses a link that the site has redirected away from what it asked for.
// A form is not judged, since many are rightly answered with the home page.
func (x *extraction) checkLanding() Result {
	req, accept := x.response.request, Result{Action: schema.ThenAccept}
	if !x.response.wasRedirected() || req.Method() != http.MethodGet || !isLink(req) {
		return accept
	}
	reason, fix := toHome, "the page is probably gone"
	switch {
	case x.response.landedOnSignIn():
		reason, fix = toSignIn, "the page probably needs a `login`, and a rule with `then: login`"
	case !landedOnHome(placeOf(req.Target()), placeOf(x.response.url)):
		return accept
	case req.Depth == 0 && !req.StandsForLink && x.parser.roams(req):
		// The row may be the only way into its site, of which the home page is a part.
		return accept
	case req.PageNo > 1 && x.parser.empty != nil:
		// This is how some sites say that a page is past the last. An error comes up again when the page is read.
		if isEmpty, _ := x.parser.empty.Bool(&x.scope); isEmpty {
			return accept
		}
	}
	if x.parser.roams(req) {
		return Result{Action: schema.ThenSkip, Reason: reason, Message: x.response.withURL(fmt.Errorf("the link was %s", reason))}
	}
	// The query is left out, as it may hold signed values.
	landed, _, _ := strings.Cut(web.Origin(x.response.url)+web.Split(x.response.url).Target, "?")
	err := fmt.Errorf("the link was %s, %s; %s. To skip or to read such pages, add a rule on `url` with `then: skip` or `accept`", reason, landed, fix)
	return Result{Action: schema.ThenFail, Astray: true, Reason: reason, Message: x.response.withURL(err)}
}

func (r *response) wasRedirected() bool {
	return r.url != web.WithoutFragment(r.request.Target()) && web.Split(r.url).IsHTTP()
}

// movedTo gives the site that the start URL redirected to, if that is another than its own.
// A sign-in page is no new home: it is often at a provider whose whole site would then be crawled.
func (r *response) movedTo() string {
	req := r.request
	if req.Depth > 0 || req.PageNo > 1 || !r.wasRedirected() {
		return req.MovedTo
	}
	if r.newSite == nil {
		r.newSite = new("")
		if site := web.Site(r.url); site != web.Site(req.Start) && !r.landedOnSignIn() {
			r.newSite = &site
		}
	}
	return *r.newSite
}

// place is a URL in the form that it is judged in: in lower case, with no "www." and no final slash.
type place struct {
	host, path string
	query      url.Values
}

func placeOf(abs string) place {
	parts := web.Split(strings.ToLower(abs))
	path, query, _ := strings.Cut(parts.Target, "?")
	path, _, _ = strings.Cut(path, ";")
	values, _ := url.ParseQuery(query) // what can be read of it is enough
	return place{strings.TrimPrefix(parts.Host, "www."), strings.TrimRight(path, "/"), values}
}

const (
	localeFolder = `(ar|bg|cs|da|de|el|en|es|fi|fr|he|hu|it|ja|ko|nl|no|pl|pt|ro|ru|sk|sv|th|tr|uk|us|vi|zh)([-_][a-z]{2,4})?`
	pageSuffix   = `(\.(s?html?|php|aspx?|jsp|do|action|cfm))?`
)

var (
	homePath      = regexp.MustCompile(`^(/` + localeFolder + `)?(/(index|default|home)` + pageSuffix + `)?$`)
	firstPagePath = regexp.MustCompile(`/(page[/_-]?|p/?|index[_-]?)[01]` + pageSuffix + `$`)
	pageNumber    = regexp.MustCompile(`^(page|paged|pg|p|start|offset)$`)
	// remark matches parameters that say how a visitor came, and not which page is wanted.
	remark = regexp.MustCompile(`^(utm_.*|ref|referr?er|from|source|src|redir.*|err.*|.*error.*|msg|message|notice|reason|status|` +
		`.*not[_-]?found|404|gone|expired|removed|deleted|missing|unavailable|discontinued|lang|locale|hl|.*sess.*|sid)$`)
)

// landedOnHome reports whether a link to some other page led to the home page of the same host.
// That of another host may well be what was meant, as with a directory's outbound links.
func landedOnHome(asked, landed place) bool {
	if asked.host != landed.host || !landed.isHome() || landed.path != "" && asked.path != landed.path && strings.HasSuffix(asked.path, landed.path) {
		return false
	}
	// The first page of a list on the home page is the home page.
	asked.path = firstPagePath.ReplaceAllString(asked.path, "")
	for name, values := range asked.query {
		if pageNumber.MatchString(name) && (values[0] == "0" || values[0] == "1") {
			delete(asked.query, name)
		}
	}
	return !asked.isHome()
}

func (p place) isHome() bool {
	for name := range p.query {
		if !remark.MatchString(name) {
			return false
		}
	}
	return homePath.MatchString(p.path)
}

const signInWord = `((wp-|user[_-]?|service|customer[_-]?|member[_-]?)?(log|sign)[_-]?[io]n|sso|auth|authorize|authenticate|anmeld(en|ung)|connexion|sessions?/new)`

var (
	signInPath = regexp.MustCompile(`/` + signInWord + pageSuffix + `(/|$)`)
	// signInQuery is for sites with one script, as in index.php?route=account/login.
	signInQuery = regexp.MustCompile(`(?i)[?&](route|controller|action|act|do|mode|view|page|main_page|title)=([^&]*(/|:|%2f|%3a))?(` + signInWord + `|authentication)(&|$)`)
	accountPath = regexp.MustCompile(`/(my-?)?account$`)
	signInTitle = regexp.MustCompile(`(?i)^(.* [|:–—·-] )?(please |(customer|member|user) )?((log|sign)[ -]?[io]n|anmeld(en|ung)|connexion|iniciar sesión)( required| to .*| ?[|:–—·-] .*)?$`)
	heading     = regexp.MustCompile(`(?i)<(title|h1)[^>]*>([^<]*)`)
	signInHost  = regexp.MustCompile(`^(login|signin|sso|auth|accounts?|id|passport)\.`)
	// usualSignInPath is one that no article about signing in would have.
	usualSignInPath = regexp.MustCompile(`^(/(` + localeFolder + `|(my-?)?accounts?|users?|customers?|members?|profile|my|auth|oauth2?|sso|cas|secure|admin|portal|app|identity|v\d))*/` +
		signInWord + pageSuffix + `$`)
	passwordField = regexp.MustCompile(`(?i)<input[^>]+type\s*=\s*["']?password`)
	wayBack       = regexp.MustCompile(`^(next|continue|back|goto|dest|service|came_from|(.*return|redir|callback|back).*|destination)$`)
)

// landedOnSignIn reports whether a link to some other page led to a sign-in page. Unless the path is
// a usual one, that takes two of four signs: its address, its heading, a password field, and a way back in the query.
func (r *response) landedOnSignIn() bool {
	asked, landed := placeOf(r.request.Target()), placeOf(r.url)
	if namesSignIn(r.request.Target()) || asked.host == landed.host && asked.path == landed.path && len(landed.query) <= len(asked.query) && !namesSignIn(r.url) {
		return false
	}
	if usualSignInPath.MatchString(landed.path) {
		return true
	}
	named := namesSignIn(r.url) || accountPath.MatchString(landed.path) || asked.host != landed.host && signInHost.MatchString(landed.host)
	returns := false
	for name := range landed.query {
		returns = returns || wayBack.MatchString(name) && !asked.query.Has(name)
	}
	switch {
	case named && returns:
		return true
	case named || returns:
		return passwordField.Match(r.raw.Body) || isHeadedSignIn(r.raw.Body)
	}
	// Most redirects end here, so the quick search comes first.
	return bytes.Contains(r.raw.Body, []byte("password")) && isHeadedSignIn(r.raw.Body) && passwordField.Match(r.raw.Body)
}

func namesSignIn(abs string) bool {
	return signInPath.MatchString(placeOf(abs).path) || signInQuery.MatchString(abs)
}

// isHeadedSignIn reads the title and the first heading, near the top of the page.
func isHeadedSignIn(page []byte) bool {
	const top = 32 << 10
	return slices.ContainsFunc(heading.FindAllSubmatch(page[:min(len(page), top)], 2), func(m [][]byte) bool {
		return signInTitle.Match(bytes.TrimSpace(m[2]))
	})
}
