package selector

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/htmlquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"crawlrun/internal/web"
)

// Submission gives the form that a browser would send if the match were clicked or, for a form or a text field,
// if Enter were pressed. It is nil if that sends nothing, as with a disabled button. No script is run.
func (n Node) Submission() (*web.Form, error) {
	t, at, err := n.treeStart(false)
	if t == nil {
		return nil, err
	}
	e := t.controlBehind(triggerIn(at.node))
	if e == nil || isSwitchedOff(e) {
		return nil, nil
	}
	click := readClick(e)
	if href := attribute(e, "href"); e.DataAtom == atom.A && !click.hasScript && !click.isPostback {
		if href == "" || href[0] == '#' || hasScheme(href, "javascript:") {
			return nil, nil
		}
		return nil, errors.New("this is a plain link, which sends no form; use `select`")
	}
	form := n.doc.formOf(t, e, click.isPostback)
	if form == nil {
		return nil, fmt.Errorf("this <%s> belongs to no form; select the form, or a button in it", e.Data)
	}
	state := n.doc.stateOf(t, form)
	sent := &web.Form{Entries: state.entries}
	button := form
	switch {
	case click.isPostback:
		sent.Entries = withEntry(withEntry(sent.Entries, web.EventTarget, click.target), "__EVENTARGUMENT", click.argument)
	case isSubmitButton(e):
		button = e
	case !click.hasScript || e == form:
		button = cmp.Or(state.firstButton, form)
		sent.Buttons = state.buttons
	}
	if button != form {
		sent.Clicked = entriesOfButton(button)
		sent.ClickedAt = state.places[button]
	}
	setting := func(name string) string {
		if own, ok := lookUpAttribute(button, "form"+name); ok && button != form {
			return strings.Clone(strings.TrimSpace(own))
		}
		return strings.Clone(attribute(form, name))
	}
	sent.Action, sent.IsPost = cmp.Or(click.action, setting("action")), strings.EqualFold(setting("method"), "post")
	sent.Type, sent.Charset = strings.ToLower(setting("enctype")), strings.Clone(attribute(form, "accept-charset"))
	return sent, nil
}

// triggerIn gives top if it is a form, a control or a link, and else the first form, button or link in it.
func triggerIn(top *html.Node) *html.Node {
	for e := top; e != nil; e = nextUnder(e, top) {
		if e.DataAtom == atom.Form || e.DataAtom == atom.A || isSubmitButton(e) || e == top && isControl(e) || readClick(e).isPostback {
			return e
		}
	}
	return nil
}

func isSubmitButton(e *html.Node) bool {
	kind := strings.ToLower(attribute(e, "type"))
	return e.DataAtom == atom.Input && (kind == "submit" || kind == "image") || e.DataAtom == atom.Button && kind != "button" && kind != "reset"
}

// isSwitchedOff also knows how pagers mark a link that cannot be clicked.
func isSwitchedOff(e *html.Node) bool {
	classes := strings.Fields(attribute(e, "class"))
	return isDisabled(e) || e.DataAtom == atom.A &&
		(attribute(e, "aria-disabled") == "true" || slices.Contains(classes, "disabled") || slices.Contains(classes, "aspNetDisabled"))
}

// click is what an element's scripts say that it does.
type click struct {
	hasScript, isPostback bool
	// These are ASP.NET's: the control that posts back, its argument, and another page to post to.
	target, argument, action string
}

const scriptText = `\s*(?:\\?'((?:[^'\\]|\\[^'])*)\\?'|"((?:[^"\\]|\\.)*)")\s*`

var (
	plainPostback = regexp.MustCompile(`__doPostBack\(` + scriptText + `,` + scriptText)
	// The arguments after the first two are validation, its group, the action, trackFocus and clientSubmit.
	postbackOptions = regexp.MustCompile(`WebForm_PostBackOptions\(` + scriptText + `,` + scriptText + `,[^,]*,[^,]*,` + scriptText + `,[^,]*,\s*(\w+)`)
	idleScript      = regexp.MustCompile(`^\s*(?:void\s*\(?\s*0?\s*\)?|return\s+false)?\s*;?\s*$`)
)

