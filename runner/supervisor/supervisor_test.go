package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"crawlrun/runner"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

func TestAPanicEndsOnlyItsSpec(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<h1>Tides</h1>") }))
	defer site.Close()
	// Each takes from a plan something that one goroutine needs.
	damage := map[string]func(*crawl.Plan){
		"sound":       func(*crawl.Plan) {},
		"coordinator": func(p *crawl.Plan) { p.Sinks = nil },
		"attempt":     func(p *crawl.Plan) { p.Requests = nil },
	}
	var specs []Spec
	for name, harm := range damage {
		path := filepath.Join(t.TempDir(), name+".yaml")
		text := "start: " + site.URL + "\nparsers: {page: {items: {page: {fields: {title: h1}}}}}\nsinks: [{file: out.csv}]\n"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		plan, diags := crawl.Load(path, schema.Options{}, crawl.Connections{})
		if diags.Failed() {
			t.Fatal(diags.List)
		}
		harm(plan)
		specs = append(specs, Spec{Path: path, Name: name, Plan: plan})
	}
	shared := crawl.NewShared()
	defer shared.Close()
	var results sync.Map
	all := New(Config{
		Options: crawl.Options{Role: crawl.RoleAll}, Shared: shared,
		Log:   func(Spec) *slog.Logger { return slog.New(slog.DiscardHandler) },
		Ended: func(_ context.Context, r Result) { results.Store(r.Name, r) },
	})
	all.Set(t.Context(), specs)
	all.Wait()
	for name := range damage {
		stored, _ := results.Load(name)
		r := stored.(Result)
		if name == "sound" && (r.Failure != nil || r.End != runner.Finished) || name != "sound" && !strings.Contains(fmt.Sprint(r.Failure), "a bug in crawlrun") {
			t.Errorf("%s ended with %v, %v", name, r.End, r.Failure)
		}
	}
}
