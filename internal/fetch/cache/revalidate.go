package cache

import (
	"net/http"
	"slices"

	"crawlrun/internal/web"
)

// Validator gives what a request sends to ask whether its stale entry still holds, or nil if it
// cannot ask. A rendered page cannot: its scripts may bring new data into the same document.
func (c *Cache) Validator(e Entry, req *web.Request) *web.Validator {
	// A spec that sets a condition itself has rules for the 304.
	ownCondition := req.Header.Get("If-None-Match") != "" || req.Header.Get("If-Modified-Since") != ""
	if e.State != Stale || req.Render != nil || ownCondition {
		return nil
	}
	kept := c.Load(e, req)
	if kept == nil || kept.Status != http.StatusOK {
		return nil
	}
	// A date has only whole seconds, so it is sent only for want of an ETag.
	if etag := kept.Header.Get("ETag"); etag != "" {
		return &web.Validator{URL: kept.URL, Header: "If-None-Match", Value: etag}
	}
	if date := kept.Header.Get("Last-Modified"); date != "" {
		return &web.Validator{URL: kept.URL, Header: "If-Modified-Since", Value: date}
	}
	return nil
}

// bodyHeaders describe the kept body, whatever a 304 says of its own.
var bodyHeaders = []string{"Content-Type", "Content-Length", "Content-Encoding"}

// Confirmed gives the entry's response, with the headers and cookies of the 304
// that confirmed it. It gives nil if the entry has gone meanwhile.
func (c *Cache) Confirmed(e Entry, req *web.Request, notModified *web.Response) *web.Response {
	kept := c.Load(e, req)
	if kept == nil {
		return nil
	}
	for name, values := range notModified.Header {
		if !slices.Contains(bodyHeaders, name) {
			kept.Header[name] = values
		}
	}
	resp := *notModified
	resp.Status, resp.Header, resp.Body, resp.Unchanged = kept.Status, kept.Header, kept.Body, true
	return &resp
}
