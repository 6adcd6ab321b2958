package extract

import (
	"slices"

	"crawlrun/internal/eval"
)

// parentReads lists the members of `parent` that something reads. An empty name is the whole of it.
type parentReads []string

func (p *parentReads) note(r eval.Read) {
	if r.Name == eval.NameParent {
		*p = append(*p, r.Member)
	}
}

// readLater gives, for each parser, the `with` values that it reads, or hands on unchanged
// to a parser that does. A value that a follow sets anew is not handed on.
func (g *graph) readLater(reads map[string][]string) map[string][]string {
	needed := map[string][]string{}
	for parser, names := range reads {
		if slices.Contains(names, "") {
			names = g.passedTo(parser)
		}
		needed[parser] = distinct(slices.Clone(names))
	}
	for grew := true; grew; {
		grew = false
		for from, edges := range g.edges {
			for _, e := range edges {
				for _, name := range needed[e.to] {
					if !slices.Contains(e.with, name) && !slices.Contains(needed[from], name) {
						needed[from], grew = append(needed[from], name), true
					}
				}
			}
		}
	}
	return needed
}
