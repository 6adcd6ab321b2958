package e2e

import (
	"fmt"
	"testing"

	"crawlrun/internal/testsite"
)

func valuesOfBook(id int) []string {
	b := testsite.BookOf(id)
	return []string{fmt.Sprint("id=", b.ID), "title=" + b.Title, fmt.Sprint("price=", b.Price), fmt.Sprint("copies=", b.Copies)}
}

func TestTwoCommandsLearnAWholeCrawl(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 70, PageSize: testsite.FullPage})
	p := &project{t: t, dir: t.TempDir()}
	p.run(0, append([]string{"learn", "spec.yaml", base + "/book/7", "--from", base + "/shelf/1"}, valuesOfBook(7)...)...)
	p.run(0, append([]string{"learn", "spec.yaml", base + "/book/26"}, valuesOfBook(26)...)...)
	p.run(0, "test", "spec.yaml").says("3 passed")
	var want []string
	for _, b := range site.Answers() {
		want = append(want, fmt.Sprintf(`{"id":%d,"title":%q,"price":%s,"copies":%d}`, b.ID, b.Title, b.Price, b.Copies))
	}
	sameRows(t, lines(p.run(0, "run", "spec.yaml").stdout.String()), want)
}

func TestOneCommandLearnsRowsAndTheirPager(t *testing.T) {
	t.Parallel()
	site, base := catalogue(t, testsite.Options{Books: 70})
	var want []string
	for _, b := range site.Answers() {
		want = append(want, fmt.Sprintf(`{"title":%q}`, b.Title))
	}
	for _, list := range []string{"/shelf/1", "/api/books"} {
		p := &project{t: t, dir: t.TempDir()}
		p.run(0, "learn", "spec.yaml", base+list, "--rows", "title="+testsite.BookOf(3).Title)
		p.run(0, "test", "spec.yaml")
		sameRows(t, lines(p.run(0, "run", "spec.yaml").stdout.String()), want)
	}
}
