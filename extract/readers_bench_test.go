package extract

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkAPI and BenchmarkFeed should take ten times as long for ten times the rows.
func BenchmarkAPI(b *testing.B) {
	const item = `{"id":90071992547,"name":"Enamel kettle, 1.5 l","price":24.90,"in_stock":true,"tags":["kitchen","enamel"],` +
		`"url":"https://shop.test/item/7","about":"A kettle for every kind of stove, with a handle that stays cool.","maker":{"id":7,"name":"Tern"}}`
	const fields = `fields: {id: $.id, name: $.name, price: $.price, stock: $.in_stock, tags: $.tags, maker: $.maker.name}`
	for _, rows := range []int{100, 1000} {
		body := `{"least":5,"items":[` + strings.Repeat(item+",", rows-1) + item + `]}`
		benchmarkParse(b, fmt.Sprint(rows), body, `items: {i: {each: '$.items[*]', `+fields+`}}`)
		benchmarkParse(b, fmt.Sprint(rows, " filtered"), body, `items: {i: {each: '$.items[?@.price > $.least]', `+fields+`}}`)
	}
}

func BenchmarkFeed(b *testing.B) {
	const item = `
	<item>
		<title>Lock 4 is closed until spring</title><link>https://canal.test/news/4?from=feed&amp;v=2</link>
		<guid isPermaLink="false">canal-4</guid><pubDate>Mon, 02 Mar 2026 09:00:00 GMT</pubDate>
		<description>&lt;p&gt;The gates are being replaced, and boats must use the river.&lt;/p&gt;</description>
	</item>`
	for _, rows := range []int{1000, 10000} {
		benchmarkParse(b, fmt.Sprint(rows), `<?xml version="1.0"?><rss version="2.0"><channel>`+strings.Repeat(item, rows)+"</channel></rss>",
			`items: {i: {each: item, fields: {title: title, link: link, id: guid, date: pubDate, text: description}}}`)
	}
}
