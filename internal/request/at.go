package request

import "crawlrun/internal/eval"

// At gives the same request for another absolute URL. It keeps the entries of
// its query that the URL does not name, and any signature.
func (r *Request) At(abs string) (*Request, error) {
	moved := new(*r)
	moved.address, moved.urlParts, moved.query = abs, nil, keepUnlessNamed(r.query, abs)
	w, err := moved.compose(new(eval.Scope), newSketch(r.globals))
	moved.target, moved.Start = w.url, startOf(abs)
	return moved, err
}
