package sinks_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

func toProgram(argv ...string) schema.Sink {
	return schema.Sink{Run: xslices.Map(texts(argv...), func(t schema.Text) schema.Template { return schema.Template{Text: t} })}
}

// program is at least once, so a line may be repeated, but only with the same _id.
var program = kind{
	spec: []schema.Sink{toProgram("sh", "-c", `test ! -e broken && cat >"part.$$" && mv "part.$$" "$(mktemp got.XXXXXXXX)"`)},
	want: func(c *crawl, numbers []string) {
		c.Helper()
		byID := map[string]string{}
		for _, file := range must(os.ReadDir(c.spec.Dir)) {
			if !strings.HasPrefix(file.Name(), "got.") {
				continue
			}
			for line := range strings.Lines(c.read(file.Name())) {
				var got struct {
					ID string `json:"_id"`
					N  json.Number
				}
				check(json.Unmarshal([]byte(line), &got))
				if n, repeat := byID[got.ID]; repeat && n != got.N.String() {
					c.Fatalf("the notes %s and %s have one _id", n, got.N)
				}
				byID[got.ID] = got.N.String()
			}
		}
		if got := slices.Sorted(maps.Values(byID)); !slices.Equal(got, slices.Sorted(slices.Values(numbers))) {
			c.Fatalf("the program got %d distinct lines for %d notes", len(got), len(numbers))
		}
	},
	interrupt: func(c *crawl) func() {
		c.put("broken", "")
		return func() { check(os.Remove(c.path("broken"))) }
	},
}
