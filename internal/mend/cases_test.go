package mend

import (
	"fmt"
	"strings"
	"testing"
)

// A mendCase is a parser, its pages before and after a change to the site, and what mending must make of it.
type mendCase struct {
	name, parser  string
	before, after []string
	// edits has pairs of a text of the parser and the text that must replace it. Nothing else may change.
	edits []string
	// said has the kind and key of each finding.
	said string
	// fails says that some test still fails.
	fails bool
}

func (c mendCase) check(t *testing.T) {
	t.Run(c.name, func(t *testing.T) {
		pages := func(bodies []string) (pages []saved) {
			for i, body := range bodies {
				pages = append(pages, saved{"p", fmt.Sprint("/list/", i+1), body})
			}
			return pages
		}
		spec := "start: https://shop.example/\nvars: {unit: kg}\nparsers:\n  p:\n    " + c.parser + "\n  q: {items: {other: {fields: {title: h1}}}}"
		p := newProject(t, spec, pages(c.before))
		p.record(pages(c.after))
		r := p.mend()
		var said []string
		for _, f := range r.Findings {
			said = append(said, fmt.Sprint(f.Kind, " ", f.Key))
		}
		if want := strings.NewReplacer(c.edits...).Replace(spec); specOf(r) != want || strings.Join(said, ", ") != c.said || (len(r.Failures) > 0) != c.fails {
			t.Errorf("want %q and the edits %q, got\n%s%s%v", c.said, c.edits, describe(r), r.Doc.Diff(), r.Failures)
		}
	})
}

// fill makes a page for each list of values, which take the places of {0}, {1} and so on.
func fill(page string, values ...string) (pages []string) {
	for _, list := range values {
		text := page
		for i, v := range strings.Split(list, "|") {
			text = strings.ReplaceAll(text, fmt.Sprintf("{%d}", i), v)
		}
		pages = append(pages, text)
	}
	return pages
}

// rows puts a row for each list of values in the place of {0}.
func rows(page, row string, values ...string) []string {
	return fill(page, strings.Join(fill(row, values...), ""))
}

