package schema

import "time"

// Request holds the keys that start, follow, next and login steps share.
type Request struct {
	// The HTTP method.
	Method Template `key:"method" implied:"GET, or POST with a body" example:"PUT"`
	// Parameters to set in the URL's query. Values are sent as they are written, so `007` stays `007`.
	Query Map[Node] `key:"query" is:"verbatim" example:"{sort: newest, size: 100}"`
	// Headers of this request. They override those in `http.headers`.
	Headers Map[Template] `key:"headers" example:"{Accept: application/json}"`
	// A URL-encoded body: a map, or one expression that gives a map, such as `form_of(selector)`.
	Form *Node `key:"form" is:"verbatim" one:"body" example:"{q: poetry, page: 1}"`
	// A JSON body. A lone placeholder can give a number, a list or a map, not only text.
	JSON *Node `key:"json" one:"body" example:"{filter: {in_stock: true}, size: 100}"`
	// A body to send as it is.
	Body Template `key:"body" one:"body" example:"<search>poetry</search>"`
	// How long this request may take.
	Timeout time.Duration `key:"timeout" implied:"http.timeout" min:"1ms" example:"2m"`
	// The character set in which `query` and `form` are sent and the answer is read.
	Encoding Text `key:"encoding" implied:"http.encoding" example:"gbk"`
	// For how long this request is not made again. A start request is dropped as a duplicate only if it comes from a sitemap, or its entry has this key or a `version`.
	Dedup *Scope `key:"dedup" implied:"dedup.requests" example:"forever"`
	// Load the page in Chromium, so that its scripts run.
	Render *Render `key:"render" example:"true"`
}

// Render is written as true, false or a map.
type Render struct {
	Pos Pos
	// Off is set by "render: false", which a next page needs to stop rendering.
	Off bool
	// Wait for an element that matches this before reading the page.
	WaitFor Selector `key:"wait_for" example:".results"`
	// What to do in the page before it is read.
	Steps []RenderStep `key:"steps" example:"[{click: button.more, times: 10}]"`
}

// RenderStep is one action in the browser.
type RenderStep struct {
	Pos Pos
	// Click this element.
	Click Selector `key:"click" one:"action" required:"true" example:"button.more"`
	// The most times to click, for as long as the element is there.
	Times int `key:"times" default:"1" min:"1" needs:"click" example:"10"`
	// Scroll to the end of the page this many times.
	Scroll int `key:"scroll" one:"action" required:"true" min:"1" example:"3"`
	// Type into this element.
	Fill Selector `key:"fill" one:"action" required:"true" needs:"with" example:"input.search"`
	// The text to type.
	With Template `key:"with" needs:"fill" example:"poetry"`
}

// Start is a request with at most one source of rows. A plain string is its url.
type Start struct {
	Pos Pos
	// The URL, or several. A path such as `./site/index.html` reads saved pages.
	URL []Template `key:"url" short:"true" implied:"task.url" example:"https://books.example/"`
	Request
	// Under lasting dedup, fetch a stored page again when this value has changed.
	Version Template `key:"version" example:"${{ task.lastmod }}"`
	// The parser that reads the response.
	Parse Text `key:"parse" implied:"the first parser" example:"book"`
	// Take only the rows for which this holds.
	When Expr `key:"when" example:"task.kind == 'book'"`
	// Requests with a lower number go first.
	Priority int `key:"priority" default:"300" max:"9999" example:"100"`
	// A row for every combination of these lists, ranges (`1..20`, `01..12`, `2026-01-01..2026-01-31`) or expressions, such as `dates(from, to, "1mo")`.
	For Map[Node] `key:"for" one:"source" example:"{page: 1..20, genre: [poetry, drama]}"`
	// A query on `database` that gives the rows. Placeholders become bound parameters.
	SQL Template `key:"sql" one:"source" example:"select url from wanted"`
	// Run the query again whenever the queue runs low, and stop when it returns no new row.
	Repeat bool `key:"repeat" default:"false" needs:"sql" example:"true"`
	// A file of rows: a list of URLs, JSON Lines, a JSON array, or a table (CSV, TSV, .xlsx) that names its columns. It may be gzipped. `-` is standard input.
	File Setting `key:"file" one:"source" example:"isbns.csv"`
	// A sitemap or an index of them, which gives `task.url` and `task.lastmod`.
	Sitemap Setting `key:"sitemap" one:"source" example:"https://books.example/sitemap.xml"`
	// The key of a Redis list or sorted set that others push JSON rows to.
	Redis Setting `key:"redis" one:"source" example:"books:wanted"`
}

