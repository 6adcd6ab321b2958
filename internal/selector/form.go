package selector

import (
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/web"
)

var (
	options        = cascadia.MustCompile("option")
	disabledOption = cascadia.MustCompile("[disabled], optgroup[disabled] > *")
	selectedOption = cascadia.MustCompile("[selected]")
)

// Form gives what a browser would send for a form, or for the controls under any
// other match, leaving out buttons. A name that is sent more than once has a list.
func (n Node) Form() (map[string]any, error) {
	t, at, err := n.treeStart(false)
	if t == nil {
		return nil, err
	}
	var controls []ref
	if at.node.DataAtom == atom.Form {
		controls = n.doc.controlsOf(t, t.controlBehind(at.node))
	} else {
		controls = controlsUnder.candidates(t, at)
	}
	form := map[string]any{}
	var entries []web.FormEntry
	for _, control := range controls {
		entries = t.appendEntries(entries, control.node)
	}
	for _, e := range entries {
		switch earlier := form[e.Name].(type) {
		case nil:
			form[e.Name] = e.Value
		case []any:
			form[e.Name] = append(earlier, e.Value)
		default:
			form[e.Name] = []any{earlier, e.Value}
		}
	}
	return form, nil
}

// appendEntries adds what a control sends, unless it is a button.
func (t *tree) appendEntries(entries []web.FormEntry, control *html.Node) []web.FormEntry {
	name := strings.Clone(htmlquery.SelectAttr(control, "name"))
	switch {
	case name == "" || control.Data == "button" || isDisabled(control):
		return entries
	case control.Data == "input" && strings.EqualFold(htmlquery.SelectAttr(control, "type"), "file"):
		return append(entries, web.FormEntry{Name: name, IsFile: true})
	}
	for _, value := range t.controlValues(goquery.NewDocumentFromNode(control).Selection) {
		entries = append(entries, web.FormEntry{Name: name, Value: strings.Clone(value)})
	}
	return entries
}

func isControl(n *html.Node) bool {
	return n.Type == html.ElementNode && (n.Data == "input" || n.Data == "select" || n.Data == "textarea" || n.Data == "button")
}

var (
	controlsUnder = &step{axis: descendant, test: func(_ *tree, r ref) bool { return r.attr == 0 && isControl(r.node) }}
	formsUnder    = &step{axis: descendant, test: func(_ *tree, r ref) bool { return r.node.DataAtom == atom.Form }}
)

// controlsOf lists a form's controls.
func (d *Document) controlsOf(t *tree, form *html.Node) []ref {
	if _, ok := t.formControls[form]; !ok {
		d.assignControls(t, form)
	}
	return t.formControls[form]
}

// ownerOf gives a control's form, or nil.
func (d *Document) ownerOf(t *tree, control *html.Node) *html.Node {
	if _, ok := t.formOwners[control]; !ok {
		d.assignControls(t, control)
	}
	return t.formOwners[control]
}

// assignControls finds the form of each control in the page, or the template, that top is in. A control
// belongs to the form that its form attribute names, else to the one whose tags it was written between, which bad
// nesting may have closed early, else to the one around it.
func (d *Document) assignControls(t *tree, top *html.Node) {
	for top.Parent != nil && !isInert(top) {
		top = top.Parent
	}
	byID := map[string]*html.Node{}
	for _, f := range slices.Backward(formsUnder.candidates(t, ref{node: top})) {
		byID[htmlquery.SelectAttr(f.node, "id")] = f.node
		put(&t.formControls, f.node, nil)
	}
	for _, control := range controlsUnder.candidates(t, ref{node: top}) {
		owner := d.arena.FormOf(control.node)
		for above := control.node; owner == nil && above != nil; above = above.Parent {
			if above.DataAtom == atom.Form {
				owner = above
			}
		}
		if id := htmlquery.SelectAttr(control.node, "form"); id != "" {
			owner = byID[id]
		}
		put(&t.formControls, owner, append(t.formControls[owner], control))
		put(&t.formOwners, control.node, owner)
	}
}

// isDisabled also looks for a disabled fieldset, which spares what is in its first legend.
func isDisabled(control *html.Node) bool {
	for n := control; n.Parent != nil; n = n.Parent {
		if n.Parent.DataAtom == atom.Fieldset && htmlquery.ExistsAttr(n.Parent, "disabled") && !isFirstLegend(n) {
			return true
		}
	}
	return htmlquery.ExistsAttr(control, "disabled")
}

func isFirstLegend(n *html.Node) bool {
	if n.DataAtom != atom.Legend {
		return false
	}
	for n = n.PrevSibling; n != nil && n.DataAtom != atom.Legend; {
		n = n.PrevSibling
	}
	return n == nil
}

func (t *tree) controlValues(control *goquery.Selection) []string {
	switch goquery.NodeName(control) {
	case "textarea":
		return []string{control.Text()}
	case "select":
		all := control.FindMatcher(options)
		chosen := all.FilterMatcher(selectedOption)
		if _, multiple := control.Attr("multiple"); !multiple {
			// A drop-down always shows an option. A list box need not.
			if chosen = chosen.Last(); chosen.Length() == 0 && number(control.AttrOr("size", "")) <= 1 {
				chosen = all.NotMatcher(disabledOption).First()
			}
		}
		return chosen.NotMatcher(disabledOption).Map(func(_ int, option *goquery.Selection) string {
			return option.AttrOr("value", t.text(ref{node: option.Get(0)}))
		})
	}
	switch strings.ToLower(control.AttrOr("type", "")) {
	case "submit", "button", "image", "reset":
		return nil
	case "checkbox", "radio":
		if _, checked := control.Attr("checked"); !checked {
			return nil
		}
		return []string{control.AttrOr("value", "on")}
	}
	return []string{control.AttrOr("value", "")}
}
