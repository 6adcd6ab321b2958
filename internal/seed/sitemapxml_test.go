package seed

import "testing"

func TestAFlawInASitemapCostsNoEntry(t *testing.T) {
	const notice = "<br />\n<b>Notice</b>: no index in <b>map.php</b><br>\n"
	const first, second = "<url><loc>/1</loc>", "<url><loc>/2</loc></url></urlset>"
	for name, body := range map[string]string{
		"control character": "<urlset>" + first + "<title>a\x0b&#1;</title></url>" + second,
		"bare <":            "<urlset>" + first + "<title>a < b <c</title></url>" + second,
		"notices":           notice + "<?xml version='1.0'?><urlset>" + first + "</url>" + notice + second + notice,
		"plain notice":      "Warning: slow query\n<urlset>" + first + "</url>" + second,
		"missing end tag":   "<urlset>" + first + second,
		"stray end tag":     "<urlset>" + first + "</b></url>" + second,
		"entity":            `<!DOCTYPE urlset [<!ENTITY one "/1">]><urlset><url><loc>&one;</loc></url>` + second,
	} {
		t.Run(name, func(t *testing.T) {
			c := sitemapCrawl(t, home+"/s", map[string]string{"/s": body})
			c.drain()
			c.want(home+"/1", home+"/2")
		})
	}
}
