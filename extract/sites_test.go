package extract

import "testing"

func TestAllOfAPropertyIsOneListWhetherItHasOneValueOrMany(t *testing.T) {
	const body = `<script type="application/ld+json">[{"@type": "Recipe", "name": "A", "tool": ["pan", "pot"]}, {"@type": "Recipe", "name": "B", "tool": "wok"}]</script>`
	readPages(t, "", []pageCase{
		{one(`each: schema=Recipe, fields: {a: {select: $.tool, all: true}, b: {expr: 'texts("$.tool")'}}`), body, `{"a":["pan","pot"],"b":["pan","pot"]} {"a":["wok"],"b":["wok"]}`},
		{one(`each: [schema=Recipe, $.tool], fields: {t: .}`), body, `{"t":"pan"} {"t":"pot"} {"t":"wok"}`},
	})
}

func TestMessagesNameTheStepThatIsLacking(t *testing.T) {
	readPages(t, "", []pageCase{
		{one(`each: as=csv, fields: {n: $.name}`), "name,age\nAnn,3", `...as in [as=csv, "$[*]"]...`},
		{one(`fields: {p: p}`) + ", next: a", `<p>x</p><a href="javascript:__doPostBack('g','Page$2')">2</a>`, "...postback link, which needs `submit`..."},
	})
}
