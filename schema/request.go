package schema

import "time"

// Request holds the keys that start, follow, next and login steps share.
type Request struct {
	Method   Template      `key:"method"`
	Query    Map[Node]     `key:"query"`
	Headers  Map[Template] `key:"headers"`
	Form     *Node         `key:"form"`
	JSON     *Node         `key:"json"`
	Body     Template      `key:"body"`
	Timeout  time.Duration `key:"timeout"`
	Encoding Text          `key:"encoding"`
	Dedup    *Scope        `key:"dedup"`
	Render   *Render       `key:"render"`
}

// Render is written as true, false or a map.
type Render struct {
	Pos Pos
	// Off is set by "render: false", which a next page needs to stop rendering.
	Off     bool
	WaitFor Selector     `key:"wait_for"`
	Steps   []RenderStep `key:"steps"`
}

// RenderStep is one action in the browser.
type RenderStep struct {
	Pos    Pos
	Click  Selector `key:"click"`
	Times  int      `key:"times" default:"1"`
	Scroll int      `key:"scroll"`
	Fill   Selector `key:"fill"`
	With   Template `key:"with"`
}

// Start is a request with at most one source of rows. A plain string is its url.
type Start struct {
	Pos Pos
	URL []Template `key:"url"`
	Request
	Parse    Text      `key:"parse"`
	When     Expr      `key:"when"`
	Priority int       `key:"priority" default:"300"`
	For      Map[Node] `key:"for"`
	SQL      Template  `key:"sql"`
	Repeat   bool      `key:"repeat" default:"false"`
	File     Setting   `key:"file"`
	Sitemap  Setting   `key:"sitemap"`
	Redis    Setting   `key:"redis"`
}

// Follow makes requests from a page. A plain string is its select.
type Follow struct {
	Pos    Pos
	Select Chain    `key:"select"`
	URL    Template `key:"url"`
	Request
	Each     Chain      `key:"each"`
	For      Map[Node]  `key:"for"`
	When     Expr       `key:"when"`
	Match    Text       `key:"match"`
	Parse    Text       `key:"parse"`
	With     Map[Field] `key:"with"`
	Priority int        `key:"priority" default:"300"`
}

// Next leads to the next page. A plain string or list is its select.
type Next struct {
	Pos    Pos
	Select Chain    `key:"select"`
	URL    Template `key:"url"`
	Request
	While Expr `key:"while"`
	Max   int  `key:"max"`
}

// Login is the requests that open a session.
type Login struct {
	Pos   Pos
	Steps []LoginStep `key:"steps"`
	OK    Expr        `key:"ok"`
}

// LoginStep is one request of a login. It sees the response before it.
type LoginStep struct {
	Pos Pos
	URL Template `key:"url"`
	Request
	Page Map[Field] `key:"page"`
}