func TestFieldsKeepWhatPeopleWrote(t *testing.T) {
	two := []string{"Kettle|12.50|Ada|Lovelace", "Saucepan|7.25|Alan|Turing"}
	for _, c := range []mendCase{{
		name:   "regex, expr, default and a comment",
		parser: `items: {it: {fields: {title: h1, weight: {select: '.w', regex: '([\d.]+) kg', expr: 'value + vars.unit', default: none}}}} # why`,
		before: fill(`<h1>{0}</h1><p class=w>About {1} kg</p>`, two...), after: fill(`<h1>{0}</h1><p class=mass>About {1} kg</p>`, two...),
		edits: []string{"'.w'", "'.mass'"}, said: "mended it.weight",
	}, {
		name:   "two hidden fields in one expr",
		parser: `items: {it: {fields: {title: h1, a: {select: .a, hidden: true}, b: {select: .b, hidden: true}, by: {expr: 'upper(item.b ?? "") + ", " + (item.a ?? "")'}}}}`,
		before: fill(`<h1>{0}</h1><i class=a>{2}</i> <i class=b>{3}</i>`, two...), after: fill(`<h1>{0}</h1><i class=given>{2}</i> <i class=family>{3}</i>`, two...),
		edits: []string{"select: .a", "select: .given", "select: .b", "select: .family"}, said: "mended it.a, mended it.b",
	}, {
		name:   "a page field",
		parser: "page: {maker: .m}\n    items: {it: {each: li, fields: {title: ., maker: {expr: page.maker}}}}",
		before: fill(`<p class=m>{3}</p><li>{0}<li>{2}`, two...), after: fill(`<p class=brand>{3}</p><li>{0}<li>{2}`, two...),
		edits: []string{".m}", ".brand}"}, said: "mended p: page.maker",
	}, {
		name:   "a nested object, and a list of them",
		parser: `items: {it: {fields: {by: {select: .by, fields: {first: .f, last: .l}}, parts: {select: .part, all: true, fields: {name: b, cost: {select: .c, type: decimal}}}}}}`,
		before: fill(`<p class=by><i class=f>{2}</i> <i class=l>{3}</i></p><p class=part><b>{0}</b> <i class=c>${1}</i><p class=part><b>Spare lid</b> <i class=c>$1.10</i>`, two...),
		after:  fill(`<p class=author><i class=given>{2}</i> <i class=l>{3}</i></p><div><p class=piece><b>{0}</b> <i class=cost>${1}</i><p class=piece><b>Spare lid</b> <i class=cost>$1.10</i></div>`, two...),
		edits:  []string{".by", ".author", ".f,", ".given,", ".part,", ".piece,", ".c,", ".cost,"}, said: "mended it.by, mended it.by.first, mended it.parts, mended it.parts.cost",
	}, {
		name:   "both choices of an else",
		parser: `items: {it: {fields: {title: h1, price: {select: .sale, type: decimal, else: .normal}}}}`,
		before: []string{`<h1>Kettle</h1><s class=normal>$20.00</s> <b class=sale>$15.00</b>`, `<h1>Saucepan</h1><i class=normal>$7.25</i>`},
		after:  []string{`<h1>Kettle</h1><s class=cost-normal>$20.00</s> <b class=cost-sale>$15.00</b>`, `<h1>Saucepan</h1><i class=cost-normal>$7.25</i>`},
		edits:  []string{".sale", ".cost-sale", ".normal", ".cost-normal"}, said: "mended it.price",
	}, {
		name:   "a page that still has the old design",
		parser: `items: {it: {fields: {title: h1, price: {select: .price, regex: 'at (\S+)'}}}}`,
		before: fill(`<h1>{0}</h1><p class=price>at {1}</p>`, two...),
		after:  []string{`<h1>Kettle</h1><p class=price>at 12.50</p>`, `<h1>Saucepan</h1><div class=cost>at 7.25</div>`},
		edits:  []string{`'}}}}`, `', else: {select: .cost, regex: 'at (\S+)'}}}}}`}, said: "mended it.price",
	}, {
		name:   "other words around the value",
		parser: `items: {it: {fields: {title: h1, left: {select: .stock, regex: '(\d+) left', type: int, required: true}}}}`,
		before: fill(`<h1>{0}</h1><p class=stock>{1} left`, "Kettle|14", "Saucepan|3"), after: fill(`<h1>{0}</h1><p class=stock>In stock: {1}`, "Kettle|14", "Saucepan|3"),
		edits: []string{`select: .stock, regex: '(\d+) left'`, "select: label=In stock"}, said: "mended it.left",
	}, {
		name:   "markdown, and a removal",
		parser: `items: {it: {fields: {text: {select: ".text::markdown", remove: sup}}}}`,
		before: fill(`<div class=text><p>A <b>{0}</b><sup>1</sup><p>By {3}</div><p>Footer`, two...), after: fill(`<div class=prose><p>A <b>{0}</b><sup>1</sup><p>By {3}</div><p>Footer`, two...),
		edits: []string{".text::", ".prose::"}, said: "mended it.text",
	}, {
		name:   "a JSON answer",
		parser: "page: {cursor: $.after}\n    items: {it: {each: '$.rows[*]', fields: {title: $.name, price: $.price}}}\n    next: {while: page.cursor != nil, query: {from: '${{ page.cursor }}'}}",
		before: fill(`{"after":"c{3}","rows":[{"name":"{0}","price":{1}},{"name":"{2}","price":3.5}]}`, two...),
		after:  fill(`{"paging":{"next":"c{3}"},"data":[{"title":"{0}","price":{1}},{"title":"{2}","price":3.5}]}`, two...),
		edits:  []string{"$.after", "$.paging.next", "$.rows", "$.data", "$.name", "$.title"}, said: "mended p: page.cursor, mended it: each, mended it.title",
	}, {
		name:   "a field that no test has",
		parser: `items: {it: {fields: {title: .t, badge: .badge}}}`,
		before: fill(`<h1 class=t>{0}</h1>`, two...), after: fill(`<h1>{0}</h1>`, two...),
		edits: []string{".t,", "h1,"}, said: "mended it.title, unchecked it.badge",
	}, {
		name:   "an item for each size",
		parser: `items: {it: {for: {size: 'texts("option")'}, fields: {title: .t, size: {expr: size}}}}`,
		before: fill(`<h1 class=t>{0}</h1><select><option>S<option>M</select>`, two...), after: fill(`<h1>{0}</h1><select><option>S<option>M</select>`, two...),
		edits: []string{".t,", "h1,"}, said: "mended it.title",
	}} {
		c.check(t)
	}
}

