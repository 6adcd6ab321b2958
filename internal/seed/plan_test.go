package seed

import (
	"strings"
	"testing"
)

func TestNoSourceIsOneEmptyRow(t *testing.T) {
	c := newCrawl(t, "")
	c.drainWithKills(1)
	c.want("")
	if c.plan.FromTasks(0) {
		t.Error("takes tasks with no task table")
	}
}

func TestForGivesEveryCombination(t *testing.T) {
	c := newCrawl(t, "for: {page: 1..3, city: vars.cities}", "page", "city")
	c.must(c.check())
	c.drainWithKills(4)
	c.want("1|Oslo", "1|Rome", "2|Oslo", "2|Rome", "3|Oslo", "3|Rome")
}

func TestAHugeRangeStreams(t *testing.T) {
	c := newCrawl(t, "for: {page: 1..9000000000}", "page")
	c.live(2)
	c.live(1)
	c.want("1", "2", "3")
}

func TestMistakesInSources(t *testing.T) {
	for source, want := range map[string]string{
		"for: {city: vars.citys}":              "cities",
		"for: {key: 'split(env.KEYS, \",\")'}": "cannot be made from env",
		"sql: select ${{ task.id }}":           "task",
		"sitemap: ftp://shop.test/sitemap.xml": "http",
		"file: https://shop.test/seeds.csv":    "download",
	} {
		_, diags := compileStart(t, t.TempDir(), source)
		if len(diags.List) != 1 || diags.List[0].Pos.Line != 3 || !strings.Contains(diags.List[0].Message, want) {
			t.Errorf("%s: got %v, want %q", source, diags.List, want)
		}
	}
}
