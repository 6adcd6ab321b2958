package e2e

import (
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var (
	fenced = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	// shellWord is an argument, whose spaces are in double quotes.
	shellWord = regexp.MustCompile(`(?:[^\s"]|"[^"]*")+`)
)

// TestTutorial makes the tutorial's edits and gives its commands, in order.
func TestTutorial(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../docs/tutorial.md")
	must(t, err)
	p := &project{t: t, dir: t.TempDir()}
	site := serve(t, http.FileServer(http.Dir(p.path("books-site"))))
	for _, block := range fenced.FindAllStringSubmatch(strings.ReplaceAll(string(text), "https://books.example", site), -1) {
		switch kind, body := block[1], block[2]; kind {
		case "diff":
			p.patch("books.yaml", body)
		case "console":
			for _, command := range strings.Split("\n"+body, "\n$ crawlrun ")[1:] {
				p.replay(command)
			}
		default:
			t.Fatalf("nothing checks a block of kind %q", kind)
		}
	}
	sameRows(t, p.sqlite("books.db").rows("select id, coalesce(stock, 'none'), published from book"), []string{"1|4|2021-03-03", "2|none|2019-10-18", "3|1|1998-06-30"})
}

func (p *project) patch(name, diff string) {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	holds(p.t, p.read(name), before)
	p.write(name, strings.Replace(p.read(name), before, after, 1))
}

// replay runs a transcript's first line. The rest must be in its output, with any text for "...".
func (p *project) replay(transcript string) {
	line, shown, _ := strings.Cut(transcript, "\n")
	args, comment, _ := strings.Cut(line, "# exits with ")
	code, _ := strconv.Atoi(comment)
	words := shellWord.FindAllString(args, -1)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, `"`, "")
	}
	c := p.run(code, words...)
	for piece := range strings.SplitSeq(shown, "...") {
		holds(p.t, c.stdout.String()+c.stderr.String(), strings.TrimSpace(piece))
	}
}
