package selector

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var word = regexp.MustCompile(`[\pL\pN_]+`)

// shingles counts each run of four words.
func shingles(text string) (counts map[string]int, total int) {
	words := word.FindAllString(text, -1)
	counts = map[string]int{}
	for i := 0; i < len(words) && (i == 0 || i+4 <= len(words)); i++ {
		counts[strings.Join(words[i:min(i+4, len(words))], " ")]++
		total++
	}
	return counts, total
}

// TestArticleScore reads the folder that CRAWLRUN_TEST_ARTICLES names. It holds ID.html for
// each page, and ground-truth.json, as in Zyte's article extraction benchmark.
func TestArticleScore(t *testing.T) {
	folder := os.Getenv("CRAWLRUN_TEST_ARTICLES")
	if folder == "" {
		t.Skip("CRAWLRUN_TEST_ARTICLES names no folder of articles")
	}
	var truth map[string]struct{ ArticleBody string }
	data, err := os.ReadFile(filepath.Join(folder, "ground-truth.json"))
	if err == nil {
		err = json.Unmarshal(data, &truth)
	}
	if err != nil {
		t.Fatal(err)
	}
	var precision, recall, f1 float64
	for id, want := range truth {
		if data, err = os.ReadFile(filepath.Join(folder, id+".html")); err != nil {
			t.Fatal(err)
		}
		found, err := chain(t, "as=article").All(page(string(data)))
		if err != nil {
			t.Fatal(err)
		}
		got, gotTotal := shingles(texts(t, found))
		wanted, wantedTotal := shingles(want.ArticleBody)
		shared := 0.0
		for shingle, count := range got {
			shared += float64(min(count, wanted[shingle]))
		}
		p, r, f := shared/float64(max(1, gotTotal)), shared/float64(max(1, wantedTotal)), 2*shared/float64(max(1, gotTotal+wantedTotal))
		if f < 0.9 {
			t.Logf("%s: precision %.2f, recall %.2f", id, p, r)
		}
		pages := float64(len(truth))
		precision, recall, f1 = precision+p/pages, recall+r/pages, f1+f/pages
	}
	t.Logf("%d pages: precision %.3f, recall %.3f, F1 %.3f", len(truth), precision, recall, f1)
	if f1 < 0.93 {
		t.Error("F1 is below 0.93")
	}
}
