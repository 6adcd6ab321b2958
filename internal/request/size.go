package request

import "crawlrun/internal/value"

// Size estimates the bytes that the request takes in the queue, where it shares nothing with its neighbours.
func (r *Request) Size() int {
	size := len(r.target) + len(r.referer) + value.Size(r.Task) + value.Size(r.Parent) +
		piecesSize(r.urlParts) + piecesSize(r.query) + piecesSize(r.headers) + piecesSize(r.body)
	for i := range r.Jar {
		size += len(r.Jar[i].Name) + len(r.Jar[i].Value) + len(r.Jar[i].Path)
	}
	return size
}

func piecesSize(pieces []piece) (size int) {
	for i := range pieces {
		p := &pieces[i]
		size += len(p.name) + value.Size(p.value) + value.Size(p.captured) + piecesSize(p.inner)
	}
	return size
}
