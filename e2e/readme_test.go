package e2e

import (
	"os"
	"strings"
	"testing"
)

// TestReadme gives the commands of the README's first screen, which must write the spec that it shows.
func TestReadme(t *testing.T) {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(p.path("testdata/site"), os.DirFS("../testdata/site")))
	blocks := markdownFence.FindAllStringSubmatch(markdownAt(t, "../README.md"), 2)
	commands, spec := blocks[0][3], blocks[1][3]
	for _, command := range strings.Split(commands, "\ncrawlrun ")[1:] {
		p.replay(command)
	}
	holds(t, p.read("plants.yaml"), spec)
	equal(t, "plants", len(p.firstColumn("plants.csv")), 12)
}
