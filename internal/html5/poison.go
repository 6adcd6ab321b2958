package html5

import (
	"flag"
	"sync"

	"golang.org/x/net/html"
)

// poisoning reports whether Close spoils the trees, so that a test fails when a
// node or string was kept without being cloned. Every package's tests have it
// on. Benchmarks do not, since they measure what users run. Only a test binary has the flag.
var poisoning = sync.OnceValue(func() bool {
	bench := flag.Lookup("test.bench")
	return bench != nil && bench.Value.String() == ""
})

const poisonText = "USED-AFTER-CLOSE "

func (a *Arena) poison() {
	for _, data := range a.copies {
		for len(data) > 0 {
			data = data[copy(data, poisonText):]
		}
	}
	a.parser.nodes.fill(html.Node{Type: html.TextNode, Data: poisonText})
	a.parser.attributes.fill(html.Attribute{Key: poisonText, Val: poisonText})
}