func readClick(e *html.Node) (c click) {
	for _, a := range e.Attr {
		script := a.Val
		switch {
		case a.Key == "href" && hasScheme(script, "javascript:"):
			script = strings.TrimSpace(script)[len("javascript:"):]
			if decoded, err := url.PathUnescape(script); err == nil {
				script = decoded
			}
		case a.Key != "onclick" && a.Key != "onchange":
			continue
		}
		c.hasScript = c.hasScript || !idleScript.MatchString(script)
		m := plainPostback.FindStringSubmatch(script)
		c.isPostback = c.isPostback || m != nil
		if m == nil {
			if m = postbackOptions.FindStringSubmatch(script); m == nil {
				continue
			}
			c.action, c.isPostback = scriptString(m[5]+m[6]), m[7] == "true"
		}
		c.target, c.argument = scriptString(m[1]+m[2]), scriptString(m[3]+m[4])
	}
	return c
}

// scriptString undoes the escapes of a JavaScript string, if they are those that Go has too.
func scriptString(text string) string {
	if plain, err := strconv.Unquote(`"` + text + `"`); err == nil {
		text = plain
	}
	return strings.Clone(text)
}

// formOf gives the form that an element sends, or nil. A postback from outside any form sends ASP.NET's.
func (d *Document) formOf(t *tree, e *html.Node, isPostback bool) *html.Node {
	if isControl(e) {
		if owner := d.ownerOf(t, e); owner != nil {
			return owner
		}
	} else if around := closest(e, atom.Form); around != nil {
		return t.controlBehind(around)
	}
	for _, form := range t.index(formsUnder, descendant, t.root, formsUnder.test) {
		if isPostback && slices.ContainsFunc(d.stateOf(t, form.node).entries, isPostbackState) {
			return form.node
		}
	}
	return nil
}

func isPostbackState(e web.FormEntry) bool {
	return e.Name == "__VIEWSTATE" || e.Name == web.EventTarget
}

// formState is what a form holds. It is read once, though each row of a table may have a button.
type formState struct {
	entries     []web.FormEntry
	firstButton *html.Node
	// buttons has their names, and places says before which of the entries each one stands.
	buttons []string
	places  map[*html.Node]int
}

func (d *Document) stateOf(t *tree, form *html.Node) *formState {
	if s := t.formStates[form]; s != nil {
		return s
	}
	s := new(formState)
	for _, control := range d.controlsOf(t, form) {
		if e := control.node; !isSubmitButton(e) {
			s.entries = t.appendEntries(s.entries, e)
		} else if !isDisabled(e) {
			s.firstButton, s.buttons = cmp.Or(s.firstButton, e), append(s.buttons, strings.Clone(htmlquery.SelectAttr(e, "name")))
			put(&s.places, e, len(s.entries))
		}
	}
	put(&t.formStates, form, s)
	return s
}

func entriesOfButton(e *html.Node) []web.FormEntry {
	name := strings.Clone(htmlquery.SelectAttr(e, "name"))
	text, hasValue := lookUpAttribute(e, "value")
	switch {
	case strings.EqualFold(attribute(e, "type"), "image"):
		if name != "" {
			name += "."
		}
		return []web.FormEntry{{Name: name + "x", Value: "1"}, {Name: name + "y", Value: "1"}}
	case name == "":
		return nil
	case !hasValue && e.DataAtom == atom.Input:
		text = "Submit"
	}
	return []web.FormEntry{{Name: name, Value: strings.Clone(text)}}
}

// withEntry gives a copy of entries in which a name has the value.
func withEntry(entries []web.FormEntry, name, value string) []web.FormEntry {
	entries = slices.Clone(entries)
	i := slices.IndexFunc(entries, func(e web.FormEntry) bool { return e.Name == name })
	if i < 0 {
		return append(entries, web.FormEntry{Name: name, Value: value})
	}
	entries[i].Value = value
	return entries
}
