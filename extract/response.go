package extract

import (
	"errors"
	"fmt"
	"strings"

	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

var errUndecodable = errors.New("undecodable page")

// response decodes a body when it is first needed, and resolves the links in it.
type response struct {
	request *request.Request
	// raw is nil if no response came. url is its address, or else the request's.
	raw *web.Response
	url string
	// isDownload says that the parser saves the body, which may then be binary.
	isDownload bool
	// maxBody bounds a .gz body when it is unpacked.
	maxBody int64
	doc     *selector.Document
	// allowance is spent on all that is made from the page.
	allowance allowance
	// text is set once the body is decoded.
	text web.Text
	// newSite is what movedTo has worked out.
	newSite *string
	// referer is set once a request is made from the page.
	referer *string
}

func (r *response) decode() (_ []byte, err error) {
	if r.raw == nil {
		return nil, nil
	}
	if r.isDownload && r.raw.IsBinary() {
		return nil, fmt.Errorf("%w: the response is not text, so `body` and selectors cannot read it; use `url`, `headers` or values passed down by `with`", errUndecodable)
	}
	plain, err := r.unpacked()
	if err != nil {
		return nil, err
	}
	if r.text, err = web.Decode(plain, r.request.Encoding); errors.Is(err, web.ErrNotText) {
		return nil, fmt.Errorf("%w, so `body` and selectors cannot read it; to download it, send it to a parser with `save`", err)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", errUndecodable, err)
	}
	return r.text.UTF8, nil
}

// checkBytes refuses a value in which decoding has replaced bytes. A spec that sets `encoding` accepts that.
func (r *response) checkBytes(v any) error {
	if r.text.BadBytes == 0 || r.request.Encoding != "" || !strings.Contains(value.Text(v), "\ufffd") {
		return nil
	}
	return fmt.Errorf("it has bytes that are not %s, which the page declares; set `encoding` to the page's real one, or to %[1]s to accept \ufffd in their place", r.text.Encoding)
}

// base is what a link found at n is relative to.
func (r *response) base(n selector.Node) string {
	base := r.url
	for _, ref := range r.doc.Bases(n) {
		// A base cannot move a page between the network and the disk.
		if abs, err := web.Resolve(base, ref, r.text.Encoding); err == nil && (web.Split(abs).IsHTTP() || web.IsSaved(abs) && web.IsSaved(base)) {
			base = abs
		}
	}
	return base
}

func (r *response) resolve(link string, n selector.Node) (string, error) {
	if err := r.allowance.spend(0); err != nil {
		return "", err
	}
	// Finding the base decodes the page, which sets the encoding.
	base := r.base(n)
	// A base of usual length is left out, so that a million links fit.
	const usualLength = 256
	if err := r.allowance.spend(max(0, len(base)-usualLength)); err != nil {
		return "", err
	}
	return web.Resolve(base, link, r.text.Encoding)
}

// from describes this page to a request that is made from one of its rows.
func (r *response) from(to *route, row selector.Node, l link) request.From {
	base := r.url
	if to.fromPage {
		base = r.base(row)
	}
	if r.referer == nil {
		r.referer = new(r.request.Referer(r.raw, r.doc.ReferrerPolicy()))
	}
	referer := *r.referer
	if l.url != "" && l.node.SendsNoReferrer() {
		referer = ""
	}
	return request.From{
		Request: r.request, Referer: referer, Base: base, PageEncoding: r.text.Encoding, Link: l.url, Form: l.form, Jar: r.raw.Jar, MovedTo: r.movedTo(),
	}
}

// withURL adds the request's URL to a message. The response's may hold signed values.
func (r *response) withURL(err error) string { return fmt.Sprintf("%v (at %s)", err, r.request.URL()) }
