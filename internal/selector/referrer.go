package selector

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// ReferrerPolicy gives the content of the last <meta name="referrer"> before the page's body. It is "" if there
// is none, or if no selector has read the page as markup.
func (d *Document) ReferrerPolicy() (policy string) {
	t := d.page.markup.value
	if t == nil || t.xml {
		return ""
	}
	for n := t.root; n != nil && n.DataAtom != atom.Body; n = nextUnder(n, t.root) {
		if n.DataAtom == atom.Meta && strings.EqualFold(attribute(n, "name"), "referrer") {
			policy = strings.Clone(attribute(n, "content"))
		}
	}
	return policy
}

// SendsNoReferrer reports whether a match is a link that tells a browser not to name its page.
func (n Node) SendsNoReferrer() bool {
	if n.kind != inTree {
		return false
	}
	rel := attribute(n.node, "rel")
	return rel != "" && slices.Contains(strings.Fields(strings.ToLower(rel)), "noreferrer") || attribute(n.node, "referrerpolicy") == "no-referrer"
}
