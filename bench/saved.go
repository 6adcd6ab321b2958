package main

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf8"

	"github.com/PuerkitoBio/goquery"

	"crawlrun/bench/internal/recipe"
)

//go:embed saved.yaml
var savedSpec []byte

// savedRecipe, like savedSpec, follows links only on the list, never on a saved page.
var savedRecipe = recipe.Recipe{
	Start: "/list", Lists: "a.list", Details: "a.page", Record: "html",
	Fields: []recipe.Field{
		{Name: "title", Select: "title"},
		{Name: "language", Attr: "lang"},
		{Name: "description", Select: "meta[name=description]", Attr: "content"},
		{Name: "image", Select: "meta[property='og:image']", Attr: "content"},
		{Name: "canonical", Select: "link[rel=canonical]", Attr: "href"},
	},
}

// savedPage is a file, and the row that goquery reads from it with no crawler.
type savedPage struct {
	path string
	row  row
}

func (b *bench) savedPages(ctx context.Context) error {
	pages, err := readSaved(b.opts.pages)
	if err != nil {
		return err
	}
	right, err := newAnswers(func(each func(row)) error {
		for n := range b.opts.fetches {
			each(maps.Clone(pages[n%len(pages)].row))
		}
		return nil
	})
	if err != nil {
		return err
	}
	spec := filepath.Join(b.dir, "saved.yaml")
	if err := os.WriteFile(spec, savedSpec, 0o600); err != nil {
		return err
	}
	server := httptest.NewServer(savedSite(pages, b.opts.fetches))
	defer server.Close()
	return b.againstColly(ctx, fmt.Sprint(len(pages), " saved pages"),
		&site{base: server.URL, spec: spec, recipe: savedRecipe, pages: b.opts.fetches + 1, answers: right})
}

func readSaved(dir string) ([]savedPage, error) {
	reader, err := savedRecipe.Reader()
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var pages []savedPage
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".html" {
			continue
		}
		path := filepath.Join(dir, file.Name())
		doc, err := parseSaved(path)
		if err != nil {
			return nil, err
		}
		pages = append(pages, savedPage{path, reader.Read(doc.Find(savedRecipe.Record).First())})
	}
	if len(pages) == 0 {
		return nil, fmt.Errorf("%s has no .html file", dir)
	}
	return pages, nil
}

func parseSaved(path string) (*goquery.Document, error) {
	body, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(body) {
		return nil, fmt.Errorf("%s is not in UTF-8", path)
	}
	return goquery.NewDocumentFromReader(bytes.NewReader(body))
}

// savedSite serves the pages round and round under a number of URLs, and one list of those.
func savedSite(pages []savedPage, urls int) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+savedRecipe.Start, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<!doctype html>")
		for n := range urls {
			fmt.Fprintf(w, `<a class="page" href="/page/%d">%[1]d</a>`, n)
		}
	})
	routes.HandleFunc("GET /page/{n}", func(w http.ResponseWriter, r *http.Request) {
		n, err := strconv.Atoi(r.PathValue("n"))
		if err != nil || n < 0 {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		http.ServeFile(w, r, pages[n%len(pages)].path)
	})
	return routes
}
