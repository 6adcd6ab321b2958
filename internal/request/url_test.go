package request

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"crawlrun/internal/value"
)

func followURL(t *testing.T, template string) func(v any) (*Request, error) {
	p := load(t, "vars: {base: 'http://books.test:81'}\nstart: [http://books.test/a/b]\nparsers: {list: {follow: [{url: '"+template+"'}]}}")
	up := p.start(nil)
	return func(v any) (*Request, error) {
		return p.follows[0].Follow(pageScope(up, values{"v": v}), p.from(up, ""))
	}
}

func TestPlaceholdersAreEncodedForTheirPlace(t *testing.T) {
	for _, c := range []struct {
		template string
		value    any
		want     string
	}{
		{"/p/${{ page.v }}", "a/b c?d#e%", "http://books.test/p/a%2Fb%20c%3Fd%23e%25"},
		{"/p/${{ page.v }}", 9007199254740993, "http://books.test/p/9007199254740993"},
		{"/p/${{ page.v }}", "%2e%2e", "http://books.test/p/%252e%252e"},
		{"?q=${{ page.v }}&x=1", "a&b=c+茶 ", "http://books.test/a/b?q=a%26b%3Dc%2B%E8%8C%B6%20&x=1"},
		{"/p?q=${{ page.v }}", "..", "http://books.test/p?q=.."},
		{"/p?q=${{ urlencode(page.v) }}&${{ urlencode({r: page.v}) }}", "a &", "http://books.test/p?q=a%20%26&r=a%20%26"},
		{"${{ page.v }}", "../c?d=1", "http://books.test/c?d=1"},
		{"${{ page.v }}&n=${{ page.v }}", "/s?a", "http://books.test/s?a&n=%2Fs%3Fa"},
		{"${{ vars.base }}${{ raw(page.v) }}", "/x/y?z", "http://books.test:81/x/y?z"},
		{"https://${{ page.v }}.books.test/", "eu.west", "https://eu.west.books.test/"},
		{"https://${{ page.v }}/x", "other.test:8443", "https://other.test:8443/x"},
		{"https://books.test:${{ page.v }}/", 8443, "https://books.test:8443/"},
		{"https://u:${{ page.v }}@books.test/", "p@/w", "https://u:p%40%2Fw@books.test/"},
		{"/v?z=1&flag&a=%252F#${{ page.v }}", "o e", "http://books.test/v?z=1&flag&a=%252F#o%20e"},
		{"/p/${{ page.v }}", "${{ env.HOME }}", "http://books.test/p/%24%7B%7B%20env.HOME%20%7D%7D"},
	} {
		r, err := followURL(t, c.template)(c.value)
		if err != nil || r.Target() != c.want {
			t.Errorf("%s with %v: got %v, %v", c.template, c.value, r, err)
		}
	}
}

func TestValuesThatWouldChangeAURLAreRefused(t *testing.T) {
	for _, c := range []struct {
		template string
		value    any
		want     string
	}{
		{"/p/${{ page.v }}/x", "..", "another path"},
		{"/p/${{ page.v }}", "", "another path"},
		{"/p/.${{ page.v }}", ".", "another path"},
		{"/${{ page.v }}/other.test", "", "read as a host"},
		{"/p/${{ page.v }}", nil, "books.yaml:3:41: in `page.v`: the value is null"},
		{"/p/${{ page.v }}", []any{1}, "cannot hold a list"},
		{"${{ page.v }}", " ", "the URL is empty"},
		{"https://${{ page.v }}.books.test/", "other.test/", "cannot be part of a host"},
		{"https://${{ page.v }}.books.test/", "other.test#", "cannot be part of a host"},
		{"https://${{ page.v }}/x", "", "cannot be part of a host"},
		{"https://books.test:${{ page.v }}/", "1@other.test", "cannot be part of a host"},
		{"https://books.test${{ page.v }}", ".other.test", "raw()"},
		{"${{ vars.base }}${{ page.v }}", "/path", "raw()"},
	} {
		_, err := followURL(t, c.template)(c.value)
		wantError(t, err, c.want)
	}
}

func TestAnyValueComesBackFromItsPlace(t *testing.T) {
	build := followURL(t, "/p/${{ page.v }}/end?q=${{ page.v }}&last=1")
	alphabet := []rune("./\\?#&=%+ \t\n@:;2eE茶'\"")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var v string
		for range 1 + random.IntN(5) {
			v += string(alphabet[random.IntN(len(alphabet))])
		}
		r, err := build(v)
		if v == "." || v == ".." {
			wantError(t, err, "another path")
			continue
		}
		if err != nil {
			t.Fatal(err)
		}
		u, _ := url.Parse(r.Target())
		if u.Host != "books.test" || u.Path != "/p/"+v+"/end" || strings.Count(u.EscapedPath(), "/") != 3 || u.Query().Get("q") != v || len(u.Query()) != 2 {
			t.Fatalf("%q gave %s", v, u)
		}
	}
}

func TestOnlyTheSpecNamesFiles(t *testing.T) {
	p := load(t, "vars: {dir: ../old}\nstart: [{url: [./site/a b.html, site/b, c.html, '${{ vars.dir }}/d.html']}]")
	requests, _ := p.starts.Requests(0, nil, value.Run{})
	for i, path := range []string{"/specs/site/a%20b.html", "/specs/site/b", "/specs/c.html", "/old/d.html"} {
		want(t, "url", p.send(requests[i]).URL, "file://"+path)
		want(t, "host", requests[i].Host(), "file")
	}
	want(t, "a saved page's link", p.follow(0, requests[0], "file:///specs/site/e.html", nil).Start, requests[0].Target())

	rows := load(t, "start: [{file: seeds.csv}]")
	for _, url := range []string{"file:///specs/c.html", "FILE:/specs/c.html", "./c.html", "/specs/c.html"} {
		if _, err := rows.starts.Requests(0, values{"url": url}, value.Run{}); err == nil {
			t.Errorf("a row named %s", url)
		}
	}
	for _, link := range []string{"file:///specs/c.html", "mailto:a@books.test"} {
		if _, err := followURL(t, "${{ page.v }}")(link); !errors.Is(err, ErrScheme) {
			t.Errorf("%s from the network: %v", link, err)
		}
	}
}
