package extract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestARedirectedChainCannotGoRoundForEver(t *testing.T) {
	c := begin(t, "parsers: {p: {items: {i: {each: li, fields: {n: .}}}, next: {url: '/${{ pageno + 1 }}', max: 3000}}}")
	for {
		n := c.at.PageNo
		if n > 300 {
			n = 300 + (n-300)%400
		}
		in := c.input(http.StatusOK, fmt.Sprint("<li>", n))
		in.Response.URL += "/"
		r := c.Parse(in)
		if len(r.Follow) == 0 {
			expect(t, "the end", describe(r), "fail [endless paging] ...twice...")
			return
		}
		c.goTo(r.Follow[0])
	}
}

func TestABareRowNameIsNoSelector(t *testing.T) {
	for field, refused := range map[string]bool{"rowno": true, "rowkey": true, "rowno + 1": true, "css=rowno": false, "rownote": false} {
		_, diags := load("parsers: {p: {items: {i: {each: li, fields: {r: " + field + "}}}}}")
		if said := fmt.Sprint(diags.List); diags.Failed() != refused || refused && !strings.Contains(said, "expr: "+field) {
			t.Errorf("%s: %s", field, said)
		}
	}
}
