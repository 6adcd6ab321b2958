package extract

import "testing"

func TestBadBytesMatterOnlyInStoredValues(t *testing.T) {
	const page = "<meta charset=utf-8><h1>Tea</h1><p>a\xffb</p><a href='/\xff'>x</a>"
	const counted = " text:bad bytes replaced=2"
	readPages(t, "", []pageCase{
		{"items: {i: {fields: {t: h1}}}", page, `{"t":"Tea"}` + counted},
		{"items: {i: {fields: {t: {select: p, regex: '^.'}}}}", page, `{"t":"a"}` + counted},
		{"items: {i: {fields: {t: h1, p: {select: p, type: string, invalid: missing}}}}", page, `{"t":"Tea","p":null}` + counted},
		{"items: {i: {fields: {p: {select: p, hidden: true}, n: {expr: len(item.p)}}}}", page, `{"n":3}` + counted},
		{"items: {i: {fields: {t: {expr: 'texts(\"p\")'}}}}", page, "retry [invalid value] ...`encoding`..."},
		{"items: {i: {fields: {t: {select: a, type: url}}}}", page, "retry [invalid value] ...`encoding`..."},
		{"items: {i: {fields: {t: p}}}", "<p>a\ufffdb", "{\"t\":\"a\ufffdb\"}"},
	})
	readPages(t, "http: {encoding: utf-8}\n", []pageCase{{"items: {i: {fields: {t: p}}}", page, "{\"t\":\"a\ufffdb\"}" + counted}})
}

func TestUnreadableContentIsNamed(t *testing.T) {
	const blocks = `<script type=application/ld+json>{"name": "a" "b"}</script><script type=application/ld+json>{sku: 7,}</script><i>{a: 'b'}</i>`
	readPages(t, "", []pageCase{
		{"items: {i: {fields: {t: h1}}}", "%PDF-1.4\n\xe2", "fail [not text] ...a PDF...`save`..."},
		{"items: {i: {fields: {t: a}}}", `<!DOCTYPE a [<!ENTITY e "&e;">]><r>&e;</r>`, "fail [entities expand too far] ..."},
		{"items: {i: {each: [script, $], fields: {t: $.sku}}}", blocks, "retry [not JSON] ...line 1, column 14..."},
		{"items: {i: {fields: {t: [script, $.sku]}}}", blocks, `{"t":7} text:broken JSON blocks passed over=1`},
		{"items: {i: {fields: {t: {select: i, type: json}, u: {select: i, expr: fromJSON(value).a}}}}", blocks, `{"t":{"a":"b"},"u":"b"}`},
	})
}
