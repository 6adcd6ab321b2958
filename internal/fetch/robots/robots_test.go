package robots

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestAllows(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct{ name, file, allowed, forbidden string }{
		{"byte order mark", "\uFEFF" + all + "Disallow: /a", "/b /A", "/a /ab"},
		{"only the root", all + "Disallow: /\nAllow: /$", "/ /robots.txt", "/a /?x"},
		{"a tie", all + "Disallow: /a\nAllow: /a\nAllow: /b*\nDisallow: /bc", "/a /bc", ""},
		{"longest wins", all + "Allow: /a\nDisallow: /a/b", "/a/c", "/a/b"},
		{"odd delay", all + "Crawl-delay: 10s\nCrawl-delay: soon\nDisallow: /a", "/b", "/a"},
		{"empty rule", all + "Disallow:", "/ /a", ""},
		{"wildcards", all + "Disallow: /*.pdf$\nDisallow: /*?*sort=\nDisallow: /a$b", "/a.pdf?x /sort= /a", "/x/a.pdf /l?p=1&sort=2 /a$b"},
		{"escapes", all + "Disallow: /茶\nDisallow: /%7euser\nDisallow: /a%2fb\nDisallow: /x%2A", "/a/b /xy", "/%E8%8C%B6 /%e8%8c%b6 /~user /a%2Fb /x*"},
		{"our group, merged", "User-agent: CrawlRun/2\nDisallow: /a\n" + all + "Disallow: /\nUser-agent: crawlrun\nDisallow: /b", "/c", "/a /b"},
		{"our empty group", all + "Disallow: /\nUser-agent: crawlrun\nDisallow:", "/a", ""},
		{"first token wins", "User-agent: crawlrun\nDisallow: /a\nUser-agent: mybot\nDisallow: /b", "/a", "/b"},
		{"other names", "User-agent: crawl\nUser-agent: crawlrunner\nDisallow: /", "/a", ""},
		{"shared group", all + "\nSitemap: http://a.test/s\nUser-agent: other\n\nDisallow: /a", "/b", "/a"},
		{"rule before any group", "Disallow: /a\n" + all + "Disallow: /b", "/a", "/b"},
		{"untidy", " user-AGENT : * # all\rDISALLOW :/a#why\r\nDisallow /b", "/c", "/a /b"},
		{"cut at the limit", all + "Disallow: /a\n#" + strings.Repeat("x", MaxSize-40) + "\nDisallow: /beyond", "/b /beyond", "/a"},
	} {
		rules := Parse([]byte(c.file), []string{"mybot", "crawlrun"})
		for want, targets := range map[bool]string{true: c.allowed, false: c.forbidden} {
			for target := range strings.FieldsSeq(targets) {
				if rules.Allows(target) != want {
					t.Errorf("%s: Allows(%q) is not %v", c.name, target, want)
				}
			}
		}
	}
}

func TestDelay(t *testing.T) {
	for value, want := range map[string]time.Duration{"2": 2 * time.Second, "0.5": 500 * time.Millisecond, "10s": 10 * time.Second, "-1": 0, "NaN": 0, "1e30": maxDelay} {
		file := "User-agent: other\nCrawl-delay: 99\nUser-agent: *\nCrawl-delay: " + value
		if got := Parse([]byte(file), nil).Delay; got != want {
			t.Errorf("%s gives %s, want %s", value, got, want)
		}
	}
}

func TestPatternsAgreeWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	text := func(alphabet string) string {
		out := []byte("/")
		for range r.IntN(7) {
			out = append(out, alphabet[r.IntN(len(alphabet))])
		}
		return string(out)
	}
	for range 5000 {
		pattern, target := text("ab*")+"$"[:r.IntN(2)], text("ab")
		matches := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*")).MatchString(target)
		if Parse([]byte("User-agent: *\nDisallow: "+pattern), nil).Allows(target) == matches {
			t.Fatalf("%q against %q: want a match = %v", pattern, target, matches)
		}
	}
}
