package schema

import "time"

// HTTP holds what applies to every request.
type HTTP struct {
	Pos Pos
	// The most requests that one worker has open at once.
	Concurrency int `key:"concurrency" default:"64" min:"1" max:"100000" example:"200"`
	// The most requests that are open to one host at once, across all workers.
	PerHost int `key:"per_host" default:"8" min:"1" max:"100000" example:"2"`
	// The highest request rate to each host, across all workers.
	Rate Rate `key:"rate" implied:"no limit" example:"5/s"`
	// The least time between the starts of two requests to one host. With two values, a random time between them.
	Delay Span `key:"delay" example:"[500ms, 2s]"`
	// How long one request may take.
	Timeout time.Duration `key:"timeout" default:"30s" min:"1ms" example:"2m"`
	// The largest response that is read, counted after decompression.
	MaxBody Size `key:"max_body" default:"32MB" min:"1" example:"100MB"`
	// The most links to follow in a row from a start request. `next` pages do not count.
	MaxDepth *int `key:"max_depth" implied:"no limit" example:"3"`
	// For how long a host that has stopped answering is paused and probed before its requests fail as "host is down".
	MaxOutage time.Duration `key:"max_outage" default:"10m" example:"1h"`
	// Headers to send to the start request's origin and to origins that the spec names.
	Headers Map[Template] `key:"headers" example:"{Accept-Language: en}"`
	// Cookies to send to the same origins as `headers`, until the site replaces them.
	Cookies Map[Template] `key:"cookies" example:"{currency: EUR}"`
	// The User-Agent header, or several to choose from.
	UserAgent []Setting `key:"user_agent" implied:"crawlrun and its version" example:"bookbot/1.0 (+https://books.example/bot)"`
	// The proxies to send requests through.
	Proxy *Proxy `key:"proxy" implied:"HTTP_PROXY, HTTPS_PROXY and NO_PROXY" example:"${{ env.PROXY_URL }}"`
	// Obey robots.txt, and its Crawl-delay.
	Robots bool `key:"robots" default:"true" example:"false"`
	// More hosts that the crawl may go to, beyond the start URL's site. A private address must be named here.
	Allow []string `key:"allow" example:"[covers.example]"`
	// The encoding of every response, whatever it declares, and of `query` and `form`.
	Encoding Text `key:"encoding" implied:"what the page declares, else UTF-8" example:"gbk"`
	// Keep responses in a folder, to fetch only what has changed, and to parse them again offline.
	Cache *Cache `key:"cache" example:"{dir: .cache, max_age: 1h}"`
	// A PEM file of more certificate authorities to trust.
	CAFile Setting `key:"ca_file" example:"company-ca.pem"`
	// Hosts whose certificates are not checked, so that anyone on the way can read and change their pages. Each is named in full.
	Insecure []Text `key:"insecure" example:"[old.books.example]"`
	// The Chromium that `render` uses.
	Browser Browser `key:"browser" example:"{tabs: 2}"`
}

// Cache is written as its folder, or a map.
type Cache struct {
	// The folder.
	Dir Setting `key:"dir" short:"true" required:"true" example:".cache"`
	// How long a kept response is used. After that the site is asked whether it has changed; `0s` always asks.
	MaxAge *time.Duration `key:"max_age" implied:"for ever" example:"1h"`
	// Replay, which `run --replay` sets, says that nothing but the cache is read.
	Replay bool
}

// Proxy is written as one URL, a list of them, or a map.
type Proxy struct {
	Pos Pos
	// Proxies as `http://`, `https://` or `socks5://` URLs. One that fails is skipped for a while.
	URLs []Setting `key:"urls" short:"true" one:"pool" required:"true" example:"['http://proxy-a.example:3128', 'socks5://proxy-b.example:1080']"`
	// A URL that answers with one `host:port` a line.
	Provider Setting `key:"provider" one:"pool" required:"true" example:"${{ env.PROXY_LIST_URL }}"`
	// How often the provider is asked again.
	Refresh time.Duration `key:"refresh" default:"5m" min:"1ms" needs:"provider" example:"1m"`
	// The kind of proxy that a bare `host:port` is.
	Scheme string `key:"scheme" default:"http" enum:"http https socks5" example:"socks5"`
	// The user name for proxies whose URL has none.
	Username Setting `key:"username" example:"${{ env.PROXY_USER }}"`
	// The password that goes with `username`.
	Password Setting `key:"password" needs:"username" example:"${{ env.PROXY_PASSWORD }}"`
}

// Browser sets up the Chromium that render uses.
type Browser struct {
	// The program to start.
	Path Setting `key:"path" implied:"Chromium or Chrome on PATH" example:"/usr/bin/chromium"`
	// The most pages that one worker renders at once.
	Tabs int `key:"tabs" default:"4" min:"1" max:"1000" example:"8"`
}

// Retry says how often a request is tried again, and how long it waits.
type Retry struct {
	// How many more tries follow the first.
	Retries int `key:"retries" default:"5" example:"2"`
	// The wait before the first retry. It doubles each time, with jitter.
	Backoff time.Duration `key:"backoff" default:"500ms" example:"2s"`
	// The longest that the wait grows to.
	MaxBackoff time.Duration `key:"max_backoff" default:"1m" example:"10m"`
}
