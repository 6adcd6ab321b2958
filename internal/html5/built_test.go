package html5

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestBuiltTreesKeepTheirShape(t *testing.T) {
	for _, body := range []string{
		`<p><div>a</div></p><a><a>b</a></a><form><form><input/></form></form>`,
		`<table><div><td>a</td></div>b<tr></tr></table><tr><td>c</td></tr><select><div><option>d</option></div></select>`,
		`<svg viewBox="0 0 1 1"><title>a</title><foreignObject><p><ul></ul></p></foreignObject></svg><br/>b`,
		`<script>a < b && "<p>"</script><textarea>&lt;b&gt;</textarea><template><li></li></template><!--c-->`,
	} {
		var arena Arena
		page := "<html><head></head><body>" + body + "</body></html>"
		root, err := arena.ParseBuilt([]byte("<!DOCTYPE html>" + page))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err := html.Render(&got, root); err != nil || got.String() != page {
			t.Errorf("got %s, %v\nwant %s", &got, err, page)
		}
		arena.Close()
	}
}
