package extract

import (
	"fmt"
	"strings"
	"testing"
)

// mistake loads a spec in which ^ marks the place of its one diagnostic.
func mistake(t *testing.T, marked, want string) {
	t.Helper()
	before, _, _ := strings.Cut(marked, "^")
	place := fmt.Sprintf("%d:%d ", 1+strings.Count(before, "\n"), len(before)-strings.LastIndex(before, "\n"))
	_, diags := load(strings.Replace(marked, "^", "", 1))
	var got []string
	for _, d := range diags.List {
		got = append(got, fmt.Sprintf("%d:%d %s%s", d.Pos.Line, d.Pos.Col, map[bool]string{true: "warning: "}[d.Warning], d.Message))
	}
	if expect(t, marked, strings.Join(got, "\n"), place+want); len(got) > 1 {
		t.Errorf("%s: more than one message: %q", marked, got)
	}
}

func TestFieldMistakes(t *testing.T) {
	for field, want := range map[string]string{
		`f: "a^[href"`:                                "bad CSS selector: this [ is never closed; add ]",
		`f: [b, "//h1^,//h2"]`:                        `bad XPath: ..."|"...`,
		`f: $.a^-b`:                                   "bad JSONPath: ...",
		`f: {expr: 'text(^"a >")'}`:                   "...bad CSS selector...",
		`f: {select: b, regex: 'a^(?=b)'}`:            "bad regex: look-around ...capture group...",
		`f: {regex: 'a^(?=b)'}`:                       "bad regex: look-around ...",
		`f: {select: b, type: date, format: ^YYYY}`:   `"YYYY" is not a format...`,
		`f: {select: b, type: date, zone: ^Mars}`:     `"Mars" is not a time zone...`,
		`f: {select: b, type: int, locale: ^german}`:  `"german" is not a locale...`,
		`f: {select: b, format: ^unix}`:               "`format` is for dates...",
		`f: {select: b, type: int, zone: ^UTC}`:       "`zone` is for dates...",
		`f: {select: b, locale: ^de}`:                 "`locale` is for numbers...",
		`f: {select: b, type: int, default: ^none}`:   "the default is not of type int...",
		`^f: {type: int}`:                             `field "f" has no value...`,
		`f: {^selct: b}`:                              `..."select"...`,
		`^f: {expr: url, all: true}`:                  "`all` gives every match...",
		`^f: {fields: {g: b}, type: int}`:             "`fields` makes...",
		`^f: {select: b, required: true, default: 1}`: "...both `required` and `default`...",
		`^f: {select: b, invalid: missing}`:           "`invalid` is for...",
		`f: {expr: ^value}`:                           "...field that has a select...",
		`f: {expr: item.^later}, later: b`:            "...later...",
		`f: {expr: ^parent.x}`:                        "...`with`...",
		`f: {expr: task.^idd}`:                        `task has no "idd"; did you mean "id"?`,
		`f: ^//b`:                                     `warning: this XPath searches the whole page...".//b"`,
		`f: count(^//b)`:                              `warning: ..."count(.//b)"`,
		`f: ^boolean(.//table/tr)`:                    `...tbody..."table//tr"...`,
	} {
		mistake(t, "parsers: {p: {items: {i: {each: li, fields: {a: a, "+field+"}}}}}", want)
	}
}

