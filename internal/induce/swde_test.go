package induce

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

var allSplits = flag.Bool("splits", false, "score SWDE from other choices of one, two and three pages too")

// site is the labelled pages of one site: for each, the values that count as right for each field.
type site struct {
	name  string
	pages []*Page
	truth []map[string][]string
}

func readSite(t *testing.T, truthFile string) site {
	var truth map[string]map[string][]string
	data, err := os.ReadFile(truthFile)
	if err == nil {
		err = json.Unmarshal(data, &truth)
	}
	if err != nil {
		t.Fatal(err)
	}
	s := site{name: filepath.Base(filepath.Dir(truthFile))}
	for _, name := range slices.Sorted(maps.Keys(truth)) {
		if data, err = os.ReadFile(filepath.Join(filepath.Dir(truthFile), name)); err != nil {
			t.Fatal(err)
		}
		s.pages = append(s.pages, NewPage(&web.Response{URL: "file:///" + name, Status: 200, Header: http.Header{}, Body: data}, ""))
		s.truth = append(s.truth, truth[name])
	}
	return s
}

// score learns each field from some pages, and counts the values that it gives on the others.
func (s site) score(log func(string, ...any), examples ...int) (right, total int) {
	for _, name := range slices.Sorted(maps.Keys(s.truth[0])) {
		q := Question{Name: name}
		for _, i := range examples {
			e := Example{Scope: s.pages[i].Whole()}
			if values := s.truth[i][name]; len(values) > 0 {
				e.Want = Typed(values[0])
			}
			q.Examples = append(q.Examples, e)
		}
		a, best := Learn(q), Candidate{}
		if len(a.Candidates) > 0 {
			best = a.Candidates[0]
		} else if a.Closest != nil {
			best = *a.Closest
		}
		misses := ""
		for i, page := range s.pages {
			if slices.Contains(examples, i) {
				continue
			}
			got, _ := page.Whole().Read(best.Field)
			values := s.truth[i][name]
			if len(values) > 0 {
				total++
			}
			if slices.Contains(values, value.Text(got)) {
				right++
			} else if got != nil || len(values) > 0 {
				misses += fmt.Sprintf("\n\tMISS page %d: got %.80q, want %.80q", i, value.Text(got), values)
			}
		}
		log("%s %v %s: %s (cost %d, %d fit, %d absent)%s", s.name, examples, name, best, best.Cost, len(a.Candidates), len(a.Absent), misses)
	}
	return right, total
}

// TestSWDEScore reads the folder that CRAWLRUN_TEST_SWDE names. It holds a folder for each site of the
// SWDE data set, with its pages and a truth.json of page -> field -> the values that count as right.
func TestSWDEScore(t *testing.T) {
	folder := os.Getenv("CRAWLRUN_TEST_SWDE")
	if folder == "" {
		t.Skip("CRAWLRUN_TEST_SWDE names no folder of labelled sites")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*", "truth.json"))
	var right, total [4]int
	for _, file := range files {
		s := readSite(t, file)
		r, n := s.score(t.Logf, 0, 1, 2)
		right[0], total[0] = right[0]+r, total[0]+n
		for first := 0; *allSplits && first < len(s.pages); first++ {
			examples := []int{first, (first + 1) % len(s.pages), (first + 3) % len(s.pages)}
			for size := 1; size <= len(examples); size++ {
				r, n := s.score(func(format string, args ...any) {
					if line := fmt.Sprintf(format, args...); strings.Contains(line, "MISS") {
						t.Log(line)
					}
				}, examples[:size]...)
				right[size], total[size] = right[size]+r, total[size]+n
			}
		}
	}
	for size := 1; *allSplits && size < len(total); size++ {
		t.Logf("from %d pages, ten ways: %d of %d", size, right[size], total[size])
	}
	t.Logf("from the first three pages of %d sites: %d of %d", len(files), right[0], total[0])
	if total[0] == 0 || right[0]*100 < total[0]*93 {
		t.Error("that is below 93%")
	}
}
