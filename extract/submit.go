package extract

import (
	"fmt"

	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// compileSubmit gives nil if the request has no `submit`.
func (c *compiler) compileSubmit(src schema.Chain, request schema.Request, at keyContext) *query {
	at.owner += " (submit)"
	q := c.compileQuery(src, at)
	switch {
	case q == nil:
	case request.JSON != nil || request.Body.IsSet():
		c.diags.Errorf(src[0].Pos, "`submit` sends a form, so it cannot go with `json` or `body`; change the form's values with `form`")
	case q.chain[len(q.chain)-1].JSON || q.chain[len(q.chain)-1].Regex:
		c.diags.Errorf(src[len(src)-1].Pos, "`submit` needs a form, a button or a postback link; select it with CSS or XPath")
	}
	return q
}

// submission gives the link that a match of `submit` stands for. Its form is nil if the match sends none, and
// its url is empty if the action is no URL.
func (r *response) submission(q *query, n selector.Node) (link, error) {
	form, err := n.Submission()
	if err != nil {
		return link{}, &failure{reason: "no form", noRetry: true, err: fmt.Errorf("%s (%s): %s: %w", q.owner, line(q.src[0].Pos), q, err)}
	}
	l := link{url: r.url, node: n, form: form}
	if form != nil && form.Action != "" {
		l.url, _ = r.resolve(form.Action, n) // the caller reports a bad link
	}
	return l, nil
}

// submissions gives a link for each match that sends a form, or for the first that does.
func submissions(q *query, c *cursor, r *response, onlyFirst bool) (links []link, _ error) {
	nodes, err := c.all(q)
	for i := 0; i < len(nodes) && err == nil && (!onlyFirst || len(links) == 0); i++ {
		var l link
		if l, err = r.submission(q, nodes[i]); l.form != nil {
			links = append(links, l)
		}
	}
	return links, err
}

// forms gives the forms that a follow sends from the current row.
func (r *follower) forms(f *follow) (links []link, _ error) {
	all, err := submissions(f.submit, r.cursor, r.response, false)
	for _, l := range all {
		if l.url == "" {
			r.out.leaveOut(l.form.Action, badLink)
		} else if r.matches(f, l.url) {
			links = append(links, l)
		}
	}
	if fingerprint := &r.out.fingerprint; len(links) > 0 && fingerprint.enabled && !r.addedPageText {
		// The buttons are the same on every page of a list, and a form's tokens differ even when the page is.
		text, _ := r.response.doc.Root().Text() // the forms were read, so it has no error
		fingerprint.add(text)
		r.addedPageText = true
	}
	r.out.found = r.out.found || len(links) > 0
	return links, err
}
