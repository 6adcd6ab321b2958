package extract

import (
	"errors"
	"fmt"

	"crawlrun/internal/selector"
	"crawlrun/internal/web"
)

// unpacked is the response, or the file inside it if it is gzip. A download is left packed, as it is saved.
func (r *response) unpacked() (*web.Response, error) {
	if r.isDownload {
		return r.raw, nil
	}
	plain, err := r.raw.Unpacked(r.maxBody)
	if errors.Is(err, web.ErrUnpacksTooFar) {
		return nil, fmt.Errorf("%w: %w; raise http.max_body to read it", errUndecodable, err)
	}
	return plain, err
}

// Bytes and Absolute make a response the selector.Origin of its document.
func (r *response) Bytes() ([]byte, error) {
	if r.raw == nil {
		return nil, nil
	}
	plain, err := r.unpacked()
	if err != nil {
		return nil, err
	}
	return plain.Body, nil
}

func (r *response) Absolute(link string, n selector.Node) (string, error) { return r.resolve(link, n) }

// isHeaderRow reports whether the item reads a table by column=, and the row is a header of it.
func (it *item) isHeaderRow(row selector.Node) bool {
	return it.each != nil && inHeaderRow(it.fields, row)
}

func inHeaderRow(fields []*field, row selector.Node) bool {
	for _, f := range fields {
		if f.query != nil && f.query.chain.IsHeaderRow(row) || f.query == nil && inHeaderRow(f.fields, row) ||
			f.otherwise != nil && inHeaderRow([]*field{f.otherwise}, row) {
			return true
		}
	}
	return false
}
