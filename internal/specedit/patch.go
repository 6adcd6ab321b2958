package specedit

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// A patcher collects the splices that turn a source's text into that of another tree.
type patcher struct {
	*source
	splices []splice
}

// A splice replaces the bytes from one offset up to another. Its text has \n for line ends.
type splice struct {
	from, to int
	text     string
}

// patched gives the text of root, which is s.root with some changes.
func (s *source) patched(root *yaml.Node) string {
	p := &patcher{source: s}
	p.members(s.root, root)
	slices.SortStableFunc(p.splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, sp := range p.splices {
		out.WriteString(s.text[done:max(done, sp.from)])
		out.WriteString(strings.ReplaceAll(sp.text, "\n", s.lineBreak()))
		done = max(done, sp.to)
	}
	return out.String() + s.text[done:]
}

func (p *patcher) replace(from, to int, text string) {
	p.splices = append(p.splices, splice{from, to, text})
}

// entries cuts a map into pairs, and a list into single members.
func entries(n *yaml.Node) [][]*yaml.Node {
	if n.Kind == yaml.MappingNode {
		return slices.Collect(slices.Chunk(n.Content, 2))
	}
	return slices.Collect(slices.Chunk(n.Content, 1))
}

// members patches a map or a list entry by entry. It reports false, having done nothing, if no entry stays.
func (p *patcher) members(old, now *yaml.Node) bool {
	was, rest := entries(old), entries(now)
	stays := make([][]*yaml.Node, len(was))
	lastKept := -1
	for i, entry := range was {
		// In a list that has shrunk, only an equal member is the same one.
		if len(rest) > 0 && (same(entry[0], rest[0][0]) || old.Kind == yaml.SequenceNode && len(rest) >= len(was)-i) {
			stays[i], rest, lastKept = rest[0], rest[1:], i
		}
	}
	if lastKept < 0 {
		return false
	}
	for i, entry := range was {
		switch {
		case stays[i] != nil:
			p.value(old, entry, stays[i][len(entry)-1])
		case i < lastKept:
			p.removeBefore(old, entry, was[i+1])
		default:
			p.removeAfter(old, entry, was[i-1])
		}
	}
	p.add(old, was, lastKept, rest)
	return true
}

// entryStart gives the offset of an entry's key, or of its dash.
func (p *patcher) entryStart(in *yaml.Node, entry []*yaml.Node) int {
	if in.Kind == yaml.MappingNode || !isBlock(in) {
		return p.start(entry[0])
	}
	at := p.start(in)
	for _, member := range in.Content[:slices.Index(in.Content, entry[0])] {
		at = p.token(p.end(member))
	}
	return at
}

func (p *patcher) entryEnd(entry []*yaml.Node) int { return p.end(entry[len(entry)-1]) }

// removeBefore removes an entry that has one after it which stays. Comments on lines of their own stay too.
func (p *patcher) removeBefore(in *yaml.Node, entry, next []*yaml.Node) {
	from, to := p.entryStart(in, entry), p.entryStart(in, next)
	if line := p.lineStart(from); p.skip(line, blank) == from && p.lineEnd(p.entryEnd(entry)) < to && !p.sharesLine(in, entry) {
		from, to = line, p.nextLine(p.entryEnd(entry))
	}
	p.replace(from, to, "")
}

// sharesLine reports whether the entry before this one is being cut up to it, so that its line is no longer its own.
func (p *patcher) sharesLine(in *yaml.Node, entry []*yaml.Node) bool {
	n := len(p.splices)
	return n > 0 && p.splices[n-1].to == p.entryStart(in, entry)
}

// removeAfter removes an entry that has none after it which stays.
func (p *patcher) removeAfter(in *yaml.Node, entry, before []*yaml.Node) {
	if !isBlock(in) {
		p.replace(p.entryEnd(before), p.entryEnd(entry), "")
		return
	}
	above := strings.TrimSuffix(p.text[:p.lineStart(p.entryStart(in, entry))], p.lineBreak())
	p.replace(len(above), p.lineEnd(p.entryEnd(entry)), "")
}

// add writes new entries after the last that stays.
func (p *patcher) add(in *yaml.Node, was [][]*yaml.Node, lastKept int, added [][]*yaml.Node) {
	at, first := p.entryEnd(was[lastKept]), p.entryStart(in, was[0])
	for _, entry := range added {
		if isBlock(in) {
			gap := "\n"
			if isBlock(entry[len(entry)-1]) && p.isSpaced(in, was) {
				gap = "\n\n"
			}
			at = p.lineEnd(at)
			p.replace(at, at, gap+p.block(with(in, entry), p.column(first)))
			continue
		}
		text := inline(with(in, entry), true)
		p.replace(at, at, ", "+text[1:len(text)-1])
	}
}

// isSpaced reports whether blank lines set a block's entries apart. At the top of a spec, they always should.
func (p *patcher) isSpaced(in *yaml.Node, all [][]*yaml.Node) bool {
	if len(all) < 2 {
		return in == p.root
	}
	after := p.nextLine(p.entryEnd(all[len(all)-2]))
	return p.skip(after, " \t") == p.lineEnd(after)
}

// value patches the value of one entry.
func (p *patcher) value(in *yaml.Node, entry []*yaml.Node, now *yaml.Node) {
	old := entry[len(entry)-1]
	if same(old, now) || old.Kind == now.Kind && p.members(old, now) {
		return
	}
	if old.Kind == yaml.ScalarNode && now.Kind == yaml.ScalarNode {
		now = &yaml.Node{Kind: now.Kind, Tag: now.Tag, Value: now.Value, Style: old.Style}
	}
	from, to := p.start(old), p.end(old)
	if !isBlock(in) {
		p.replace(from, to, inline(now, true))
		return
	}
	if isBlock(old) && isBlock(now) {
		to = p.lineEnd(to) // a comment there belongs to the last entry
	}
	head := p.entryStart(in, entry)
	// lead is the offset after the colon or the dash.
	lead := head + 1
	if in.Kind == yaml.MappingNode {
		lead = p.token(p.end(entry[0])) + 1
	}
	switch below := p.lineEnd(lead); {
	case isBlock(now) && in.Kind == yaml.SequenceNode:
		p.replace(from, to, strings.TrimLeft(p.block(now, p.column(from)), " "))
	case isBlock(now) && to <= below:
		p.replace(lead, to, "")
		p.replace(below, below, "\n"+p.block(now, p.column(head)+p.step()))
	case isBlock(now):
		p.replace(min(below, from), to, "\n"+p.block(now, p.column(head)+p.step()))
	case from > below && p.at(p.skip(lead, " \t")) == '#':
		p.replace(lead, lead, " "+inline(now, false))
		p.replace(below, p.lineEnd(to), "")
	case from > below || isEmpty(old):
		p.replace(lead, to, " "+inline(now, false))
	default:
		p.replace(from, to, inline(now, false))
	}
}

// block writes a list or map with a line for each entry. One that is moved from the source keeps its text and comments.
func (p *patcher) block(n *yaml.Node, indent int) string {
	margin := strings.Repeat(" ", indent)
	if n.Line > 0 {
		from := p.start(n)
		text := strings.ReplaceAll(p.text[from:p.lineEnd(p.end(n))], p.lineBreak(), "\n")
		return margin + strings.ReplaceAll(text, "\n"+strings.Repeat(" ", p.column(from)), "\n"+margin)
	}
	var lines []string
	for _, entry := range entries(n) {
		head, value := "-", entry[len(entry)-1]
		if n.Kind == yaml.MappingNode {
			head = inline(entry[0], false) + ":"
		}
		switch {
		case !isBlock(value):
			lines = append(lines, margin+head+" "+inline(value, false))
		case n.Kind == yaml.MappingNode:
			lines = append(lines, margin+head, p.block(value, indent+p.step()))
		default:
			lines = append(lines, margin+"- "+strings.TrimLeft(p.block(value, indent+len("- ")), " "))
		}
	}
	return strings.Join(lines, "\n")
}