func TestAChangedValueIsNotMendedWrongly(t *testing.T) {
	const parser = `items: {it: {fields: {title: h1, price: {select: .price, type: decimal}}}}`
	before := fill(`<main><h1>{0}</h1><p class=price>${1}</p></main>`, "Kettle|20.00", "Saucepan|7.25")
	both := []string{"Kettle|20.00|15.00", "Saucepan|7.25|6.50"}
	inferred := func(name, page, selector string) mendCase {
		return mendCase{name, parser, before, fill(page, both...), []string{".price", selector}, "inferred it.price", true}
	}
	left := func(name, page, said string) mendCase {
		return mendCase{name, parser, before, fill(page, both...), nil, said, true}
	}
	for _, c := range []mendCase{
		left("only the price is new", `<main><h1>{0}</h1><p class=price>${2}</p></main>`, "changed it.price"),
		left("the old price lingers in the head", `<meta name=price content={1}><main><h1>{0}</h1><p class=price>${2}</p></main>`, "changed it.price"),
		left("the old price has a new label", `<main><h1>{0}</h1><p class=price>${2}</p><p class=shops>In shops: ${1}</p></main>`, "changed it.price"),
		inferred("struck out", `<main><h1>{0}</h1><p><del>${1}</del> <b class=now>${2}</b></p></main>`, ".now"),
		inferred("called the list price", `<main><h1>{0}</h1><p>List price: <i class=x>${1}</i></p><p><b class=now>${2}</b></p></main>`, ".now"),
		inferred("struck out by a style sheet", `<main><h1>{0}</h1><p><i class=one-x>${1}</i> <i class=amount>${2}</i></p></main>`, ".amount"),
		inferred("in a related box", `<main><h1>{0}</h1><p class=cost>${2}</p></main><div class=related><a href=/1>Lid</a> <i class=amount>${1}</i></div>`, ".cost"),
		inferred("in an unnamed box of links", `<main><h1>{0}</h1><p class=cost>${2}</p></main><ul><li><a href=/1>Lid</a> <i class=amount>${1}</i><li><a href=/2>Cup</a> <i class=amount>$9.10</i></ul>`, ".cost"),
		inferred("in one unnamed link", `<main><h1>{0}</h1><p class=cost>${2}</p></main><div><a href=/1>Lid</a> <i class=amount>${1}</i></div>`, ".cost"),
		left("two amounts that could be it", `<main><h1>{0}</h1><p class=one-x>${2}</p><p class=two-x>$9.99</p></main>`, "broken it.price"),
		left("no price, but the cost of postage", `<main><h1>{0}</h1><p>Postage: <b class=x>$9.99</b></p></main>`, "broken it.price"),
		left("another page altogether", `<h1>Just a moment</h1><p class=cost>${2}</p>`, "broken it.title, broken it.price"),
		{
			"one record has gone", `items: {it: {fields: {title: h1, maker: .m, price: {select: .price, type: decimal}}}}`,
			fill(`<h1>{0}</h1><p class=m>{2}<p class=price>${1}`, "Kettle|20.00|Norda", "Saucepan|7.25|Mirra"),
			[]string{`<h1>No longer sold</h1>`, `<h1>Saucepan</h1><p class=m>Mirra<p class=cost>$7.25`},
			[]string{".price", ".cost"}, `skipped test "t0", mended it.price`, true,
		}, {
			"one test is as it was", parser, before,
			[]string{`<h1>Kettle</h1><p class=cost>$20.00</p><p class=x>$3.00`, `<h1>Saucepan</h1><p class=cost>$6.50</p><p class=x>$5.00/kg`},
			[]string{".price", ".cost"}, "inferred it.price", true,
		}, {
			"a small number that is elsewhere by chance", `items: {it: {fields: {title: h1, stars: {select: .stars, type: int}}}}`,
			[]string{`<h1>Kettle</h1><p class=stars>4</p><p class=x>Size <b>4</b>`}, []string{`<h1>Kettle</h1><p class=y>3</p><p class=x>Size <b>4</b>`},
			nil, "broken it.stars", true,
		}, {
			"a field that is meant for the old price", `items: {it: {fields: {title: h1, was: {select: .was, type: decimal}}}}`,
			fill(`<h1>{0}</h1><s class=was>${1}</s> ${2}`, both...), fill(`<h1>{0}</h1><del>${1}</del> ${2}`, both...),
			[]string{".was", "del"}, "mended it.was", false,
		},
	} {
		c.check(t)
	}
}

