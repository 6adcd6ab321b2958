package web

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestRefererFollowsTheBrowsersPolicy(t *testing.T) {
	const page = "https://tides.example/a?b=1"
	for _, c := range [][3]string{
		{page + "#c", "https://tides.example/x", page},
		{"https://me:pw@tides.example/a?b=1#c", "https://tides.example/x", page},
		{page, "https://cdn.tides.example/x", "https://tides.example/"},
		{page, "https://tides.example:8443/x", "https://tides.example/"},
		{page, "http://tides.example/x", ""},
		{page + strings.Repeat("1", maxReferer), page, "https://tides.example/"},
		{"file:///pages/a.html", page, ""},
		{"", page, ""},
	} {
		if got := Referer(c[0], c[1]); got != c[2] {
			t.Errorf("from %.60s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
	for policy, want := range map[string]string{"": page, "no-referrer": "", "no-referrer, strict-origin": "https://tides.example/"} {
		if got := (&Response{URL: page, Header: http.Header{"Referrer-Policy": {policy}}}).Referer(""); got != want {
			t.Errorf("under %q: got %q, want %q", policy, got, want)
		}
	}
}

func TestCookieDates(t *testing.T) {
	now := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	expiry := func(attribute string) time.Time {
		return Jar{}.Set("http://tides.example/", []string{"a=1; " + attribute}, now)[0].Expires
	}
	for _, date := range []string{
		"=Wed, 05 Mar 2031 04:05:06 GMT", "=Wed, 5 Mar 2031 4:5:6 GMT", "=Wednesday, 05-Mar-31 04:05:06 GMT", "=Wed Mar  5 04:05:06 2031",
		"=5th MARCH 2031 04:05:06 +0100", " = Wed, 05/Mar/2031\t04:05:06 PST", `="Wed, 05 Mar 2031 04:05:06 GMT"`,
	} {
		if got := expiry("Expires" + date); !got.Equal(time.Date(2031, 3, 5, 4, 5, 6, 0, time.UTC)) {
			t.Errorf("%s gives %v", date, got)
		}
	}
	for _, date := range []string{"0", "31 Feb 2031 00:00:00", "5 Mar 2031", "5 Mar 1600 00:00:00", "5 Mar 2031 24:00:00"} {
		if got := expiry("Expires=" + date); !got.IsZero() {
			t.Errorf("%s gives %v", date, got)
		}
	}
}
