package main

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"

	"crawlrun/internal/testsite"
)

const (
	booksPerAPIPage = 100
	booksPerFeed    = 50_000
	menuLinks       = 300
	relatedLinks    = 20
	// fanOut is how many new pages each one leads to, so that a crawl is soon as wide as its concurrency.
	fanOut = 10
)

// numbered serves the pages from 1 up. They are built beforehand, since the site shares its cores with the crawler.
type numbered struct {
	contentType string
	// head begins every page.
	head  []byte
	pages [][]byte
}

// paged puts the books on pages of perPage each.
func paged(contentType string, books, perPage int, build func(n, last int, books []testsite.Book) []byte) numbered {
	site := numbered{contentType: contentType}
	last := (books + perPage - 1) / perPage
	for n := 1; n <= last; n++ {
		var part []testsite.Book
		for id := (n-1)*perPage + 1; id <= min(n*perPage, books); id++ {
			part = append(part, testsite.BookOf(id))
		}
		site.pages = append(site.pages, build(n, last, part))
	}
	return site
}

func (s numbered) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n, err := strconv.Atoi(r.PathValue("n"))
	if err != nil || n < 1 || n > len(s.pages) {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", s.contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(s.head)+len(s.pages[n-1])))
	// These fail only if the client has gone.
	_, _ = w.Write(s.head)
	_, _ = w.Write(s.pages[n-1])
}

// children lists the pages, of last, that the nth is the first to lead to.
func children(n, last int) []int {
	list := []int{}
	for child := (n-1)*fanOut + 2; child <= min(n*fanOut+1, last); child++ {
		list = append(list, child)
	}
	return list
}

func apiPages(books int) numbered {
	return paged("application/json", books, booksPerAPIPage, func(n, last int, books []testsite.Book) []byte {
		more := []string{}
		for _, child := range children(n, last) {
			more = append(more, fmt.Sprint("/api/", child))
		}
		page, _ := json.Marshal(map[string]any{"books": books, "more": more}) // these types cannot fail
		return page
	})
}

// linkedPages is a wiki: a page for each book, with one long menu and some links of its own.
func linkedPages(books int) numbered {
	site := paged("text/html; charset=utf-8", books, 1, func(n, last int, books []testsite.Book) []byte {
		b := books[0]
		page := fmt.Appendf(nil, `<article class="book" data-id="%d"><h1>%s</h1><p class="price">$%s</p><p class="copies">%d</p><p class="barcode">%d</p><ul class="subjects"><li>%s</ul></article><p>`,
			b.ID, html.EscapeString(b.Title), b.Price, b.Copies, b.Barcode, strings.Join(b.Subjects, "<li>"))
		links := children(n, last)
		for i := range relatedLinks {
			links = append(links, 1+(n*7919+i*104_729)%last)
		}
		for _, to := range links {
			page = fmt.Appendf(page, `See also <a href="%d">book %[1]d</a>. `, to)
		}
		return page
	})
	site.head = []byte(`<!doctype html><html lang="en"><title>Wiki</title><nav><ul>`)
	for i := range menuLinks {
		site.head = fmt.Appendf(site.head, `<li class="menu-entry"><a href="/wiki/%d" title="Department %[1]d">Department %[1]d</a></li>`+"\n", 1+i%books)
	}
	site.head = append(site.head, "</ul></nav>"...)
	return site
}

func feedPages(books int) numbered {
	return paged("application/rss+xml", books, booksPerFeed, func(n, last int, books []testsite.Book) []byte {
		page := []byte(`<?xml version="1.0" encoding="UTF-8"?>` + "\n" + `<rss version="2.0"><channel><title>New books</title>`)
		for _, child := range children(n, last) {
			page = fmt.Appendf(page, `<archive href="/feed/%d"/>`, child)
		}
		for _, b := range books {
			page = fmt.Appendf(page, "\n<item><guid>%d</guid><title>%s</title><price>%s</price><copies>%d</copies><barcode>%d</barcode><category>%s</category>"+
				"<description><![CDATA[<p>Bound in cloth, and on the shelf by the map room.</p>]]></description></item>",
				b.ID, html.EscapeString(b.Title), b.Price, b.Copies, b.Barcode, strings.Join(b.Subjects, "</category><category>"))
		}
		return append(page, "</channel></rss>"...)
	})
}
