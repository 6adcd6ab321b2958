package e2e

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
)

// labelledBlock is a code block under "`/page`:", "`file`:", "Output:" or "Saved as `file`:".
var labelledBlock = regexp.MustCompile("(?ms)^(Output|Saved as |)(?:`([^`\n]+)`)?:\n\n```\\w+\n(.*?)^```$")

func TestRecipes(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/recipes.md")
	must(t, err)
	for _, section := range strings.Split(string(page), "\n## ") {
		title, _, _ := strings.Cut(section, "\n")
		blocks := labelledBlock.FindAllStringSubmatch(section, -1)
		equal(t, "labelled blocks under "+title, len(blocks), strings.Count(section, "```")/2)
		if len(blocks) > 0 {
			t.Run(title, func(t *testing.T) { runRecipe(t, blocks, strings.Contains(section, "PROXY_URL")) })
		}
	}
}

func runRecipe(t *testing.T, blocks [][]string, proxied bool) {
	// The site is its own proxy: a request that is sent to a proxy has an absolute URL.
	base := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "through the proxy", r.URL.IsAbs(), proxied)
		for _, block := range blocks {
			if block[2] == r.URL.RequestURI() {
				_, _ = io.WriteString(w, block[3])
				return
			}
		}
		http.NotFound(w, r)
	}))
	p := (&project{t: t, dir: t.TempDir()}).setenv("PROXY_URL", base)
	var output string
	saved := map[string]string{}
	for _, block := range blocks {
		switch label, name, text := block[1], block[2], block[3]; {
		case label == "Output":
			output = text
		case label != "":
			saved[name] = text
		case !strings.HasPrefix(name, "/"):
			p.write(name, strings.ReplaceAll(text, "https://shop.example.com", base))
		}
	}
	equal(t, "validate", p.run(0, "validate", "spec.yaml").stderr.String(), "spec.yaml: ok\n")
	sameRows(t, lines(p.run(0, "run", "spec.yaml").stdout.String()), lines(output))
	for name, text := range saved {
		equal(t, name, p.read(name), text)
	}
}
