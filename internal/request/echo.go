package request

import "crawlrun/internal/secret"

// NoteEchoes tells each of a page's requests which secrets of the page's own attempt it holds, as when a
// link repeats a signature. No process can compute these again, so they are queued and sent as the site
// gave them. They are secrets of each attempt at that request, and so pass on to any link that repeats them again.
func (b *Builder) NoteEchoes(requests []*Request, secrets []string) {
	if len(secrets) == 0 {
		return
	}
	held := secret.Finder(secrets)
	for _, r := range requests {
		r.echoes = nil // a next page begins as a copy
		r.echoes = held(string(b.encode(r)))
	}
}
