package mend

import (
	"cmp"
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
)

// A goal is what the tests ask of one field.
type goal struct {
	rows []*row
	// fits reports whether a value gives what is expected of a row.
	fits func(r *row, v any) bool
	// want is the expected value. For a field that is not stored, it is that of a field which is made from it.
	want     func(r *row) any
	isStored bool
}

// goalOf gives a goal with no rows if no expected value depends on the field.
func (g *group) goalOf(f *field) goal {
	if !f.src.Hidden && !g.isPage {
		return goal{
			rows:     slices.DeleteFunc(slices.Clone(g.rows), func(r *row) bool { return r.want == nil }),
			fits:     func(r *row, v any) bool { return same(r.want[f.name], v) },
			want:     func(r *row) any { return r.want[f.name] },
			isStored: true,
		}
	}
	for _, seen := range g.groups {
		if (seen == g || g.isPage) && !seen.isPage {
			if indirect := g.goalThrough(f, seen); len(indirect.rows) > 0 {
				return indirect
			}
		}
	}
	return goal{}
}

// readersOf lists the fields whose expressions read a field, at first or second hand. It is a `page` field, or one of this group.
func (g *group) readersOf(f *field, isPage bool) (readers []*field) {
	name := func(isPage bool) eval.Name {
		if isPage {
			return eval.NamePage
		}
		return eval.NameItem
	}
	for _, other := range g.fields {
		if other != f && other.isReadable && slices.ContainsFunc(other.compiled.Reads(), func(read eval.Read) bool {
			return read.Name == name(isPage) && read.Member == f.name ||
				read.Name == name(g.isPage) && slices.ContainsFunc(readers, func(r *field) bool { return r.name == read.Member })
		}) {
			readers = append(readers, other)
		}
	}
	return readers
}

// goalThrough judges a field that is not stored by the fields of a group that are made from it.
func (g *group) goalThrough(f *field, seen *group) (through goal) {
	readers := seen.readersOf(f, g.isPage)
	stored := slices.DeleteFunc(slices.Clone(readers), func(r *field) bool { return r.src.Hidden })
	if len(stored) == 0 {
		return through
	}
	// witness is the row whose expectation judges each of the field's own rows.
	witness := map[*row]*row{}
	for _, r := range seen.rows {
		own := r
		if g.isPage {
			own = r.page.whole
		}
		if r.want != nil && witness[own] == nil {
			witness[own], through.rows = r, append(through.rows, own)
		}
	}
	through.want = func(r *row) any { return witness[r].want[stored[0].name] }
	gives := func(r *row, at extract.Setting) bool {
		for _, reader := range readers {
			v, _ := r.page.ReadAt(reader.compiled, at)
			if at.Item[reader.index].Value = v; !reader.src.Hidden && !same(witness[r].want[reader.name], v) {
				return false
			}
		}
		return true
	}
	partners := g.partnersOf(f, seen, stored[0])
	options := map[*row][][]any{}
	through.fits = func(r *row, v any) bool {
		at := witness[r].at
		at.Item, at.Page = slices.Clone(at.Item), slices.Clone(at.Page)
		g.values(at)[f.index].Value = v
		if gives(r, at) {
			return true
		}
		if options[r] == nil {
			for _, partner := range append([]*field{f}, partners...) {
				options[r] = append(options[r], g.likelyValues(partner, r, through.want(r), len(partners)))
			}
		}
		var with func(i int) bool
		with = func(i int) bool {
			return i == len(partners) && gives(r, at) || i < len(partners) && slices.ContainsFunc(options[r][i+1], func(u any) bool {
				g.values(at)[partners[i].index].Value = u
				return with(i + 1)
			})
		}
		return len(partners) > 0 && slices.ContainsFunc(options[r][0], func(u any) bool { return same(u, v) }) && with(0)
	}
	return through
}

// partnersOf lists up to two other hidden fields that go into a stored one, and that have no value either.
func (g *group) partnersOf(f *field, seen *group, stored *field) (partners []*field) {
	for _, other := range g.fields {
		isLost := func(r *row) bool { return isNone(g.values(r.at)[other.index].Value) }
		if other != f && (other.src.Hidden || g.isPage) && other.selects() && len(partners) < 2 &&
			slices.Contains(seen.readersOf(other, g.isPage), stored) && all(g.rows, isLost) {
			partners = append(partners, other)
		}
	}
	return partners
}

// likelyValues lists what a field may give in a row: first what is a part of the result, then what is near the other fields.
func (g *group) likelyValues(f *field, r *row, result any, partners int) (values []any) {
	if partners == 0 {
		return nil
	}
	type option struct {
		value any
		cost  int
	}
	var options []option
	reader, whole := g.newReader(f, f.src), strings.ToLower(value.Text(result))
	for _, places := range reader.index(r) {
		o := option{reader.valueAt(r, places[0]), places[0].Cost + 10*r.distance(places[0].Element, f)}
		if part := strings.ToLower(value.Text(o.value)); strings.Contains(whole, part) {
			o.cost -= 1000 + len(part)
		}
		options = append(options, o)
	}
	slices.SortFunc(options, func(a, b option) int { return cmp.Or(a.cost-b.cost, cmp.Compare(keyOf(a.value), keyOf(b.value))) })
	// Every combination is tried.
	for _, o := range options[:min(len(options), []int{40, 12}[partners-1])] {
		values = append(values, o.value)
	}
	return values
}