func TestWhatTheTestsLeaveOpenIsSaid(t *testing.T) {
	const parser = `items: {it: {fields: {title: h1, colour: .colour}}}`
	two := []string{"Kettle|Slate grey|Norda", "Saucepan|Brick red|Mirra"}
	before := fill(`<h1>{0}</h1><p class=colour>{1}</p>`, two...)
	for _, c := range []mendCase{
		{"a position", parser, before, fill(`<h1>{0}</h1><ul><li>{2}<li>{1}<li>{0}!</ul>`, two...), []string{".colour", "h1 + ul > li:nth-of-type(2)"}, "unsure it.colour", false},
		{"one of two places", parser, before[:1], fill(`<h1>{0}</h1><p class=lid>{1}</p><p class=handle>{1}</p>`, two[0]), []string{".colour", ".lid"}, "unsure it.colour", false},
		{
			"a position that still passes", `items: {it: {fields: {title: .t, colour: "p:nth-of-type(1)"}}}`,
			fill(`<h1 class=t>{0}</h1><p>{1}`, two...), fill(`<h1>{0}</h1><p>{1}`, two...), []string{".t,", "h1,"}, "mended it.title, unsure it.colour", false,
		}, {
			"a list of one", `items: {it: {fields: {title: h1, tags: {select: .tag, all: true}}}}`,
			fill(`<h1>{0}</h1><ul><li class=tag>{2}</ul>`, two...), fill(`<h1>{0}</h1><ul class=chips><li>{2}</ul>`, two...), []string{".tag", ".chips li"}, "unsure it.tags", false,
		}, {
			"a short word on one page", `items: {it: {fields: {title: h1, badge: .badge}}}`,
			[]string{`<h1>Kettle</h1><b class=badge>New</b><p>Steel`, `<h1>Saucepan</h1><p>Iron`}, []string{`<h1>Kettle</h1><b class=flag>New</b><p>Steel`, `<h1>Saucepan</h1><p>Iron`},
			[]string{".badge", ".flag"}, "mended it.badge", false,
		},
	} {
		c.check(t)
	}
}