func TestParserMistakes(t *testing.T) {
	const item = "items: {i: {key: a, fields: {a: a, n: {select: b, type: int}}}}"
	for parsers, want := range map[string]string{
		"p: {follow: [{select: a, parse: ^prodcut}]}, product: {follow: [a]}":                         `there is no parser "prodcut"; did you mean "product"?`,
		"p: {follow: [a]}, ^q: {follow: [a]}":                                                         `warning: no request leads to parser "q"...`,
		"^p: {page: {t: h1}}":                                                                         `warning: parser "p" can find nothing...`,
		"p: {follow: [{select: a, match: '^(?!x)'}]}":                                                 "bad regex: look-around...",
		"p: {items: {i: {key: ^titel, fields: {title: h1}}}}":                                         `the key "titel" is not a field of i; did you mean "title"?`,
		"p: {items: {i: {key: ^a, fields: {a: {select: a, hidden: true}, b: b}}}}":                    `the key "a" is hidden...`,
		"p: {items: {i: {key: ^a, fields: {a: {select: a, all: true}}}}}":                             `the key "a" is a list...`,
		"p: {items: {^i: {fields: {a: {select: a, hidden: true}}}}}":                                  `every field of "i" is hidden...`,
		"p: {" + item + ", follow: [{url: /, parse: q}]}, q: {items: {i: {fields: {a: a, ^n: b}}}}":   "i.n is string here, but int at spec.yaml:1...",
		"p: {" + item + ", follow: [{url: /, parse: q}]}, q: {items: {i: {key: ^b, fields: {b: b}}}}": `item "i" has the key [a] at spec.yaml:1...`,
		"p: {" + item + ", follow: [{url: /, parse: q}]}, q: {items: {^i: {fields: {b: b}}}}":         `item "i" has the key "a" ...no such field here...`,
		"p: {follow: [a], next: ^{query: {p: 2}}}":                                                    "nothing says when this paging ends...",
		"p: {follow: [a], next: ^{max: 2}}":                                                           "this `next` would ask for the same page...",
		"p: {follow: [a], next: ^{select: a, dedup: 7d}}":                                             "...can only be `run` or `none`...",
		"p: {update: [^{when: depth > 0, set: {a: 1}}]}":                                              "`update` ...add `tasks`...",
		"p: {rules: [^{when: status == 401, then: login}]}":                                           "`then: login` needs a login...",
		"p: {rules: [^{when: status == 401, then: skip, wait: 1s}]}":                                  "`wait` goes only with...",
		"p: {rules: [^{when: status == 401, then: skip, permanent: true}]}":                           "`permanent` goes only with...",
		"p: {save: ^'${{ url }}.pdf'}":                                                                "...begin with a folder...",
		"p: {save: ^'./${{ url }}'}":                                                                  "...overwrites the spec...folder of its own...",
		"p: {save: ^'files/../../${{ raw(url) }}'}":                                                   "...overwrites the spec...",
		"p: {save: ^'s3://bucket/${{ md5(url) }}.pdf'}":                                               "s3:// begins a URL...",
		"p: {save: ^files/}": "`save` needs the name of a file...",
	} {
		mistake(t, "parsers: {"+parsers+"}", want)
	}
	mistake(t, "dedup: {items: run, item_fields: ^nn}\nparsers: {p: {"+item+"}}", `no item has a field "nn"...`)
	mistake(t, "dedup: {item_fields: ^n}\nparsers: {p: {"+item+"}}", "`item_fields` does nothing...")
	mistake(t, "tasks: {table: t}\nparsers: {p: {update: [{when: depth > 0, set: {state: ^0}}]}}", "an update cannot set the state to 0...")
	mistake(t, "login: {steps: [{url: 'https://a.example/', page: {token: b}}], ok: session.^tokn != nil}\nparsers: {p: {follow: [a]}}", `...did you mean "token"?`)
}

func TestNoFalseAlarms(t *testing.T) {
	_, diags := load(`parsers:
  p:
    page: {title: //h1}
    items: {i: {each: '$.rows[*]', fields: {a: [$.html, //b], t: //table//tr, d: {select: $.d, type: date, format: relative, locale: zh}}}}`)
	if len(diags.List) > 0 {
		t.Error(diags.List)
	}
}

func TestNothingMadeFromEnvReachesTheQueue(t *testing.T) {
	const made = "{k: {expr: toBase64(env.TOKEN)}, l: {expr: 'lower(OWNER.k)'}, t: h1}"
	page, item := "page: "+strings.Replace(made, "OWNER", "page", 1), "fields: "+strings.Replace(made, "OWNER", "item", 1)
	for parser, want := range map[string]string{
		"follow: [{select: a, with: {^k: {expr: toBase64(env.TOKEN)}}}]":       "values of `with` wait in the queue...",
		"follow: [^{url: '/${{ k }}', for: {k: 'split(env.TOKEN, \"-\")'}}]":   "values of `for` wait in the queue...",
		page + ", follow: [{select: a, with: {^k: {expr: page.l}}}]":           "values of `with` wait in the queue...",
		page + ", next: ^{select: a, headers: {K: '${{ page.l }}'}}":           "this request reads a field that is made from env...",
		"items: {i: {" + item + ", follow: [^{url: /, json: '${{ item }}'}]}}": "this request reads a field that is made from env...",
	} {
		mistake(t, "parsers: {p: {"+parser+"}}", want)
	}
	begin(t, "parsers: {p: {"+page+", items: {i: {"+item+", follow: [{when: page.k != item.l, url: '/${{ item.t }}/${{ md5(env.TOKEN + page.t) }}'}]}}}}")
}

func TestOnlyVariablesThatAreSureToBeReadAreAskedFor(t *testing.T) {
	const reads = "q: {items: {i: {fields: {h: h1, k: {expr: env.KEY}}}}}"
	for parsers, sure := range map[string]bool{
		"p: {follow: [{select: a, query: {k: '${{ env.KEY }}'}}]}":        true,
		"p: {follow: [{select: a, parse: q}]}, " + reads:                  true,
		"p: {follow: [{select: a, parse: q, when: depth > 1}]}, " + reads: false,
		"p: {follow: [{when: depth > 1, url: '/${{ env.KEY }}'}]}":        false,
		"p: {follow: [{url: '/${{ env.KEY ?? 1 }}'}]}":                    false,
		"p: {follow: [{url: '/${{ env.TOKEN ?? env.KEY }}'}]}":            false,
		"p: {follow: [{url: '/${{ depth > 1 ? 1 : env.KEY }}'}]}":         false,
	} {
		if err := begin(t, "parsers: {"+parsers+"}").spec.Globals.CheckEnv(); (err != nil) != sure {
			t.Errorf("%s: got %v", parsers, err)
		}
	}
}
