package fetch

import (
	"testing"

	"crawlrun/internal/web"
)

func TestRenderedPageIsWhole(t *testing.T) {
	c := newClient(t, withChromium(t))
	s := serve(t, routes{
		"/shadow": htmlPage(`<x-card><i slot=t>Tern</i>unseen</x-card><script>
			const root = document.querySelector("x-card").attachShadow({mode: "open"});
			root.innerHTML = "<h2><slot name=t></slot> &lt;1</h2><slot name=none>spare</slot><x-price></x-price><button>more</button>";
			root.querySelector("button").onclick = () => { root.querySelector("x-price").attachShadow({mode: "open"}).innerHTML = "<b>9</b>" };
			</script>`),
		"/data": htmlPage(`<script>fetch("/busy")</script>`), "/script": htmlPage(`<script src=/busy></script>`), "/busy": reply(503, ""),
		"/fine": htmlPage(`<p>here<script>fetch("/gone")</script>`), "/gone": reply(404, ""),
	})
	wantHolds(t, mustDo(t, c, rendered(get(s.URL+"/shadow"), "b", web.RenderStep{Click: "button"})),
		`<x-card><h2><i slot="t">Tern</i> &lt;1</h2>spare<x-price><b>9</b></x-price><button>more</button></x-card>`)
	for _, path := range []string{"/data", "/script"} {
		wantError(t, c, rendered(get(s.URL+path), ""), Broken, "render failed", "status 503")
	}
	wantHolds(t, mustDo(t, c, rendered(get(s.URL+"/fine"), "")), "here")
}
