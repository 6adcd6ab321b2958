package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// manualPages hold YAML examples that are whole specs, or top-level keys of one.
var manualPages = []string{
	"README.md", "docs/language.md", "docs/fetching.md", "docs/storage.md", "docs/fleet.md", "docs/feapder.md",
	"docs/schedules.md", "docs/recrawls.md",
}

// exampleFillers complete an example that leaves out a required key.
var exampleFillers = map[string]string{
	"start":   "start: https://tides.example/\n",
	"parsers": "parsers: {any: {items: {any: {fields: {title: h1}}}}}\n",
}

var (
	markdownFence   = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")
	markdownCode    = regexp.MustCompile("`[^`\n]*`")
	markdownLink    = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	markdownHeading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor     = regexp.MustCompile(`[^\pL\pN _-]`)
	exampleName     = regexp.MustCompile(`^# (\w+\.yaml)\n`)
)

func TestManualExamplesValidate(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages {
		t.Run(page, func(t *testing.T) {
			p := &project{t: t, dir: t.TempDir()}
			var names []string
			for i, example := range manualExamples(markdownAt(t, filepath.Join("..", page))) {
				// An example that names its file in a first comment can be extended by another.
				name := fmt.Sprintf("example%d.yaml", i+1)
				if named := exampleName.FindStringSubmatch(example); named != nil {
					name = named[1]
				}
				p.write(name, completeExample(example))
				names = append(names, name)
			}
			// They are taken one at a time, since examples may well name the same output.
			for _, name := range names {
				equal(t, "the findings, warnings included", p.run(0, "validate", name).stderr.String(), name+": ok\n")
			}
		})
	}
}

func TestLinksBetweenPagesResolve(t *testing.T) {
	t.Parallel()
	for _, pattern := range []string{"../*.md", "../docs/*.md"} {
		found, err := filepath.Glob(pattern)
		must(t, err)
		if len(found) == 0 {
			t.Errorf("no page matches %s", pattern)
		}
		for _, page := range found {
			prose := markdownCode.ReplaceAllString(markdownProse(t, page), "")
			for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
				if err := followPageLink(t, page, link[1]); err != nil {
					t.Errorf("%s links to %s: %v", page, link[1], err)
				}
			}
		}
	}
}

func markdownAt(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func markdownProse(t *testing.T, path string) string {
	t.Helper()
	return markdownFence.ReplaceAllString(markdownAt(t, path), "")
}

// manualExamples gives a page's YAML blocks, less the indentation of a list that holds one.
func manualExamples(markdown string) (examples []string) {
	for _, fence := range markdownFence.FindAllStringSubmatch(markdown, -1) {
		if indent, language, text := fence[1], fence[2], fence[3]; language == "yaml" {
			examples = append(examples, strings.ReplaceAll("\n"+text, "\n"+indent, "\n")[1:])
		}
	}
	return examples
}

func completeExample(example string) string {
	for key, filler := range exampleFillers {
		if !strings.Contains("\n"+example, "\n"+key+":") {
			example += filler
		}
	}
	return example
}

// followPageLink finds a link's file and heading. Links to the web are not followed.
func followPageLink(t *testing.T, page, link string) error {
	t.Helper()
	if strings.Contains(link, "://") {
		return nil
	}
	file, anchor, _ := strings.Cut(link, "#")
	if file != "" {
		page = filepath.Join(filepath.Dir(page), file)
	}
	if _, err := os.Stat(page); err != nil || anchor == "" {
		return err
	}
	for _, title := range markdownHeading.FindAllStringSubmatch(markdownProse(t, page), -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return nil
		}
	}
	return fmt.Errorf("%s has no such heading", page)
}
