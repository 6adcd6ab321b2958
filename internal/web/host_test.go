package web

import "testing"

func TestHostOriginAndSite(t *testing.T) {
	for _, c := range [][4]string{
		{"https://www.shop.co.uk/a@b", "www.shop.co.uk", "https://www.shop.co.uk", "shop.co.uk"},
		{"http://me:pw@a.shop.test:81/", "a.shop.test:81", "http://a.shop.test:81", "shop.test"},
		{"https://one.github.io/", "one.github.io", "https://one.github.io", "one.github.io"},
		{"http://127.0.0.1:8900/", "127.0.0.1:8900", "http://127.0.0.1:8900", "127.0.0.1"},
		{"http://[::1]:81/", "[::1]:81", "http://[::1]:81", "::1"},
		{"http://localhost/", "localhost", "http://localhost", "localhost"},
		{"file:///a/b.html", "file", "file://", "file"},
	} {
		if got := [4]string{c[0], Host(c[0]), Origin(c[0]), Site(c[0])}; got != c {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}

func TestAllow(t *testing.T) {
	for _, c := range []struct {
		entry, url     string
		allowed, named bool
	}{
		{"CDN.test", "https://cdn.test:8443/", true, true},
		{"cdn.test", "https://img.cdn.test/", true, false},
		{"cdn.test", "https://evilcdn.test/", false, false},
		{"cdn.test", "https://cdn.test@evil.test/", false, false},
		{"*.cdn.test", "https://img.cdn.test/", true, true},
		{"cdn.test:443", "https://cdn.test/", true, true},
		{"cdn.test:80", "http://cdn.test:81/", false, false},
		{"bücher.test", "http://xn--bcher-kva.test/", true, true},
		{"10.1.0.0/16", "http://10.1.2.3/", true, true},
		{"10.1.0.0/16", "http://10.2.2.3/", false, false},
		{"::1", "http://[::1]:81/", true, true},
		{"*", "http://any.test/", true, false},
		{"*", "file:///a", false, false},
	} {
		allow := []string{c.entry}
		if a, n := Allowed(allow, c.url), ExplicitlyAllowed(allow, Split(c.url)); a != c.allowed || n != c.named || CheckAllow(c.entry) != nil {
			t.Errorf("%q for %s: allowed %v, named %v, %v", c.entry, c.url, a, n, CheckAllow(c.entry))
		}
	}
	for _, entry := range []string{"", "https://cdn.test", "cdn.test/a", ".cdn.test", "a b", "cdn*.test"} {
		if CheckAllow(entry) == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}
