package xmlscan

import "testing"

func TestRootFollowsAParagraphThatIsNeverClosed(t *testing.T) {
	for _, notice := range []string{"<p>Warning: x\n", "<p>Warning: <b>x</b><p>y\n<?xml version='1.0'?>"} {
		if offset, name := Root(notice + "<rss></rss>"); offset != len(notice) || name != "rss" {
			t.Errorf("after %q: got %q at %d", notice, name, offset)
		}
	}
}
