package mend

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html/charset"

	"crawlrun/internal/induce"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
)

// readSite gives a site's pages, and a spec that is right on them all. Where it can, that uses
// plain CSS, which a redesign breaks sooner than it does a label.
func readSite(truthFile string) (spec string, pages []saved) {
	var truth map[string]map[string][]string
	must(0, json.Unmarshal(must(os.ReadFile(truthFile)), &truth))
	questions := map[string][]induce.Example{}
	for _, name := range slices.Sorted(maps.Keys(truth)) {
		data := must(os.ReadFile(filepath.Join(filepath.Dir(truthFile), name)))
		encoding, _, _ := charset.DetermineEncoding(data, "")
		pages = append(pages, saved{"p", "/" + name, "\ufeff" + strings.TrimPrefix(string(must(encoding.NewDecoder().Bytes(data))), "\ufeff")})
		page := induce.NewPage(&web.Response{URL: "https://shop.example/" + name, Status: 200, Header: http.Header{}, Body: []byte(pages[len(pages)-1].body)}, "")
		for field, values := range truth[name] {
			questions[field] = append(questions[field], induce.Example{Scope: page.Whole()})
			if len(values) > 0 {
				questions[field][len(questions[field])-1].Want = induce.Typed(values[0])
			}
		}
	}
	spec = "start: https://shop.example/\nparsers:\n  p:\n    items:\n      it:\n        fields:\n          page: {expr: url}"
	survives := regexp.MustCompile(`label=|column=|schema=|js=|meta|^title|^h1$`)
	for _, name := range slices.Sorted(maps.Keys(questions)) {
		found := slices.DeleteFunc(induce.Learn(induce.Question{Name: name, Examples: questions[name]}).Candidates, func(c induce.Candidate) bool { return c.Else != nil || c.Select == nil })
		if len(found) == 0 {
			continue
		}
		f := found[max(0, slices.IndexFunc(found, func(c induce.Candidate) bool { return !survives.MatchString(strings.Join(c.Select, " ")) }))]
		keys := map[string]any{"select": f.Select, "regex": f.Regex, "type": string(f.Type), "format": f.Format, "locale": f.Locale}
		if maps.DeleteFunc(keys, func(_ string, v any) bool { return v == "" }); f.Remove != nil {
			keys["remove"] = f.Remove
		}
		spec += fmt.Sprintf("\n          %s: %s", name, must(json.Marshal(keys)))
	}
	return spec, pages
}

// TestRedesignsOfRealSites reads the folder that CRAWLRUN_TEST_SWDE names, as the test in induce does. Three
// pages of each site are the tests, and a field is restored if it is right on all of the others.
func TestRedesignsOfRealSites(t *testing.T) {
	folder := os.Getenv("CRAWLRUN_TEST_SWDE")
	if folder == "" {
		t.Skip("CRAWLRUN_TEST_SWDE names no folder of labelled sites")
	}
	totals := map[string]*score{}
	for _, file := range must(filepath.Glob(filepath.Join(folder, "*", "truth.json"))) {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			spec, pages := readSite(file)
			p, right := newProject(t, spec, pages[:3]), outcomes(t, spec, pages[3:])
			for _, name := range slices.Sorted(maps.Keys(designs)) {
				after := xslices.Map(pages, func(page saved) saved {
					page.body = "\ufeff" + designs[name].Apply(strings.TrimPrefix(page.body, "\ufeff"))
					return page
				})
				p.record(after[:3])
				r := p.mend()
				t.Logf("%s:\n%s", name, describe(r))
				if totals[name] == nil {
					totals[name] = new(score)
				}
				totals[name].count(t, r, right, outcomes(t, spec, after[3:]), outcomes(t, specOf(r), after[3:]))
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		t.Logf("%s: %+v", name, *totals[name])
	}
}