func TestListsAndLinks(t *testing.T) {
	const (
		item   = `items: {it: {each: .card, fields: {title: h3, price: {select: .price, type: decimal}}}}`
		card   = `<div class=card><h3><a href=/item/{0}>{1}</a></h3><i class=price>${2}</i></div>`
		tile   = `<div class=tile><h3><a href=/item/{0}>{1}</a></h3><i class=cost>${2}</i></div>`
		follow = `follow: [{select: .card a, parse: q}]`
	)
	first := []string{"1|Kettle|20.00", "2|Saucepan|7.25", "3|Teapot|11.00", "4|Colander|4.75"}
	later := []string{"5|Grater|3.10", "1|Kettle|20.00", "3|Teapot|12.00", "6|Ladle|2.20"}
	others := []string{"5|Grater|3.10", "6|Ladle|2.20", "7|Whisk|1.95", "8|Sieve|5.40"}
	before, popular := rows("{0}", card, first...), `<aside><a href=/item/1>Kettle</a> <a href=/item/2>Saucepan</a></aside>{0}`
	for _, c := range []mendCase{
		{"some other rows", item, before, rows("{0}", tile, later...), []string{".card", ".tile", ".price", ".cost"}, "inferred it: each, inferred it.price", true},
		{"other rows, and the old design", item, before, rows("{0}", card, others...), nil, "changed it: each", true},
		{"none of the rows", item, before, rows("{0}", tile, others...), []string{".card", ".tile", ".price", ".cost"}, "inferred it: each, inferred it.price", true},
		{"none of the rows, and a renamed field", item, before, rows("{0}", strings.ReplaceAll(tile, "tile", "card"), others...), []string{".price", ".cost"}, "changed it: each, inferred it.price", true},
		{"none of the rows, and two amounts", item, before, rows("{0}", strings.ReplaceAll(strings.ReplaceAll(tile, "tile", "card"), "</div>", "<p class=x>Postage $2.{0}0</p></div>"), others...), nil, "changed it: each, broken it.price", true},
		{"no list but a menu", item, before, rows("<h1>Just a moment</h1><ul>{0}</ul>", "<li><a href=/{0}>{1}</a>", others...), nil, "broken it: each", true},
		{
			"other links, with a value of the page", `follow: [{select: .card a, parse: q, with: {shelf: .shelf}}]`,
			rows("<p class=shelf>Kitchen</p>{0}", card, first...), rows("<p class=aisle>Kitchen</p>{0}", card, others...),
			[]string{".shelf", ".aisle"}, "changed p: follow, inferred p: follow.with.shelf", true,
		},
		{
			"new rows that share values with those that have gone", `items: {it: {each: tr, fields: {role: .r, town: .t, firm: .f}}}`,
			rows("<table>{0}</table>", "<tr><td class=r>{0}<td class=t>{1}<td class=f>{2}", "Night porter|Leeds|Borealis", "Pastry chef|Whitby|Corvid", "Ward sister|Leeds|Corvid", "Deck officer|Whitby|Borealis"),
			rows("<table>{0}</table>", "<tr><td class=role>{0}<td class=t>{1}<td class=f>{2}", "Site manager|Leeds|Borealis", "Crane driver|Whitby|Corvid", "Ward sister|Leeds|Corvid", "Tax adviser|Whitby|Borealis"),
			[]string{".r,", ".role,"}, "changed it: each, mended it.role", true,
		},
		{
			"rows with generated classes", item, before, rows("<h1>Pans</h1><div>{0}</div>", strings.ReplaceAll(card, "card", "css-1x9k2zq"), first...),
			[]string{".card", ".css-1x9k2zq"}, "mended it: each", false,
		},
		{"adverts among the rows", item, before, rows(`{0}<div class="card ad"><h3>Win!</h3></div>`, card, first...), []string{".card", ".card:not(.ad)"}, "mended it: each", false},
		{
			"a selector of some of the rows", `items: {it: {each: ".card:not(.gone)", fields: {title: h3}}}`,
			rows(`{0}<div class="card gone"><h3><a href=/item/9>Mangle</a></h3></div>`, card, first...), rows(`{0}<div class="tile sold"><h3><a href=/item/9>Mangle</a></h3></div>`, tile, first...),
			[]string{".card:not(.gone)", ".tile:not(.sold)"}, "mended it: each", false,
		},
		{"links", follow, before, rows(popular, tile, first...), []string{".card a", `'.tile a[href*="/item/"]'`}, "mended p: follow", false},
		{"other links, and the old ones in a box", follow, before, rows(popular, tile, others...), []string{".card a", `'.tile a[href*="/item/"]'`}, "inferred p: follow", true},
		{"other links, and the old design", follow, before, rows(popular, card, later...), nil, "changed p: follow", true},
		{
			"a follow's rows and values", `follow: [{each: .card, select: h3 a, parse: q, with: {name: ., price: {select: .price, type: decimal}}}]`,
			before, rows("{0}", tile, first...), []string{".card", ".tile", ".price", ".cost"}, "mended p: follow each, mended p: follow.with.price", false,
		},
		{
			"an item's follow", `items: {it: {each: .card, fields: {title: h3}, follow: [{select: a.more, parse: q}]}}`,
			rows("{0}", `<div class=card><h3>{1}</h3><a href=/maker/{0}>By</a><a class=more href=/item/{0}>More</a></div>`, first...),
			rows("{0}", `<div class=card><h3>{1}</h3><a href=/maker/{0}>By</a><a class=details href=/item/{0}>More</a></div>`, first...),
			[]string{"a.more", ".details"}, "mended it: follow", false,
		},
		{
			"a pager, with a last page", follow + "\n    next: a.on",
			[]string{before[0] + `<a class=on href=/list/2>2</a>`, before[0] + `<a href=/list/1>1</a>`},
			[]string{before[0] + `<p class=pager><b class=current>1</b><a href=/list/2>2</a>`, before[0] + `<p class=pager><a href=/list/1>1</a><b class=current>2</b>`},
			[]string{"a.on", ".pager .current + a"}, "mended p: next", false,
		},
		{
			"a link that nothing marks as the next", follow + "\n    next: a.on",
			[]string{before[0] + `<a class=on href=/list/2>Next</a>`}, []string{before[0] + `<a class=x href=/list/2>Last</a>`}, nil, "broken p: next", true,
		},
	} {
		c.check(t)
	}
}

func BenchmarkMendALongList(b *testing.B) {
	const spec = "start: https://shop.example/\nparsers:\n  p:\n    items: {it: {each: .card, fields: {title: .name, price: {select: .price, type: decimal}}}}\n    follow: [{select: .card a}]"
	list := func(classes ...string) []saved {
		var page strings.Builder
		for i := range 2500 {
			fmt.Fprintf(&page, `<div class="%s"><h3 class="%s"><a href="/item/%d">Copper kettle no. %[3]d</a></h3><p class="%[4]s">$%[3]d.50</p></div>`, classes[0], classes[1], i, classes[2])
		}
		return []saved{{"p", "/list", page.String()}}
	}
	p := newProject(b, spec, list("card", "name", "price"))
	p.record(list("tile", "heading", "cost"))
	for b.Loop() {
		if r := p.mend(); len(r.Failures) > 0 {
			b.Fatal(describe(r))
		}
	}
}
