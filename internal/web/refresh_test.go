package web

import (
	"net/http"
	"testing"
	"time"
)

func TestRefresh(t *testing.T) {
	const meta = `<meta http-equiv=refresh content="0;url=b">`
	for _, c := range []struct{ header, body, want string }{
		{"", meta, "/x/b"},
		{"", `<META CONTENT="0.0, URL = '/b?c=1&amp;d=2' " HTTP-EQUIV = "REFRESH">`, "/b?c=1&d=2"},
		{"", `<base href=/y/><body><meta http-equiv="Refresh" content="0; b#top">`, "/y/b"},
		{"0; url=/b", "", "/b"},
		{"30; url=/b", "", ""},
		{"", `<meta http-equiv=refresh content="05;url=b">`, ""},
		{"", `<meta http-equiv=refresh content="0">`, ""},
		{"", `<meta http-equiv=refresh content="0;url=a#top">`, ""},
		{"", `<meta http-equiv=refresh content="0;url=shop://open">`, ""},
		{"", `<meta http-equiv=refresh content="0;url=file:///b">`, ""},
		{"", "<noscript>" + meta + "</noscript><!--" + meta + "--><script>'" + meta + "'</script><template>" + meta + "</template>", ""},
	} {
		r := Response{URL: "http://a.example/x/a", Status: 200, Header: http.Header{"Content-Type": {"text/html"}, "Refresh": {c.header}}, Body: []byte(c.body)}
		if got := Split(r.Refresh("")).Target; got != c.want {
			t.Errorf("%s%s: got %q, want %q", c.header, c.body, got, c.want)
		}
	}
}

func TestTwinsShareCookies(t *testing.T) {
	now := time.Now()
	jar := Jar{}.Set("http://a.example/", []string{"id=1", "lang=de"}, now).Set("http://www.a.example/", []string{"id=2"}, now)
	jar = jar.Set("http://www.github.io/", []string{"id=3"}, now)
	for url, want := range map[string]string{
		"http://a.example/": "id=2; lang=de", "http://www.a.example/": "id=2; lang=de", "http://cdn.a.example/": "", "http://github.io/": "",
	} {
		if got := jar.Header(url, nil, now); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
