package fetch

import (
	"strings"
	"testing"
)

func TestASitemapHasItsOwnLimit(t *testing.T) {
	large := strings.Repeat("x", 2<<20)
	s := serve(t, routes{"/large": reply(200, large), "/huge": reply(200, "", "Content-Length", "99999999")})
	c, fits, huge := newClient(t), get(s.URL+"/large"), get(s.URL+"/huge")
	wantError(t, c, fits, Refused, "max_body")
	fits.IsSitemap, huge.IsSitemap = true, true
	wantBody(t, c, fits, large)
	wantError(t, c, huge, Refused, "sitemap too large", "64 MB")
}
