package fetch

import (
	"net/http"
	"os"

	"crawlrun/internal/web"
)

// maxStub is how much of a spooled page is searched for a refresh.
const maxStub = 64 << 10

// refreshOf gives the URL that a response refreshes to at once, or "".
func refreshOf(req *web.Request, resp *web.Response) string {
	if resp.Spooled == "" || !resp.MayBeHTML() {
		return resp.Refresh(req.Encoding)
	}
	f, err := os.Open(resp.Spooled)
	if err != nil {
		return "" // the fault comes up again when the file is kept
	}
	defer f.Close()
	start := *resp
	start.Body = make([]byte, maxStub)
	n, _ := f.ReadAt(start.Body, 0) // the file may be shorter
	start.Body = start.Body[:n]
	return start.Refresh(req.Encoding)
}

// refreshHop is the request that a refresh makes, which is always a GET.
func refreshHop(abs string) *hop { return &hop{method: http.MethodGet, url: abs, to: web.Split(abs)} }

// followSaved reads a saved page, and follows its refreshes to other saved pages, as in a mirror's index.html.
func (c *Client) followSaved(req *web.Request) (*web.Response, error) {
	at := *req
	for range maxRedirects {
		resp, err := c.readSaved(&at)
		if err != nil {
			return nil, err
		}
		if at.URL = refreshOf(req, resp); at.URL == "" {
			return resp, nil
		}
		if c.Release(resp); !web.IsSaved(at.URL) {
			return nil, fail(Refused, reasonBadRedirect, "the saved page only redirects to %s; save the page that it leads to", web.Host(at.URL))
		}
	}
	return nil, fail(Refused, reasonLoop, "the saved pages redirect in a loop: still no page after %d redirects", maxRedirects)
}