// Follow makes requests from a page. A plain string or list is its select.
type Follow struct {
	Pos Pos
	// The links to follow: each match's `href` or `src`, else the anchor inside it, else its text if that is plainly a URL.
	Select Chain `key:"select" short:"true" one:"target" required:"true" example:".book a"`
	// The URL to request.
	URL Template `key:"url" one:"target" required:"true" example:"/reviews/${{ item.isbn }}"`
	// The forms to send, as a browser would: each match is a form, the button to click, or an ASP.NET postback link. `form` changes their values.
	Submit Chain `key:"submit" one:"target" required:"true" example:"form.search"`
	Request
	// Under lasting dedup, fetch a stored page again when this value has changed.
	Version Template `key:"version" example:"${{ text('.updated') }}"`
	// Make the request once for each match. `select` and `with` then search only that match.
	Each Chain `key:"each" example:".book"`
	// Make each row of the match and the siblings after it, up to one that this selects or to the next match.
	Until Selector `key:"until" needs:"each" example:"h2"`
	// The most requests to make from one page, or under an item, from one item.
	Max int `key:"max" implied:"no limit" min:"1" example:"10"`
	// Make the request for every combination of these values. Read each by its bare name: `for: {n: 1..3}` gives `${{ n }}`.
	For Map[Node] `key:"for" example:"{n: 2..page.last}"`
	// Follow only if this holds.
	When Expr `key:"when" example:"depth < 3"`
	// Follow only absolute URLs that this regular expression matches.
	Match Text `key:"match" is:"regex" example:"/book/\\d+$"`
	// The parser that reads the response.
	Parse Text `key:"parse" implied:"this parser" example:"book"`
	// Fields to pass on to the linked page, in addition to those that this page was passed. Later pages read them as `parent.<name>`. Beside `select`, the selector `.` is the link.
	With Map[Field] `key:"with" example:"{genre: h1}"`
	// Requests with a lower number go first.
	Priority int `key:"priority" default:"300" max:"9999" example:"100"`
}

// Next leads to the next page. A plain string or list is its select.
type Next struct {
	Pos Pos
	// The link to the next page.
	Select Chain `key:"select" short:"true" one:"target" example:"a.next"`
	// The URL of the next page.
	URL Template `key:"url" one:"target" implied:"the current URL" example:"/list/${{ pageno + 1 }}"`
	// The button or ASP.NET postback link that leads to the next page, or the form to send. `form` changes its values.
	Submit Chain `key:"submit" one:"target" example:"input.next"`
	Request
	// Go to the next page only while this is true. A `next` with no `select` or `submit` needs a way to end: `while`, `max` or the parser's `empty`.
	While Expr `key:"while" example:"page.more"`
	// The most pages in one chain.
	Max int `key:"max" implied:"no limit" min:"1" example:"50"`
	// End the chain at a page whose links and items earlier runs have all stored. It needs lasting dedup, and a list that has its newest entries first.
	UntilSeen bool `key:"until_seen" default:"false" example:"true"`
	// Digest, under UntilSeen, is a hash of the whole parser and of the vars that it names.
	Digest string
}

// Login is the requests that open a session.
type Login struct {
	Pos Pos
	// The requests to make, in order. Each sees the response before it.
	Steps []LoginStep `key:"steps" required:"true" example:"[{url: 'https://books.example/login', form: {token: '${{ env.TOKEN }}'}}]"`
	// A condition on the last response that is true if the login worked.
	OK Expr `key:"ok" example:"exists('a.logout')"`
}

// LoginStep is one request of a login. It sees the response before it.
type LoginStep struct {
	Pos Pos
	// The URL to request.
	URL Template `key:"url" one:"target" required:"true" example:"https://books.example/login"`
	// The form to send from the page before, or its button. `form` changes its values.
	Submit Chain `key:"submit" one:"target" required:"true" example:"form.login"`
	Request
	// Fields to read from the response, which are then known everywhere as `session.<name>`.
	Page Map[Field] `key:"page" example:"{token: $.access_token}"`
}
