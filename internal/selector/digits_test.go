package selector

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestDigitsFromTwoElementsStayApart(t *testing.T) {
	for markup, want := range map[string]string{
		`$<span>18</span><span>45</span>`:        "$18 45",
		`18<span class=cents>45</span>`:          "18 45",
		`<span>18</span>45`:                      "18 45",
		`<b>18</b><b>45</b>`:                     "18 45",
		`18<span><b>45</b></span>`:               "18 45",
		`12<sup>99</sup>`:                        "12 99",
		`<b>18</b>45 €`:                          "18 45 €",
		`18<em>45</em> €`:                        "18 45 €",
		`$<b>18</b>45`:                           "$18 45",
		`<span>18</span><i></i><small>4</small>`: "18 4",
		`978<mark>03</mark>06 <b>20</b>26`:       "9780306 2026",
		`1<wbr>234<!-- -->5`:                     "12345",
		`<span>18</span>.<span>45</span>`:        "18.45",
		`<span>A</span><span>4</span>`:           "A4",
	} {
		root, err := html.Parse(strings.NewReader(markup))
		if err != nil {
			t.Fatal(err)
		}
		if got := new(tree).text(ref{node: root}); got != want {
			t.Errorf("%s gave %q, want %q", markup, got, want)
		}
	}
}
