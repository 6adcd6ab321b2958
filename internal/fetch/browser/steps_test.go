package browser

import "testing"

func TestOnlyCSSAndXPathAreForTheBrowser(t *testing.T) {
	for source, kind := range map[string]string{
		"button.more": "css", "css=a": "css", "//a": "xpath", "xpath=a": "xpath", ".[@id]": "xpath",
		".": "", "$.more": "", "a::text": "", "label=More": "", "js=more": "", "schema=Offer": "",
	} {
		if err := CheckSelector(source); (err == nil) != (kind != "") || err == nil && target(source)[kind] == "" {
			t.Errorf("%q: got %v and %v, want the kind %q", source, target(source), err, kind)
		}
	}
}
